"""With real graphs, forward and backward. Generating their code takes a minute and a compiler, so it is left out."""

from functools import partial

import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch._dynamo.utils import counters

from docmt.errors import UserError
from docmt.training.compiling import repays_compiling
from docmt.training.loop import train
from tests.training.processes import assert_same_training


@pytest.mark.parametrize(("family", "change"), [("m2m100", {}), ("flan-t5", {"checkpoint_activations": True})], ids=str)
def test_the_first_passes_graphs_serve_every_batch_and_train_the_same(
    family, change, checkpoints, small_dataset, tmp_path, monkeypatch
):
    torch.compiler.reset()
    backend = CompileCounterWithBackend("aot_eager")
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    dataset = small_dataset(checkpoints[family])
    settings = {"max_updates": 4, "batch_tokens": 150, "micro_batch_tokens": 30, "dropout": 0, "learning_rate": 1e-3}
    train(dataset, tmp_path / "plain", settings)
    assert backend.frame_count == 0
    settings |= change | {"compile": True}
    train(dataset, tmp_path / "one pass", settings | {"max_updates": 1, "batch_tokens": 40, "micro_batch_tokens": 400})
    graphs = backend.frame_count
    train(dataset, tmp_path / "compiled", settings)
    assert backend.frame_count == graphs > 0
    assert not counters["graph_break"]
    assert_same_training(tmp_path / "compiled", tmp_path / "plain")


def test_a_run_that_cannot_compile_says_how_to_go_on(small_dataset, tmp_path, monkeypatch):
    def without_compiler(graph, inputs):
        raise OSError("no C++ compiler")

    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=without_compiler))
    dataset = small_dataset("scratch:tiny")
    with pytest.raises(UserError, match=r"no C.. compiler.*--no-compile"):
        train(dataset, tmp_path / "run", {"max_updates": 1, "compile": True})
    assert train(dataset, tmp_path / "run", {"compile": False}).update == 1


def test_only_a_long_run_repays_it():
    assert not repays_compiling(484_000_000, tokens_per_rank=900 * 4096)
    assert repays_compiling(484_000_000, tokens_per_rank=20_000 * 4096)
