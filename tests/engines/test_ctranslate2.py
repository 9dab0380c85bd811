import os
import shutil
from functools import partial

import pytest
import torch

from docmt.engines.choice import load_engine
from docmt.engines.conversion import write_ctranslate2
from docmt.engines.converted import converted_model
from docmt.engines.ctranslate2_engine import CTranslate2Engine
from docmt.engines.requests import Request
from docmt.engines.torch_engine import TorchEngine
from docmt.models.checkpoint import load_model
from tests.checkpoints import POSITIONS, load_original
from tests.parity import ENGLISH, GERMAN, original_logits, stored_copy, vocabulary_of


def engine_in_fp32(vocabulary, folder):
    write_ctranslate2(load_model(vocabulary), vocabulary, folder, "float32")
    return CTranslate2Engine(folder, vocabulary)


@torch.no_grad()
def assert_scores_match(model, folder):
    vocabulary = vocabulary_of(model, add_separator=True)
    engine, layout = engine_in_fp32(vocabulary, folder / "converted"), vocabulary.layout("en", "de")
    original = load_original(stored_copy(load_model(vocabulary), vocabulary, folder / "stored"))
    source, target = (
        layout.source(vocabulary.encode(ENGLISH, "source")),
        layout.target(vocabulary.encode(GERMAN, "target")),
    )
    [result] = engine.translator.score_batch(*([[engine.pieces[n] for n in row]] for row in (source, target[1:-1])))
    expected = original_logits(original, source, target[:-1]).log_softmax(1)[range(len(target) - 1), target[1:]]
    torch.testing.assert_close(torch.tensor(result.log_probs), expected, atol=1e-3, rtol=1e-4)


def test_torch_keeps_its_threads(checkpoints, tmp_path, request):
    """A memory model drafts through CTranslate2, and then goes on in torch."""
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)
    vocabulary = vocabulary_of(checkpoints["t5"])
    engine_in_fp32(vocabulary, tmp_path).search([Request([5, 1], [0], 1, 3)], 1, lambda _: None)
    assert torch.get_num_threads() == 3


def test_fp32_scores_are_transformers(checkpoint, tmp_path):
    assert_scores_match(checkpoint, tmp_path)


@pytest.mark.parametrize("model", ["google-t5/t5-small", "google/flan-t5-small"])
def test_fp32_scores_are_transformers_on_real_weights(model, hub, tmp_path):
    assert_scores_match(model, tmp_path)


def test_greedy_search_is_the_torch_engines_after_any_prefix_and_up_to_each_limit(checkpoint, tmp_path):
    vocabulary = vocabulary_of(checkpoint, add_separator=True)
    layout, english, german = (
        vocabulary.layout("en", "de"),
        *(vocabulary.encode(t, "source") for t in (ENGLISH, GERMAN)),
    )
    prefixes = [layout.forced_prefix(german[:earlier]) for earlier in range(3)]
    limits = 4, 9, POSITIONS - len(prefixes[2]) + 1
    requests = [Request(layout.source(english[: n + 1]), prefixes[n], 1, limits[n], True) for n in range(3)] * 3
    engines = engine_in_fp32(vocabulary, tmp_path), TorchEngine([load_model(vocabulary)], vocabulary, "fp32")
    ours, theirs = ([found.tokens[:20] for found in engine.search(requests, 1, lambda _: None)] for engine in engines)
    assert ours == theirs


def test_beams_agree_with_the_torch_engine_on_real_weights(hub, tmp_path):
    vocabulary = vocabulary_of("google-t5/t5-small")
    layout = vocabulary.layout("en", "de")
    texts = ["We have ordered your new saddle.", "Thank you.", "It is very soft, and it will arrive on Monday."] * 2
    # A long prefix must not make short endings look better.
    starts = [""] * 3 + ["Wir haben Ihren neuen", "Vielen", "Es ist sehr weich, und es wird am"]
    # The model would like to write <unk> for the Ä of these countries.
    texts += ["And third, your image has nothing to do with Ethiopia.", "It was the capital of ancient Egypt."]
    starts += ["", ""]
    pairs = zip(vocabulary.encode(texts, "source"), vocabulary.encode(starts, "target"), strict=True)
    requests = [Request(layout.source([text]), layout.target_prefix + start, 1, 40) for text, start in pairs]
    engines = engine_in_fp32(vocabulary, tmp_path), TorchEngine([load_model(vocabulary)], vocabulary, "fp32")
    ours, theirs = (engine.search(requests, 4, lambda _: None) for engine in engines)
    assert ours == theirs and all(hypothesis.complete for hypothesis in ours)


def test_the_cache_is_keyed_by_the_weights(checkpoints, tmp_path):
    first, second = (shutil.copytree(checkpoints["t5"], tmp_path / name) for name in "ab")
    converted = converted_model(vocabulary_of(first))
    written = (converted / "model.bin").stat().st_mtime_ns
    assert converted_model(vocabulary_of(second)) == converted
    assert (converted / "model.bin").stat().st_mtime_ns == written

    weights = first / "model.safetensors"
    before = weights.stat()
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert converted_model(vocabulary_of(first)) != converted


def test_an_interrupted_conversion_leaves_nothing_and_a_stale_one_goes(checkpoints, tmp_path, monkeypatch):
    def interrupted(*arguments):
        write_ctranslate2(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    kept, stale = (converted_model(vocabulary_of(checkpoints[family])) for family in ("t5", "mt5"))
    os.utime(stale, (0, 0))
    monkeypatch.setattr("docmt.engines.conversion.write_ctranslate2", interrupted)
    with pytest.raises(KeyboardInterrupt):
        converted_model(vocabulary_of(checkpoints["marian"]))
    assert [path for path in kept.parent.iterdir() if path.is_dir()] == [kept]


@pytest.mark.parametrize(
    ("asked", "members", "context", "expected"),
    [
        ("ctranslate2", 1, "window", CTranslate2Engine),
        ("auto", 1, "none", TorchEngine if torch.cuda.is_available() else CTranslate2Engine),
        ("torch", 1, "none", TorchEngine),
        ("auto", 2, "none", TorchEngine),
        ("ctranslate2", 1, "chunk", TorchEngine),
    ],
)
def test_what_ctranslate2_cannot_run_goes_to_torch(asked, members, context, expected, checkpoints):
    assert type(load_engine(asked, [vocabulary_of(checkpoints["t5"])] * members, context)) is expected


def test_torch_serves_where_the_cache_cannot_be_written(checkpoints, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert type(load_engine("ctranslate2", [vocabulary_of(checkpoints["t5"])], "none")) is TorchEngine
