"""What docmt 0.1.0 stored must open in every later version, and mean the same. Never write the archive again.

It holds, from the model-written text of tests/toy_task.py:

  data/          prepared for scratch:tiny, narrowed to 1+1 layers of width 32, with French as the auxiliary
  run/           900 updates with the default objective, in fp32
  memory/        a model with a decoder's memory, trained briefly from that run
  memory.jsonl   its translation of the test data, whose mistakes show any change in its weights' meaning
"""

import json
import tarfile
from pathlib import Path

import pytest

from docmt import Translator
from tests.commands import docmt, read_jsonl, refusal

# As 0.1.0 logged them.
BEST_DEV_LOSS = 0.05434754
NEXT_UPDATES = [
    {"update": 901, "tokens": 251, "learning_rate": 0.00316052, "loss": 0.997048, "main": 0.995698, "kl1": 0.040897},
    {"update": 902, "tokens": 246, "learning_rate": 0.00315877, "loss": 0.981975, "main": 0.971446, "kl1": 0.053281},
    {"update": 903, "tokens": 249, "learning_rate": 0.00315702, "loss": 0.988781, "main": 0.983077, "kl1": 0.037449},
]


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def sides(path):
    documents = read_jsonl(path)
    return [document["en"] for document in documents], [document["de"] for document in documents]


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_the_model_gives_the_right_answers(stored, engine):
    sources, references = sides(stored / "data/test.jsonl")
    assert Translator(stored / "run", engine=engine).translate(sources).documents == references


def test_the_memory_model_gives_the_same_answers(stored, device):
    if device.type != "cpu":
        pytest.skip("half precision changes a weak model's words")
    sources, answers = sides(stored / "memory.jsonl")
    assert Translator(stored / "memory").translate(sources).documents == answers


def test_a_new_run_trains_from_the_dataset_and_the_model(stored):
    docmt("train", "data", "--out", "new", "--model", "run", "--max-updates", 1, "--precision", "fp32", cwd=stored)
    before, update, _ = read_jsonl(stored / "new/log.jsonl")
    assert before["dev"] == pytest.approx(BEST_DEV_LOSS, rel=1e-3)
    assert update["main"] < 1.2


def test_the_run_goes_on_as_it_would_have(stored, device):
    docmt("train", "data", "--out", "run", "--max-updates", 903, "--patience", 20, cwd=stored)
    updates = [line for line in read_jsonl(stored / "run/log.jsonl") if line["update"] > 900 and "loss" in line]
    for line, expected in zip(updates, NEXT_UPDATES, strict=True):
        # A GPU draws other dropout masks.
        names = expected if device.type == "cpu" else ["update", "tokens", "learning_rate"]
        assert [line[name] for name in names] == pytest.approx([expected[name] for name in names], rel=1e-3)


@pytest.mark.parametrize(
    ("record", "command"),
    [
        ("data/dataset.json", "train data --out new"),
        ("run/model/docmt.json", "translate run data/test.jsonl"),
        ("run/run.json", "train data --out run --max-updates 901"),
    ],
)
def test_a_newer_format_is_refused_whatever_it_holds(stored, record, command):
    (stored / record).write_text(json.dumps({"format": 1000}))
    (stored / "run/model/config.json").write_text(json.dumps({"model_type": "one of the future"}))
    message = refusal(*command.split(), cwd=stored)
    assert f"{record} has format 1000" in message and "Upgrade docmt" in message
