"""All four commands, on a task that cannot be solved without the previous sentence."""

import json
import os

import pytest

from tests.commands import docmt, read_jsonl, refusal


def pronoun_accuracy(output, reference):
    pairs = zip(read_jsonl(output), read_jsonl(reference), strict=True)
    hits = [ours["de"][row].split()[0] == theirs["de"][row].split()[0] for ours, theirs in pairs for row in (1, 3)]
    return sum(hits) / len(hits)


def test_a_tiny_model_learns_to_use_context(toy_data, tmp_path):
    report, run, test = json.loads((toy_data / "report.json").read_text()), tmp_path / "run", toy_data / "test.jsonl"
    train = report["splits"]["train"]
    assert (train["documents"], train["sentences"], train["aux"]) == (300, 1200, {"fr": 1200})

    without_compiler = os.environ | {"CC": "false", "CXX": "false", "TORCH_EXTENSIONS_DIR": str(tmp_path / "built")}
    options = "--max-updates", 450, "--batch-tokens", 250
    result = docmt("train", toy_data, "--out", run, *options, env=without_compiler)
    assert result.stdout.startswith("Model")
    assert "450/450 updates, done in" in result.stderr and "\x1b" not in result.stderr
    log = read_jsonl(run / "log.jsonl")
    assert {"update", "loss", "main", "auxiliary", "transitive", "kl1", "kl2"} <= log[1].keys()
    assert log[-1]["dev"] < log[0]["dev"] / 10

    assert "0 of 90 sentences (0.0%) fell back" in docmt("translate", run, test, "-o", tmp_path / "window.jsonl").stderr
    for context in ("none", "chunk"):
        docmt("translate", run, test, "-o", tmp_path / f"{context}.jsonl", "--context", context)
    outputs = [tmp_path / f"{context}.jsonl" for context in ("none", "window", "chunk")]
    alone, window, chunk = (pronoun_accuracy(output, test) for output in outputs)
    assert alone < 0.5 and window >= 0.95 and chunk >= 0.95

    systems = json.loads(docmt("score", *outputs, "--ref", test, "--tgt", "de", "--json").stdout)
    assert [system["system"] for system in systems] == ["none.jsonl", "window.jsonl", "chunk.jsonl"]
    assert systems[0]["metrics"]["d-bleu"]["score"] < 90 < 97 < systems[1]["metrics"]["d-bleu"]["score"]

    plain = "<d>\n the cat waits .\nit is red .\n\nthe book waits .\nit is red .\n"
    expected = "<d>\n die Katze wartet .\nsie ist rot .\n\ndas Buch wartet .\nes ist rot .\n"
    assert docmt("translate", run, stdin=plain).stdout == expected
    assert "has learnt en to de, not en to fr" in refusal("translate", run, "--tgt", "fr", stdin="the dog\n")


def test_an_auxiliary_that_is_trained_to_the_end_can_be_translated_into(toy_data, tmp_path):
    options = "--max-updates", 450, "--batch-tokens", 250, "--aux-share", 0.25, "--final-aux-share", 0.05
    docmt("train", toy_data, "--out", run := tmp_path / "run", *options)
    xml = '<srcset srclang="english"><doc docid="1"><seg> the moon waits . </seg><seg>it is sad .</seg></doc></srcset>'
    french = docmt("translate", run, "--format", "xml", "--tgt", "French", stdin=xml).stdout
    assert 'trglang="french"' in french and "<seg> la lune attend . </seg><seg>elle est triste .</seg>" in french
    assert "--any-direction" in refusal("translate", run, "--src", "de", "--tgt", "en", stdin="der Hund\n")


@pytest.mark.parametrize(("context", "updates"), [("none", 100), ("chunk", 300)])
def test_a_run_translates_in_the_context_it_was_trained_in(context, updates, toy_data, tmp_path):
    options = "--context", context, "--objective", "main", "--max-updates", updates, "--batch-tokens", 250
    docmt("train", toy_data, "--out", tmp_path / "run", *options, "--dropout", 0)
    docmt("translate", tmp_path / "run", toy_data / "test.jsonl", "-o", tmp_path / "out.jsonl")
    accuracy = pronoun_accuracy(tmp_path / "out.jsonl", toy_data / "test.jsonl")
    assert accuracy >= 0.95 if context == "chunk" else accuracy < 0.5
