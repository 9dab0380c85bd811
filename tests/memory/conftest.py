"""Memory models from end to end, on a task that only they can solve."""

from functools import cache

import pytest

from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.prepare import prepare
from docmt.training.loop import train
from tests.memory.far_task import write_far_corpus

QUICK = {"batch_tokens": 256, "validate_every": 1000, "dropout": 0, "label_smoothing": 0, "learning_rate": 3e-3}


@pytest.fixture(scope="session")
def far_data(tmp_path_factory):
    folder = write_far_corpus(tmp_path_factory.mktemp("far"))
    files = {split: SplitFiles([str(folder / f"{split}.jsonl")]) for split in ("train", "dev")}
    prepare(folder / "data", files, Languages("en", "de", []), "scratch:tiny", seed=1)
    return Dataset(folder / "data")


@pytest.fixture(scope="session")
def sentence_run(far_data):
    train(far_data, far_data.folder.with_name("sentence"), QUICK | {"context": "none", "max_updates": 150})
    return far_data.folder.with_name("sentence")


@pytest.fixture(scope="session")
def memory_run(far_data, sentence_run):
    """Trains a variant on top of the sentence model, once."""

    @cache
    def trained(side, attention, scope):
        run = sentence_run.with_name(f"{side}-{attention}-{scope}")
        design = {"memory_side": side, "memory_attention": attention, "memory_scope": scope}
        train(far_data, run, QUICK | design | {"model": str(sentence_run), "max_updates": 300})
        return run

    return trained
