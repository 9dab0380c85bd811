"""`translate` and `export` as processes: pipes, signals and exit codes."""

import os
import signal
import subprocess

import ctranslate2
import pytest
import torch
import transformers

from tests.checkpoints import load_original
from tests.commands import DOCMT, docmt, imported_by, read_jsonl, refusal


@pytest.fixture
def translate(checkpoints):
    return "translate", checkpoints["marian-pair"], "--beam", "1", "--engine", "ctranslate2"


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([DOCMT, *arguments], text=True, bufsize=1, **pipes)


def test_a_converted_model_needs_neither_torch_nor_transformers(translate):
    docmt(*translate, stdin="the dog\n")
    imported = imported_by(*translate, stdin="the dog\n")
    assert "ctranslate2" in imported and imported.isdisjoint({"torch", "transformers"})


def test_standard_input_is_answered_as_it_arrives_and_a_closed_pipe_ends_quietly(translate):
    with start(*translate) as process:
        for line in ("***\n", " 12 \n"):
            process.stdin.write(line)
            assert process.stdout.readline() == line
        process.stdout.close()
        process.stdin.write("13\n")
        assert (process.wait(60), process.stderr.read()) == (141, "")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_call_leaves_no_file(stop, translate, tmp_path):
    with start(*translate, "-o", tmp_path / "out", "--report", tmp_path / "report") as process:
        process.stdin.write("12\n" * 40_000)  # More than a pipe holds, so the call is under way.
        process.send_signal(stop)
        assert process.wait(60) == 128 + stop and "Traceback" not in process.stderr.read()
    assert not any(tmp_path.iterdir())


def test_closed_standard_input_is_refused(translate):
    assert "Standard input is closed" in refusal(*translate, preexec_fn=lambda: os.close(0))


def test_bad_files_exit_with_2_and_doubts_with_1_if_strict(translate, tmp_path):
    (tmp_path / "a").write_text("12\nthe dog waits .\n")
    options = *translate, "-o", "out/", "--report", "report.jsonl", "--strict"
    message = refusal(*options, "missing", "a", cwd=tmp_path)
    assert "1 of 2 files failed" in message and "missing: No such file" in message
    assert "Skipped 1 file" in docmt(*options, "a", cwd=tmp_path, status=1).stderr
    # A random model does not stop.
    assert [(doubt["file"], doubt["line"]) for doubt in read_jsonl(tmp_path / "report.jsonl")] == [("a", 2)]


def test_exports_load_in_their_libraries_and_agree(checkpoints, tmp_path):
    for library, options in (("transformers", ()), ("ctranslate2", ("--quantization", "float32"))):
        docmt("export", checkpoints["m2m100"], "--out", tmp_path / library, "--to", library, *options)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "ctranslate2", src_lang="en", tgt_lang="de")
    row = tokenizer("the dog waits .", text_target="der Hund wartet .")
    pieces = [[tokenizer.convert_ids_to_tokens(ids)] for ids in (row.input_ids, row.labels[:-1])]
    [scored] = ctranslate2.Translator(str(tmp_path / "ctranslate2")).score_batch(*pieces)
    inputs = {"input_ids": torch.tensor([row.input_ids]), "labels": torch.tensor([row.labels])}
    losses = [
        load_original(folder)(**inputs).loss.item() for folder in (checkpoints["m2m100"], tmp_path / "transformers")
    ]
    assert losses == pytest.approx([-sum(scored.log_probs) / len(row.labels)] * 2, abs=1e-4)
    assert "left alone" in refusal("export", checkpoints["t5"], "--out", tmp_path, "--to", "transformers")
    assert "is a CTranslate2 model. Give the RUN" in refusal("translate", tmp_path / "ctranslate2", stdin="the dog")


def test_the_region_that_the_user_names_holds_from_prepare_to_score(translate, tmp_path):
    table, output, languages = tmp_path / "t.csv", tmp_path / "out.csv", ("--src", "en-GB", "--tgt", "de-CH")
    table.write_text(
        "en-US,en-GB,de-DE,de-CH\nthe color,the colour,die Straße ist sehr groß,die Strasse ist sehr gross\n"
    )
    (tmp_path / "train.csv").write_text("en,de\nthe dog,der Hund\n")
    files = "--train", tmp_path / "train.csv", "--dev", table
    docmt("prepare", "--out", tmp_path / "data", *languages, "--model", translate[1], *files)
    [dev] = read_jsonl(tmp_path / "data/dev.jsonl")
    assert (dev["en"], dev["de"]) == (["the colour"], ["die Strasse ist sehr gross"])
    docmt(*translate, table, *languages, "-o", output)
    assert "sehr groß" in output.read_text() and "sehr gross" not in output.read_text()
    assert "100.0" in docmt("score", output, "--ref", table, "--tgt", "de-DE").stdout
    assert "100.0" not in docmt("score", output, "--ref", table, "--tgt", "de-CH").stdout
