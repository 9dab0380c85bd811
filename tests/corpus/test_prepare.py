import json
import os

import pytest

from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages
from docmt.corpus.prepare import prepare
from docmt.errors import UserError
from tests.commands import docmt, read_jsonl
from tests.corpus.samples import DEV, PAIR, TRIPLE, stored_text, talk, translated, write_splits
from tests.parity import vocabulary_of


def test_the_dataset_holds_the_text(tmp_path):
    gappy = {"en": ["One.", " ", "Cafe\u0301\0字."], "de": ["Eins.", "Zwei.", " Drei. "], "fr": ["Un.", "Deux.", None]}
    files = write_splits(tmp_path, train=[gappy, translated(["A.", "B."], "a")], dev=DEV, test=[talk("t")])
    report = prepare(tmp_path / "data", files, TRIPLE, "scratch:tiny", 1)
    assert Dataset(tmp_path / "data").train.bounds.tolist() == [0, 1, 2, 4]
    assert stored_text(tmp_path / "data") == {
        ("en", "source"): ["One.", "Café 字.", "A.", "B."],
        ("de", "target"): ["Eins.", "Drei.", "de A.", "de B."],
        ("fr", "source"): ["Un.", "", "", ""],
        ("fr", "target"): ["Un.", "", "", ""],
    }
    train = report.splits["train"]
    assert (report.dropped, train.aux, train.ids) == ({"empty side": 1}, {"fr": 1}, ["train.jsonl:1", "a"])
    assert read_jsonl(tmp_path / "data/test.jsonl") == [talk("t")]


def test_the_command_keeps_test_sets_apart_and_repeats_itself(tmp_path, checkpoints):
    rows = [{"en": f"the dog {'is ' * n}here", "de": f"der Hund {'ist ' * n}hier{'☃' * (n < 2)}"} for n in range(30)]
    write_splits(tmp_path, train=rows * 2, one=[translated(["the cat", "waits"], "a")])
    for name, text in {"two.en": "a\nb\n", "other.txt": "A\nB\n", "ids": "b\nb\n"}.items():
        (tmp_path / name).write_text(text)
    options = "--src en --tgt de --out data --train train.jsonl --test wmt=one.jsonl --test ted=two.en"
    options += " --test ted=de=other.txt --test-docs ted=ids"
    runs = []
    for salt in "12":
        environment = os.environ | {"PYTHONHASHSEED": salt}
        summary = docmt("prepare", *options.split(), "--model", checkpoints["t5"], cwd=tmp_path, env=environment).stdout
        runs.append({path: path.read_bytes() for path in (tmp_path / "data").rglob("*.*")})
    assert runs[0] == runs[1]
    sets = {name: read_jsonl(path) for name, path in Dataset(tmp_path / "data").test_sets.items()}
    assert {name: [document["id"] for document in sets[name]] for name in sets} == {"wmt": ["a"], "ted": ["b"]}
    assert read_jsonl(tmp_path / "data/test.jsonl") == sets["wmt"] + sets["ted"]
    for text in ("Dropped 30 training sentences: duplicate", "lacks in de: ☃ (2)", "will use no context", "9-16"):
        assert text in summary
    train = json.loads((tmp_path / "data/report.json").read_text())["splits"]["train"]
    assert sum(train["lengths"]["de"].values()) == train["sentences"] == train["unmarked"] == 28
    assert train["tokens"]["de"] == len(Dataset(tmp_path / "data").train.columns["de", "target"].tokens)


def test_scratch_base_is_paper_twos_transformer(tmp_path):
    prepare(tmp_path / "data", write_splits(tmp_path, train=[talk("a")], dev=DEV), PAIR, "scratch:base", 1)
    config = vocabulary_of(tmp_path / "data/scratch").location.config
    keys = ("encoder_layers", "decoder_layers", "d_model", "decoder_attention_heads", "encoder_ffn_dim")
    assert [config[key] for key in keys] == [4, 4, 512, 8, 2048]


@pytest.mark.parametrize(
    ("train", "languages", "message"),
    [
        ([{"id": "t", "en": ["a", "b"], "de": ["a"]}], PAIR, 'train.jsonl:1: document "t" has 2 en segments but 1 de'),
        ([talk("a"), {"en": ["a"]}], PAIR, "train.jsonl:2: the document has en text only"),
        ([{"en": [""], "de": [" "]}], PAIR, "train corpus is empty"),
        (DEV, PAIR, "Every training document is also in dev"),
        ([talk("a")], TRIPLE, "No training segment has French"),
        ([talk("a")], Languages("en", "de", ["en"]), "name a language twice"),
        ([{"en": ["it"], "de": ["字 字 字"]}], PAIR, "lacks German"),
    ],
)
def test_a_refusal_leaves_no_dataset(checkpoints, tmp_path, train, languages, message):
    with pytest.raises(UserError, match=message):
        prepare(tmp_path / "data", write_splits(tmp_path, train=train, dev=DEV), languages, str(checkpoints["t5"]), 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dev.jsonl", "train.jsonl"]


def test_a_failure_leaves_the_earlier_dataset(tmp_path):
    files = write_splits(tmp_path, train=[talk("a")], dev=DEV)
    prepare(tmp_path / "data", files, PAIR, "scratch:tiny", 1)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    with pytest.raises(UserError, match="No training segment has French"):
        prepare(tmp_path / "data", files, TRIPLE, "scratch:tiny", 1)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("mine", ["my-output.jsonl", "tests/my-output.jsonl"])
def test_only_a_dataset_is_overwritten(tmp_path, mine):
    files = write_splits(tmp_path, train=[talk("a")], dev=DEV, news=[talk("b")])
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/dataset.json").write_text("{}")
    for out in (tmp_path, tmp_path / "theirs", tmp_path / "dev.jsonl"):
        with pytest.raises(UserError, match="is not a dataset"):
            prepare(out, files, PAIR, "scratch:tiny", 1)
    prepare(tmp_path / "data", files, PAIR, "scratch:tiny", 1)
    (tmp_path / "data" / mine).touch()
    with pytest.raises(UserError, match=r"would delete my-output\.jsonl"):
        prepare(tmp_path / "data", files, PAIR, "scratch:tiny", 1)
