"""Whole studies, through the installed command."""

import json
import signal
import subprocess

import pytest

from tests.commands import DOCMT, docmt, read_jsonl, refusal
from tests.training.processes import wait_until

pytest_plugins = ["tests.browser"]

VARIANTS = "--variant", "main,none,max-updates=30", "--variant", "main"
OPTIONS = *VARIANTS, "--seeds", 2, "--max-updates", 200, "--batch-tokens", 250


@pytest.fixture(scope="module")
def data(toy_corpus, tmp_path_factory):
    """With two named test sets, of 12 and 18 documents."""
    folder = tmp_path_factory.mktemp("study")
    for language in ("en", "de"):
        documents = (toy_corpus / f"test.{language}").read_text().split("\n\n")
        for name, part in {"first": documents[:12], "second": documents[12:]}.items():
            (folder / f"{name}.{language}").write_text("\n\n".join(part))
    splits = [f"--{split}={toy_corpus}/{split}.*" for split in ("train", "dev")]
    splits += [f"--test={name}={folder}/{name}.*" for name in ("first", "second")]
    docmt("prepare", "--out", folder / "data", "--src=en", "--tgt=de", "--aux=fr", "--model=scratch:tiny", *splits)
    return folder / "data"


def start(*arguments):
    return subprocess.Popen([DOCMT, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_study_resumes_and_shows_that_context_helped(data, tmp_path):
    out = tmp_path / "study"
    command = "study", data, "--out", out, *OPTIONS
    assert docmt(*command, "--list").stdout.splitlines()[1].split(maxsplit=1) == ["2", "to do  main (seed 1)"]
    assert not out.exists()

    with start(*command, "--cell", 2) as job:
        log = out / "main/seed-1/run/log.jsonl"
        wait_until(lambda: log.exists() and log.read_text().count("\n") > 3)
        job.send_signal(signal.SIGTERM)
        assert "Stopped and saved" in job.communicate()[1] and job.returncode == 128 + signal.SIGTERM
    cell = docmt(*command, "--cell", 2)
    assert "Resuming after update" in cell.stderr and "3 of 4 cells are still to do" in cell.stderr and not cell.stdout
    assert "--max-updates 200, which is now 300" in refusal(*command, "--max-updates", 300)

    whole = docmt(*command, "--micro-batch-tokens", 2000)
    assert "Cell 2 of" not in whole.stderr
    lines = [line.split() for line in whole.stdout.splitlines()]
    assert lines.index(["first"]) < lines.index(["second"]) < lines.index(["Pooled"])
    results = json.loads((out / "results.json").read_text())
    assert json.loads(docmt(*command, "--json").stdout) == results
    alone, window = (system["metrics"]["d-bleu"] for system in results["pooled"])
    assert alone["score"] < 90 < 95 < window["score"] and window["p"] < 0.05
    assert ["main", f"{window['score']:.2f}", f"±{window['spread']:.2f}", f"{window['difference']:+.2f}*"] in [
        words[:4] for words in lines
    ]

    # A test set's score is that of its own documents.
    translations = read_jsonl(out / "main,none,max-updates=30/seed-2/test.jsonl")
    (tmp_path / "second.jsonl").write_text("\n".join(map(json.dumps, translations[12:])))
    scoring = "score", tmp_path / "second.jsonl", "--ref", data / "tests/second.jsonl", "--tgt", "de", "--json"
    expected = json.loads(docmt(*scoring).stdout)[0]["metrics"]["d-bleu"]["score"]
    assert results["test_sets"]["second"][0]["metrics"]["d-bleu"]["runs"][1] == pytest.approx(expected)

    check_contrast(out / "main/seed-1/run", data, tmp_path / "suite.jsonl")


def check_contrast(run, data, suite):
    items = [
        {"source": record["en"][:2], "context": record["de"][:1], "correct": record["de"][1], "category": own}
        | {"wrong": [f"{other} {rest}" for other in ("er", "sie", "es") if other != own]}
        for record in read_jsonl(data / "test.jsonl")
        for own, rest in [record["de"][1].split(" ", 1)]
    ]
    suite.write_text("\n".join(map(json.dumps, items)))
    result = json.loads(docmt("contrast", run, suite, "--json").stdout)
    assert result["accuracy"] >= 95 and result["shuffled_context"] < 60 and result["no_context"] < 60
    assert (result["items"], list(result["categories"])) == (30, ["er", "es", "sie"])


def test_jobs_share_the_runs_that_an_ensemble_of_memories_needs(data, tmp_path):
    command = "study", data, "--out", tmp_path, "--grid", "memory", "--seeds", 2, "--max-updates", 2
    titles = [line[12:] for line in docmt(*command, "--list").stdout.splitlines()]
    wanted = "decoder-sentence,ensemble-avg (seeds 1-2)", "sentence (seed 1)"
    jobs = [start(*command, "--cell", titles.index(title) + 1) for title in wanted]
    notices = "".join(job.communicate()[1] for job in jobs)
    assert [job.returncode for job in jobs] == [0, 0], notices
    assert notices.count("$ docmt train") == 4 and "--average-memory" in notices
    card = json.loads((tmp_path / "decoder-sentence/seed-2/run/model/docmt.json").read_text())
    assert card["settings"]["keep_trained"] and card["context"] == "memory"
    assert card["memory"]["side"] == "decoder" and card["settings"]["model"].endswith("sentence/seed-2/run/model")
    assert {line[12:] for line in docmt(*command, "--list").stdout.splitlines() if "done" in line} == set(wanted)


def test_synthetic_auxiliaries_beside_the_starting_model(checkpoints, toy_corpus, browser, tmp_path):
    for language in ("en", "de", "fr"):
        documents = (toy_corpus / f"train.{language}").read_text().split("\n\n")
        (tmp_path / f"train.{language}").write_text("\n\n".join(documents[:6]))
    languages = "--src=en", "--tgt=de", "--aux=fr", f"--model={checkpoints['m2m100']}"
    docmt("prepare", "--out", tmp_path / "data", *languages, "--train", tmp_path / "train.*")
    command = "study", tmp_path / "data", "--out", tmp_path / "study", "--seeds", 1, "--max-updates", 1
    assert "--split dev" in refusal(*command)
    docmt(*command, "--split", "dev", "--variant", "start", "--variant", "tpd+mkl,synthetic")
    [report] = (json.loads(path.read_text()) for path in tmp_path.glob("study/synthetic/*/report.json"))
    assert report["splits"]["train"]["synthetic"]["fr"] > 0
    page = browser(tmp_path / "study/report.html")
    assert page.locator(".board th bdi").all_text_contents() == ["start", "tpd+mkl,synthetic"]
    assert [*map(page.input_value, ("#baseline", "#system"))] == ["start (untrained)", "tpd+mkl,synthetic (seed 1)"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--grid ablation", "--synthesis-model"),
        ("--metric blonde", "English only"),
        ("--cell 10", "cells 1 to 9"),
        ("--dropout 3", "--dropout 3"),
    ],
)
def test_what_would_fail_later_is_refused_before_training(options, message, data, tmp_path):
    assert message in refusal("study", data, "--out", tmp_path / "study", *options.split())
    assert not (tmp_path / "study").exists()


def test_another_folders_results_are_left_alone(data, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    assert "not a study" in refusal("study", data, "--out", tmp_path)
