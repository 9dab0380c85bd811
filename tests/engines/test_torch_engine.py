"""The torch engine against the simple search over transformers' own model."""

import copy
from functools import partial

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from docmt.engines import search
from docmt.engines.requests import Request, never_written
from docmt.engines.torch_engine import TorchEngine
from docmt.models.checkpoint import load_model
from tests.checkpoints import load_original
from tests.engines.reference import simple_search
from tests.parity import ENGLISH, GERMAN, original_logits, stored_copy, vocabulary_of


def requests_of_each_context(vocabulary):
    layout = vocabulary.layout("en", "de")
    english, german = vocabulary.encode(ENGLISH, "source"), vocabulary.encode(GERMAN, "target")
    alone = [Request(layout.source([tokens]), layout.target_prefix, 1, 3 + 2 * n) for n, tokens in enumerate(english)]
    windows = [Request(layout.source(english[: n + 1]), layout.forced_prefix(german[:n]), 1, 6, True) for n in (1, 2)]
    return [*alone, *windows, Request(layout.source(english), layout.target_prefix, 3, 9)]


def eager_to_stop(vocabulary):
    """A random model hardly ever ends, so the stop tokens take the rows of the tokens that it likes most."""
    model = load_model(vocabulary)
    found = TorchEngine([copy.deepcopy(model)], vocabulary).search(requests_of_each_context(vocabulary), 1, lambda _: 0)
    liked = torch.tensor([token for hypothesis in found for token in hypothesis.tokens[1:]]).bincount().topk(2).indices
    model.output_weight.data[[vocabulary.end, vocabulary.separator]] = 0.95 * model.output_weight.data[liked]
    return model


@torch.no_grad()
def expected_hypotheses(originals, vocabulary, engine, requests, width):
    def mean_scores(source, history):
        logits = torch.stack([original_logits(original, source, history)[-1] for original in originals])
        logits[:, never_written(vocabulary, logits.size(1))] = -torch.inf
        return logits.softmax(1).double().mean(0).log()

    return [simple_search(request, width, engine.special, mean_scores) for request in requests]


def test_every_family_and_context_equals_the_simple_search(checkpoint, tmp_path):
    vocabulary = vocabulary_of(checkpoint, add_separator=True)
    model, requests = eager_to_stop(vocabulary), requests_of_each_context(vocabulary)
    original = load_original(stored_copy(model, vocabulary, tmp_path))
    engine = TorchEngine([model], vocabulary, "fp32")
    found = engine.search(requests, 3, lambda _: None)
    assert found == expected_hypotheses([original], vocabulary, engine, requests, 3)
    assert any(hypothesis.complete for hypothesis in found)


def test_an_ensemble_searches_by_the_mean_probability(checkpoints, tmp_path):
    vocabulary = vocabulary_of(checkpoints["marian"], add_separator=True)
    models, requests = [eager_to_stop(vocabulary) for _ in range(2)], requests_of_each_context(vocabulary)
    models[1].decoder.layers[-1].feed_forward.output.weight.data.neg_()
    originals = [load_original(stored_copy(model, vocabulary, tmp_path / str(n))) for n, model in enumerate(models)]
    engine = TorchEngine(models, vocabulary, "fp32")
    found = engine.search(requests, 3, lambda _: None)
    assert found == expected_hypotheses(originals, vocabulary, engine, requests, 3)
    assert all(found != expected_hypotheses([original], vocabulary, engine, requests, 3) for original in originals)


class Recording(TorchDispatchMode):
    """A CUDA graph's rules on a CPU: fixed operations on fixed tensors, which nothing reads while they are recorded."""

    current = None
    replays = 0

    def __init__(self):
        super().__init__()
        self.calls, self.undo = [], []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        assert not {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags), operation
        options = options or {}
        if operation._schema.is_mutable:
            changed = options.get("out", arguments[0])
            self.undo.append(partial(changed.copy_, changed.clone()))
        return self.record(partial(operation, *arguments, **options))

    def record(self, call):
        self.calls.append((call, result := call()))
        return result

    def replay(self):
        Recording.replays += 1
        for call, result in self.calls:
            for old, new in zip(tree_leaves(result), tree_leaves(call()), strict=True):
                if old is not None and old.data_ptr() != new.data_ptr():
                    old.copy_(new)


def record(step, earlier):
    recording = Recording.current = Recording()
    with recording:
        step()
    Recording.current = None
    for restore in reversed(recording.undo):
        restore()
    return recording


@pytest.mark.parametrize("family", ["m2m100", "t5"])
def test_the_kernels_in_a_replayed_step_find_the_same(family, checkpoints, device, use_kernels, monkeypatch):
    vocabulary = vocabulary_of(checkpoints[family], add_separator=True)
    engine = TorchEngine([eager_to_stop(vocabulary)], vocabulary, "fp32")
    requests = requests_of_each_context(vocabulary)[::2] + requests_of_each_context(vocabulary)[-1:]
    use_kernels(False)
    expected = engine.search(requests, 2, lambda _: None)

    use_kernels(True)
    monkeypatch.setattr(search, "_REPLAYED", search._Pace(3, 0.1, 0))
    monkeypatch.setattr(Recording, "replays", 0)
    if device.type == "cpu":
        from triton.runtime.interpreter import InterpretedFunction

        def launch(*arguments, run=InterpretedFunction.run, **options):
            """As one call: Triton's interpreter reads tensors, which a GPU's launch does not."""
            call = partial(run, *arguments, **options)
            with torch.utils._python_dispatch._disable_current_modes():
                return Recording.current.record(call) if Recording.current else call()

        monkeypatch.setattr(InterpretedFunction, "run", launch)
        monkeypatch.setattr("docmt.engines.graphs._record", record)
    assert engine.search(requests, 2, lambda _: None) == expected
    assert Recording.replays > 3 or device.type == "cuda"
