"""The context layer against a naive loop, and the memory against transformers' hidden states."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers

from docmt.choices import MemoryAttention, MemoryScope
from docmt.models.architecture import StackShape, read_architecture
from docmt.models.checkpoint import load_model
from docmt.models.memory import reach
from docmt.models.memory.hierarchical import HierarchicalAttention
from docmt.models.memory.layer import ContextLayer
from docmt.models.memory.reach import Block, find_readers
from docmt.models.memory.states import Memory, remember
from docmt.vocabulary.card import MemoryDesign
from docmt.windows import offsets_of
from tests.checkpoints import load_original
from tests.parity import ENGLISH, GERMAN, vocabulary_of

WIDTH, HEADS, HEAD_WIDTH, REACH = 16, 3, 4, 4
ARCHITECTURE = replace(
    read_architecture(transformers.MarianConfig(d_model=WIDTH), True), decoder=StackShape(1, HEADS, HEAD_WIDTH, 8)
)
# One document is a single sentence, and the last has only a blank one beside its first.
BOUNDS, BLANK = np.array([0, 11, 12, 17, 19]), [3, 18]
variants = pytest.mark.parametrize("attention", get_args(MemoryAttention))
scopes = pytest.mark.parametrize("scope", get_args(MemoryScope))


class Case:
    """Random states for the corpus, and queries from all of its sentences in a random order."""

    def __init__(self, attention, scope, device):
        torch.manual_seed(0)
        draw = np.random.default_rng(0)
        self.design = MemoryDesign(attention=attention, side="decoder", scope=scope, reach=REACH)
        self.layer = ContextLayer(ARCHITECTURE, self.design).eval().to(device)
        blank = np.isin(np.arange(BOUNDS[-1]), BLANK)
        lengths = np.where(blank, 1, draw.integers(1, 45, len(blank)))
        self.memory = Memory(3 * torch.randn(lengths.sum(), 2, WIDTH, device=device), lengths, blank)
        self.sentences, self.counts = draw.permutation(len(blank)), draw.integers(1, 7, len(blank))
        self.queries, self.states = torch.randn(2, self.counts.sum(), WIDTH, device=device)
        self.readers = find_readers(self.sentences, BOUNDS, self.design)[1]

    def output(self):
        mix = self.layer.recall(self.memory, self.readers).mixes(None, self.counts).decoder
        return mix(self.queries, self.states)

    def readable(self, sentence):
        document = np.searchsorted(BOUNDS, sentence, side="right")
        return [
            other
            for other in range(BOUNDS[document - 1], BOUNDS[document])
            if 0 < abs(other - sentence) <= REACH and other not in BLANK
            if other < sentence or self.design.scope == "both"
        ]

    def naive_attention(self, query, sentence):
        """What the heads read, side by side, and their mean weight for each word of the memory."""
        module, kind, offsets = self.layer.attention, self.design.attention, offsets_of(self.memory.lengths)
        spans = [torch.arange(offsets[other], offsets[other + 1]) for other in self.readable(sentence)]
        keys, values = self.memory.states.unbind(1)
        reads, mean = [], keys.new_zeros(len(keys))
        for head in range(HEADS):
            part = slice(head * HEAD_WIDTH, (head + 1) * HEAD_WIDTH)
            first, *others = (half[part] / HEAD_WIDTH**0.5 for half in module.query(query).split(HEADS * HEAD_WIDTH))
            means = torch.stack([keys[span].mean(0) for span in spans])
            if kind == "word":
                weights = (module.key(keys[torch.cat(spans)])[:, part] @ first).softmax(0)
            elif kind == "sentence":
                shares = (module.key(means)[:, part] @ first).softmax(0)
                weights = torch.cat(
                    [share.expand(len(span)) / len(span) for share, span in zip(shares, spans, strict=True)]
                )
            else:
                shares = naive_sparsemax(module.sentence_key(means)[:, part] @ first)
                scores = [module.key(keys[span])[:, part] @ others[0] for span in spans]
                within = [naive_sparsemax(row) if kind == "sparse-sparse" else row.softmax(0) for row in scores]
                weights = torch.cat([share * row for share, row in zip(shares, within, strict=True)])
            reads.append(weights @ module.value(values[torch.cat(spans)])[:, part])
            mean[torch.cat(spans)] += weights.detach() / HEADS
        return torch.cat(reads), mean

    def naive_output(self):
        layer, rows = self.layer, []
        for query, state, sentence in zip(
            self.queries, self.states, np.repeat(self.sentences, self.counts), strict=True
        ):
            if self.readable(sentence):
                attended = layer.attention_norm(layer.output(self.naive_attention(query, sentence)[0]))
                context = layer.final_norm(layer.feed_forward[-1](F.relu(layer.feed_forward[0](attended))))
                for_state, for_context = layer.gate.weight.chunk(2, dim=1)
                gate = torch.sigmoid(for_state @ state + for_context @ context)
                state = gate * state + (1 - gate) * context
            rows.append(state)
        return torch.stack(rows)


def naive_sparsemax(scores):
    ordered = scores.sort(descending=True).values
    size = max(k for k in range(1, len(scores) + 1) if 1 + k * ordered[k - 1] > ordered[:k].sum())
    return (scores - (ordered[:size].sum() - 1) / size).clamp(min=0)


@pytest.mark.parametrize(
    ("sparse_words", "weights", "output"),
    [
        (False, [0.548294, 0.201706, 0.136637, 0.082875, 0.030488], 1.845557),
        (True, [0.75, 0, 0.1875, 0.0625, 0], 1.5625),
    ],
)
def test_known_values(sparse_words, weights, output):
    """A state is its sentence's score, its own score and its value."""
    attention = HierarchicalAttention(3, StackShape(1, 1, 1, 1), 0.0, sparse_words)
    for projection, row in zip((attention.sentence_key, attention.key, attention.value), torch.eye(3), strict=True):
        projection.weight.data = row[None]
    states = torch.tensor([[1, 1, 0.5, 0.5, 0.5], [1, 0, 0.5, 0, -1], [1, 2, 3, 4, 5]]).T[:, None]
    index = attention.index(Memory(states, np.array([2, 3]), np.zeros(2, dtype=bool)))
    asked = torch.ones(1, 2, 1, 1), Block(slice(0, 2), torch.ones(1, 2, dtype=torch.bool))
    assert index.word_weights(*asked)[0].tolist() == pytest.approx(weights, abs=1e-5)
    assert index.read(*asked).item() == pytest.approx(output, abs=1e-5)


@variants
@scopes
def test_output_and_gradients_equal_a_naive_loop(attention, scope, device, monkeypatch):
    monkeypatch.setitem(reach._BLOCK_AREA, device.type, 200)
    case = Case(attention, scope, device)
    learnt, incoming = [case.queries.requires_grad_(), *case.layer.parameters()], torch.randn_like(case.states)
    found, expected = case.output(), case.naive_output()
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(output, learnt, incoming) for output in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@variants
@torch.no_grad()
def test_word_weights_equal_a_naive_loop(attention, device):
    case = Case(attention, "both", device)
    found = case.layer.recall(case.memory, case.readers).word_weights(list(case.sentences).index(6), case.queries[:3])
    expected = torch.stack([case.naive_attention(query, 6)[1] for query in case.queries[:3]])
    start, stop = offsets_of(case.memory.lengths)[[6 - REACH, 7 + REACH]]
    torch.testing.assert_close(found, expected[:, start:stop])


@variants
@scopes
@torch.no_grad()
def test_a_sentence_reads_nothing_that_it_may_not(attention, scope, device):
    """Not itself, another document, a blank, what is out of reach or, with past only, the future."""
    case = Case(attention, scope, device)
    before, states = case.output(), case.memory.states
    sentence_of_word = np.repeat(np.arange(BOUNDS[-1]), case.memory.lengths)
    for sentence in case.sentences:
        hidden = torch.from_numpy(~np.isin(sentence_of_word, case.readable(sentence))).to(device)
        case.memory = replace(case.memory, states=torch.where(hidden[:, None, None], 9 - states, states))
        own = np.repeat(case.sentences, case.counts) == sentence
        torch.testing.assert_close(case.output()[own], before[own])
        assert torch.equal(before[own], case.states[own]) == (not case.readable(sentence))


@variants
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_with_nothing_to_read_every_weight_gets_a_zero_gradient(attention, dtype, device):
    """ZeRO needs a gradient for every weight on every rank."""
    case = Case(attention, "both", device)
    layer, states = case.layer.train().to(dtype), case.states[:2].to(dtype)
    memory = Memory(case.memory.states[:1].to(dtype), np.array([1]), np.array([True]))
    readers = find_readers(np.array([0]), np.array([0, 1]), case.design)[1]
    output = layer.recall(memory, readers).mixes(None, np.array([2])).decoder(states, states)
    assert torch.equal(output, states)
    assert not any(gradient.any() for gradient in torch.autograd.grad(output.sum(), list(layer.parameters())))


@variants
@torch.no_grad()
def test_the_size_of_a_models_states_changes_nothing(attention, device):
    plain, scaled = Case(attention, "both", device), Case(attention, "both", device)
    scaled.memory = replace(plain.memory, states=plain.memory.states * torch.tensor([[8], [1 / 4]], device=device))
    scaled.queries, scaled.states = plain.queries * 8, plain.states / 4
    for case in (plain, scaled):
        case.layer.suit(case.memory, closed=False)
    torch.testing.assert_close(scaled.output(), plain.output() / 4)


@torch.no_grad()
def test_the_memory_holds_the_states_of_words_only(checkpoint):
    vocabulary, original = vocabulary_of(checkpoint), load_original(checkpoint)
    model, layout = load_model(vocabulary), vocabulary.layout("en", "de")
    sources, drafts = vocabulary.encode([*ENGLISH, ""], "source"), vocabulary.encode([*GERMAN, ""], "target")
    decoder, seen = original.get_decoder(), {}
    is_t5 = hasattr(decoder, "block")
    last_feed_forward = decoder.block[-1].layer[-1].DenseReluDense if is_t5 else decoder.layers[-1].fc1
    last_feed_forward.register_forward_pre_hook(lambda _, inputs: seen.update(key=inputs[0][0]))
    decoder.register_forward_hook(lambda *call: seen.update(value=call[2].last_hidden_state[0]))
    monolingual, bilingual = [], []
    for source, draft in zip(sources[:-1], drafts[:-1], strict=True):
        output = original(
            torch.tensor([layout.source([source])]), decoder_input_ids=torch.tensor([layout.target([draft])])
        )
        monolingual.append(output.encoder_last_hidden_state[0, -1 - len(source) : -1, None])
        bilingual.append(torch.stack([seen["key"], seen["value"]], dim=1)[-2 - len(draft) : -2])
    for given, expected in ((None, monolingual), (drafts, bilingual)):
        memory = remember(model, layout, sources, given)
        torch.testing.assert_close(memory.states[:-1], torch.cat(expected), atol=1e-4, rtol=1e-4)
        assert memory.lengths.tolist() == [*map(len, expected), 1]
        assert memory.blank.tolist() == [False, False, False, True]
