"""Training with a memory, under real DeepSpeed."""

import json
import shutil

import numpy as np
import pytest
import torch

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.models.checkpoint import load_model
from docmt.models.memory.states import remember
from docmt.training import memory_store
from docmt.training.cluster import join_cluster
from docmt.training.job import set_up
from docmt.training.loop import train
from docmt.training.recipe import with_recipe
from docmt.training.run import Run
from docmt.translation.translator import Translator
from tests.commands import read_jsonl
from tests.training.processes import assert_same_training, needs_two_ranks, train_under

SHORT = {"max_updates": 4, "validate_every": 2, "warmup_updates": 2, "batch_tokens": 50, "precision": "fp32"}


def settings_of(run):
    return json.loads((run / "run.json").read_text())["settings"]


@pytest.mark.parametrize("side", ["encoder", "decoder"])
@pytest.mark.parametrize("family", ["m2m100", "marian", "t5"])
def test_stage_2_starts_at_the_sentence_models_loss(family, side, checkpoints, small_dataset, tmp_path):
    dataset, settings = small_dataset(checkpoints[family]), SHORT | {"max_updates": 1}
    alone = train(dataset, tmp_path / "alone", settings | {"context": "none", "objective": "main"})
    closed = train(dataset, tmp_path / "closed", settings | {"memory_side": side})
    opened = train(dataset, tmp_path / "open", settings | {"memory_side": side, "memory_gate": "open"})
    assert closed.starting_loss == pytest.approx(alone.starting_loss, rel=0.01)
    assert abs(opened.starting_loss - alone.starting_loss) > 5 * abs(closed.starting_loss - alone.starting_loss)


def test_a_resumed_run_needs_only_its_folder_for_the_memory(checkpoints, small_dataset, tmp_path):
    start = shutil.copytree(checkpoints["marian"], tmp_path / "start")
    dataset, settings = small_dataset(start), SHORT | {"memory_side": "decoder"}
    train(dataset, tmp_path / "whole", settings)
    train(dataset, tmp_path / "parts", settings | {"max_updates": 2})
    assert not (tmp_path / "parts/memory").exists()
    # The starting model is trained on in the meantime.
    train(dataset, tmp_path / "other", SHORT | {"learning_rate": 0.1})
    shutil.copytree(tmp_path / "other/model", start, dirs_exist_ok=True)
    train(dataset, tmp_path / "parts", {"max_updates": 4})
    assert_same_training(tmp_path / "parts", tmp_path / "whole", exactly=True)


@needs_two_ranks
@pytest.mark.parametrize(
    ("ds_config", "design"),
    [("zero2", {"memory_side": "encoder", "memory_scope": "past"}), ("zero3", {"memory_side": "decoder"})],
)
def test_two_ranks_train_both_stages_as_one_does(ds_config, design, small_dataset, tmp_path):
    dataset = small_dataset("scratch:tiny")
    settings = SHORT | design | {"micro_batch_tokens": 8, "dropout": 0, "learning_rate": 1e-3, "memory_gate": "open"}
    train(dataset, tmp_path / "one", settings)
    train_under("devices", dataset, tmp_path / "two", settings | {"ds_config": ds_config})
    assert_same_training(tmp_path / "two/stage1", tmp_path / "one/stage1")
    assert_same_training(tmp_path / "two", tmp_path / "one")


def test_the_store_gives_back_what_is_in_reach(checkpoints, small_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(memory_store, "_SENTENCES_PER_FILE", 3)
    run, cluster = Run(tmp_path / "run"), join_cluster()
    job = set_up(small_dataset(checkpoints["t5"]), run, SHORT | {"memory_reach": 1}, cluster)
    job.fill_memory(run, cluster)
    found, readers = job.train.memory.read(np.array([19, 2, 3, 9]), cluster.device)
    held = [1, 2, 3, 8, 9, 10, 18, 19]  # Documents have four sentences.
    sources = [job.train.main_columns[0][sentence] for sentence in held]
    expected = remember(load_model(job.vocabulary), job.train.layout, sources, None)
    torch.testing.assert_close(found.states.cpu(), expected.states, atol=1e-4, rtol=1e-4)
    assert found.lengths.tolist() == [*map(len, sources)]
    assert np.array(readers).T.tolist() == [[7, 6, 8], [1, 0, 3], [2, 1, 3], [4, 3, 6]]


def test_the_recipe_is_the_papers_through_both_stages(toy_data, tmp_path):
    run = tmp_path / "run"
    train(Dataset(toy_data), run, with_recipe("memory", {"max_updates": 3}))
    shared = {"objective": "main", "learning_rate": 1e-4, "label_smoothing": 0.1, "beam": 1}
    first = {"context": "none", "batch_tokens": 900, "batch_documents": None, "dropout": 0.1}
    second = {"context": "memory", "batch_documents": 5, "dropout": 0.2, "clip_norm": 5, "patience": 10}
    assert settings_of(run / "stage1").items() >= (shared | first).items()
    assert settings_of(run).items() >= (shared | second | {"memory_gate": "open", "epochs": 3 / 60}).items()
    assert [entry["learning_rate"] for entry in read_jsonl(run / "log.jsonl") if "loss" in entry] == [1e-4] * 3
    weights = [(folder / "model.safetensors").read_bytes() for folder in (run / "stage1/model", run / "model/sentence")]
    assert weights[0] == weights[1]
    assert Translator(run).beam == 1

    assert train(Dataset(toy_data), run, {"max_updates": 4}).update == 4
    assert settings_of(run / "stage1")["max_updates"] == 3
    control = with_recipe("memory", {"max_updates": 3, "context": "none", "model": str(run / "stage1")})
    train(Dataset(toy_data), tmp_path / "control", control)
    logs = (read_jsonl(folder / "log.jsonl") for folder in (run, tmp_path / "control"))
    with_memory, without = ([entry["tokens"] for entry in log if "loss" in entry] for log in logs)
    assert with_memory[:3] == without
    with pytest.raises(UserError, match="Give --model its sentence model"):
        train(Dataset(toy_data), tmp_path / "again", {"model": str(run)})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"context": "memory", "objective": "tpd+mkl"}, "trains the objective main only"),
        ({"context": "window", "memory_side": "decoder"}, "--memory-side is for --context memory"),
        ({"batch_tokens": 50, "batch_documents": 2}, "both set the size"),
        ({"memory_reach": 5000}, "--memory-reach 5000"),
    ],
)
def test_a_refusal_leaves_no_run(settings, message, small_dataset, tmp_path):
    with pytest.raises(UserError, match=message):
        train(small_dataset("scratch:tiny"), tmp_path / "run", settings)
    assert not (tmp_path / "run").exists()


def test_a_memory_that_the_disk_cannot_hold_is_refused(checkpoints, small_dataset, tmp_path, monkeypatch):
    dataset, usage = small_dataset(checkpoints["t5"]), shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
    with pytest.raises(UserError, match="needs about"):
        train(dataset, tmp_path / "run", SHORT | {"context": "memory"})
    monkeypatch.undo()
    assert train(dataset, tmp_path / "run", {}).update == 4
