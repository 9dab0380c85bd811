"""Memory models from end to end, on a task that only they can solve."""

import pytest
import torch
from filelock import FileLock

from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.prepare import prepare
from docmt.training.loop import train
from tests.memory.far_task import write_far_corpus

QUICK = {"batch_tokens": 256, "validate_every": 1000, "dropout": 0, "label_smoothing": 0, "learning_rate": 3e-3}


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Gives a folder that pytest's workers share. The first to ask for it makes it."""
    base = tmp_path_factory.getbasetemp()
    root = (base if worker_id == "master" else base.parent) / "far"

    @torch.enable_grad()  # The test that asks may have switched gradients off.
    def made(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / name).exists():
                make(root / name)
        return root / name

    return made


@pytest.fixture(scope="session")
def far_data(made_once, tmp_path_factory):
    folder = write_far_corpus(tmp_path_factory.mktemp("corpus"))
    files = {split: SplitFiles([str(folder / f"{split}.jsonl")]) for split in ("train", "dev")}
    return Dataset(
        made_once("data", lambda out: prepare(out, files, Languages("en", "de", []), "scratch:tiny", seed=1))
    )


@pytest.fixture(scope="session")
def sentence_run(far_data, made_once):
    return made_once("sentence", lambda run: train(far_data, run, QUICK | {"context": "none", "max_updates": 150}))


@pytest.fixture(scope="session")
def memory_run(far_data, sentence_run, made_once):
    """Trains a variant on top of the sentence model. It finds the noun after 100 to 250 updates."""

    def trained(side, attention, scope):
        settings = QUICK | {"memory_side": side, "memory_attention": attention, "memory_scope": scope}
        settings |= {"model": str(sentence_run), "max_updates": 300}
        return made_once(f"{side}-{attention}-{scope}", lambda run: train(far_data, run, settings))

    return trained
