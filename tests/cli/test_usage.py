"""Start-up cost and refusals, through the installed command."""

import os

import pytest

from tests.commands import docmt, imported_by, refusal


@pytest.fixture
def folder(tmp_path):
    texts = {"a.en": "one\ntwo\n\nthree\n", "a.de": "eins\nzwei\n\ndrei\n", "b.en": "one\ntwo\n", "b.de": "eins\n"}
    for name, text in (texts | {"empty.en": "", "empty.de": "", "page.pdf": "%PDF"}).items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("command", ["", "prepare", "train", "translate", "score", "contrast", "study", "export"])
def test_help_imports_no_heavy_library(command):
    imported = imported_by(*command.split(), "--help")
    assert "typer" in imported
    assert imported.isdisjoint({"torch", "transformers", "deepspeed", "numpy", "sacrebleu"})


def test_score_never_imports_torch(folder):
    imported = imported_by("score", "a.de", "--ref", "a.de", cwd=folder)
    assert "sacrebleu" in imported and "torch" not in imported


def test_the_table_shows_names_as_they_are(folder):
    (folder / "[bold]x.de").write_text("eins\nzwei\n\ndrei\n")
    table = docmt("score", "[bold]x.de", "--ref", "a.de", "--metric", "chrF", cwd=folder).stdout
    assert table.splitlines()[2].split() == ["[bold]x.de", "100.00"]
    assert "chrF: unit:segment|" in table


PREPARE = "prepare --out out --src en --tgt de --model scratch:tiny --train"


@pytest.mark.parametrize(
    ("command", "cause", "remedy"),
    [
        (f"{PREPARE} missing.*", "missing.*: no such file", "Give a file"),
        (f"{PREPARE} b.*", "b.de has 1 lines but b.en has 2", "realign"),
        (f"{PREPARE} empty.*", "corpus is empty", "Check the files"),
        (f"{PREPARE} a.* --model nobody/nothing", 'Cannot reach the model "nobody/nothing"', "local folder"),
        (f"{PREPARE} a.* --model scratch:huge", "no model", "scratch:tiny"),
        (f"{PREPARE} a.* --tgt Germn", "not a language", "Write a code"),
        ("train missing --out out", "missing is not a dataset", "docmt prepare"),
        ("translate nobody/nothing a.en -o out --src en --tgt de", "Cannot reach", "local folder"),
        ("translate . a.en -o out", "config.json is missing", "Give a RUN"),
        ("translate MODEL missing.en -o out", "missing.en: No such file", "readable file"),
        ("translate MODEL page.pdf -o out", "does not read .pdf", "plain text"),
        ("translate . a.en -o a.en", "would be overwritten", "another path"),
        ("translate . a.en b.en", "Several inputs", "-o"),
        ("score b.de --ref a.de", "has 1 segments but a.de has 3", "one translation per segment"),
        ("score a.de --ref empty.de", "holds no text", "--ref"),
        ("score a.de --ref a.de --tokenize 14a", "no tokeniser", "13a"),
    ],
)
def test_a_refusal_names_cause_and_remedy_and_writes_nothing(command, cause, remedy, folder, checkpoints):
    before = sorted(folder.iterdir())
    message = refusal(
        *command.replace("MODEL", str(checkpoints["marian-pair"])).split(),
        cwd=folder,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
    )
    assert cause in message and remedy in message
    assert sorted(folder.iterdir()) == before
