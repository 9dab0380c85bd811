import gc
import os
from pathlib import Path

import huggingface_hub.constants
import pytest
import torch

from docmt.kernels import choice
from tests.checkpoints import FAMILIES, build_checkpoint
from tests.commands import docmt
from tests.toy_task import write_toy_corpus

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
# The models here are tiny, and pytest runs a worker per core.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def user_cache(tmp_path_factory):
    """Conversions and receipts stay out of the real cache. Downloads stay in theirs, which would move too."""
    os.environ.setdefault("HF_HOME", huggingface_hub.constants.HF_HOME)
    os.environ["XDG_CACHE_HOME"] = str(folder := tmp_path_factory.mktemp("cache"))
    return folder / "docmt"


@pytest.fixture(autouse=True)
def short_collections():
    """Training collects garbage several times. Each time, it would search all that torch and earlier tests hold."""
    gc.collect()
    gc.freeze()


def pytest_unconfigure():
    gc.unfreeze()  # Or Triton's bindings report leaks as Python exits.


@pytest.fixture(scope="session")
def device():
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@pytest.fixture
def use_kernels(device, monkeypatch):
    """Switches between the Triton kernels and their twins. Without a GPU, Triton's interpreter runs the kernels."""

    def use(wanted):
        if wanted:
            pytest.importorskip("triton")
        monkeypatch.setattr(choice, "KERNEL_DEVICES", {device.type} if wanted else set())
        assert choice.uses_kernels(device) == wanted

    return use


@pytest.fixture(scope="session")
def corpora():
    """Public corpora, which their licences keep out of this repository."""
    if "DOCMT_CORPORA" not in os.environ:
        pytest.skip("DOCMT_CORPORA is not set")
    return Path(os.environ["DOCMT_CORPORA"])


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkpoints")
    return {family: build_checkpoint(family, root / family) for family in FAMILIES}


@pytest.fixture(params=FAMILIES)
def checkpoint(request, checkpoints):
    return checkpoints[request.param]


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    return write_toy_corpus(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def toy_data(toy_corpus, tmp_path_factory):
    """The toy corpus, prepared for scratch:tiny with French as the auxiliary."""
    data = tmp_path_factory.mktemp("prepared") / "data"
    splits = [part for split in ("train", "dev", "test") for part in (f"--{split}", toy_corpus / f"{split}.*")]
    docmt("prepare", "--out", data, *["--src", "en", "--tgt", "de", "--aux", "fr", "--model", "scratch:tiny"], *splits)
    return data


@pytest.fixture(scope="session")
def hub():
    if "DOCMT_HUB_TESTS" not in os.environ:
        pytest.skip("downloads real weights; set DOCMT_HUB_TESTS=1")
