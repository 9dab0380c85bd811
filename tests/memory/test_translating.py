import io
import random
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from docmt.engines import memory_engine
from docmt.engines.memory_engine import MemoryEngine
from docmt.errors import UserError
from docmt.models.memory.text import Text
from docmt.translation import streaming
from docmt.translation.findings import Findings
from docmt.translation.translator import Translator
from tests.memory.far_task import far_document

sides = pytest.mark.parametrize("side", ["encoder", "decoder"])
DRAW = random.Random(2)
DOCUMENTS = [far_document(DRAW, clue_first=number % 2) for number in range(6)]
SOURCES, REFERENCES = ([document[language] for document in DOCUMENTS] for language in ("en", "de"))


def changed_copy(run, folder, change):
    """`change` is applied to each of the sentence model's weights."""
    weights = shutil.copytree(run / "model", folder) / "sentence/model.safetensors"
    save_file({name: change(weight) for name, weight in load_file(weights).items()}, weights, {"format": "pt"})
    return folder


@sides
@pytest.mark.parametrize("beam", [1, 3])
def test_passages_and_batches_change_nothing(side, beam, memory_run, monkeypatch):
    translator = Translator(memory_run(side, "sparse-soft", "both"), beam=beam)
    assert translator.translate(SOURCES).documents == REFERENCES
    monkeypatch.setattr(memory_engine, "_PASSAGE_TOKENS", {"cpu": 10, "cuda": 10})
    assert translator.translate(SOURCES).documents == REFERENCES


@sides
@torch.no_grad()
def test_each_step_of_the_search_equals_a_teacher_forced_pass(side, memory_run):
    translator = Translator(memory_run(side, "sparse-soft", "both"))
    encode, layout = translator.vocabulary.encode, translator.layout
    text = Text(encode(SOURCES[0], "source"), encode(REFERENCES[0], "target"), np.array([0, 7]))
    engine, rows = MemoryEngine(translator.members, layout, average=False), np.array([5, 0, 3])
    [model], requests = (
        engine.members,
        [translator._passes._request([s]) for s in translator._passes.sentences(SOURCES[0])],
    )
    decoder = engine.engine._decoder([requests[row] for row in rows], 2, engine._recalls(text, rows))
    tokens = torch.randint(300, 320, (3, 2, 4), generator=torch.Generator().manual_seed(0)).to(engine.engine.device)
    for step in range(4):
        found = decoder.step(tokens[..., step])
        states = model(text, rows.repeat(2), tokens[..., : step + 1].flatten(0, 1).tolist())[step :: step + 1]
        torch.testing.assert_close(
            found.flatten(0, 1), model.transformer.logits(states).float().log_softmax(1), atol=2e-2, rtol=0
        )
        if step == 1:
            decoder.keep(torch.tensor([0, 2]))
            tokens, rows = tokens[[0, 2]], rows[[0, 2]]


@pytest.mark.parametrize(("side", "scope"), [("encoder", "past"), ("decoder", "both")])
def test_documents_with_nothing_to_read(side, scope, memory_run):
    translator = Translator(memory_run(side, "sparse-sparse", scope), attention_map=True)
    documents = [["I am red ."], [], ["", "we are sad .", " ", "***"], [""]]
    assert translator.translate(documents).documents == [
        ["ich bin rot ."],
        [],
        ["", "wir sind traurig .", " ", "***"],
        [""],
    ]
    assert translator.translate([[""]]).documents == [[""]]


def test_a_stream_keeps_a_document_whole(memory_run, monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_LINES", 2)
    translator, output = Translator(memory_run("encoder", "sparse-soft", "both")), io.BytesIO()
    streaming.translate_stream(translator, [*SOURCES[0], "", *SOURCES[1]], output, Findings())
    assert output.getvalue().decode().splitlines() == [*REFERENCES[0], "", *REFERENCES[1]]


def test_another_context_uses_the_sentence_model(memory_run, sentence_run):
    without = Translator(memory_run("decoder", "sparse-soft", "both"), context="none").translate(SOURCES).documents
    assert without == Translator(sentence_run).translate(SOURCES).documents != REFERENCES


def test_a_doubtful_output_falls_back_to_the_sentence_model(memory_run, sentence_run, tmp_path):
    folder = shutil.copytree(memory_run("decoder", "sparse-soft", "both") / "model", tmp_path / "model")
    weights = load_file(folder / "model.safetensors")
    weights["final_logits_bias"][0, 0] = -1e4  # It can never end.
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    translation = Translator(folder, beam=1).translate(SOURCES[:1])
    assert translation.documents == Translator(sentence_run, beam=1).translate(SOURCES[:1]).documents
    assert all(sentence.fell_back and not sentence.doubt for sentence in translation.sentences)


def test_an_ensemble_may_mix_sides(memory_run):
    first, second = memory_run("encoder", "sparse-soft", "both"), memory_run("decoder", "sparse-sparse", "both")
    assert Translator(first, ensemble=[second]).translate(SOURCES).documents == REFERENCES
    with pytest.raises(UserError, match="differ in width, or in their memories' side"):
        Translator(first, ensemble=[second], average_memory=True)


@sides
@torch.no_grad()
def test_members_read_their_own_memories_or_the_mean(side, memory_run, tmp_path):
    run = memory_run(side, "sparse-soft", "both")
    other = changed_copy(run, tmp_path / "other", lambda weight: weight * 1.02)
    translator = Translator(run, ensemble=[other], average_memory=True)
    assert translator.translate(SOURCES).documents == REFERENCES
    encode, rows = translator.vocabulary.encode, np.arange(7)
    text = Text(encode(SOURCES[0], "source"), encode(REFERENCES[0], "target"), np.array([0, 7]))
    keys = {}
    for average in (False, True):
        engine = MemoryEngine(translator.members, translator.layout, average)
        keys[average] = torch.stack([recall.index.sentence_keys for recall in engine._recalls(text, rows)]).float()
    # The members have one context layer, and its keys are linear in the memory.
    assert not torch.allclose(*keys[False], atol=2e-2)
    torch.testing.assert_close(keys[True], keys[False].mean(0).expand_as(keys[True]), atol=5e-3, rtol=0)


@pytest.mark.parametrize(
    ("has_memory", "options", "message"),
    [
        (False, {"context": "memory"}, "has no memory"),
        (False, {"attention_map": True}, "--attention-map needs --context memory"),
        (True, {"context": "none", "attention_map": True}, "--attention-map needs --context memory"),
        (True, {"average_memory": True}, "Add --ensemble"),
    ],
)
def test_refusals(has_memory, options, message, memory_run, sentence_run):
    with pytest.raises(UserError, match=message):
        Translator(memory_run("encoder", "sparse-soft", "both") if has_memory else sentence_run, **options)
