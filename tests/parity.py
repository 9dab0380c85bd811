"""Comparing the one Transformer with transformers, on any checkpoint."""

import torch

from docmt.engines.requests import Request, never_written
from docmt.engines.torch_engine import TorchEngine
from docmt.models.cache import CachedDecoder
from docmt.models.checkpoint import load_model, write_model
from docmt.models.packing import pack
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.vocabulary import Vocabulary

CPU = torch.device("cpu")
ENGLISH = ["it is red .", "the house is there . it is calm , young and sad . the moon waits here .", "the dog waits ."]
GERMAN = ["es ist rot und jung .", "das Haus ist dort .", "der Hund wartet . er ist ruhig , jung und traurig hier ."]


def vocabulary_of(model, **options):
    return Vocabulary(locate_model(str(model)), **options)


def stored_copy(model, vocabulary, folder):
    """As transformers reads it."""
    write_model(folder, model, vocabulary)
    return folder


def sample_rows(vocabulary):
    """Sources, and decoder inputs, of uneven lengths."""
    layout = vocabulary.layout("en", "de")
    sources = [layout.source([tokens]) for tokens in vocabulary.encode(ENGLISH, "source")]
    return sources, [layout.target([tokens])[:-1] for tokens in vocabulary.encode(GERMAN, "target")]


def original_logits(original, source, inputs):
    return original(input_ids=torch.tensor([source]), decoder_input_ids=torch.tensor([inputs])).logits[0]


def packed_logits(model, sources, inputs):
    packed = pack(inputs, CPU)
    return model.logits(model(pack(sources, CPU), packed, packed.lengths))


@torch.no_grad()
def assert_packed_logits_match(vocabulary, original):
    sources, inputs = sample_rows(vocabulary)
    expected = torch.cat([original_logits(original, *row) for row in zip(sources, inputs, strict=True)])
    torch.testing.assert_close(packed_logits(load_model(vocabulary), sources, inputs), expected, atol=5e-4, rtol=1e-4)


@torch.no_grad()
def assert_cached_logits_match(vocabulary, original, beams=3, steps=5):
    """Random tokens on randomly crossing beams, after prefixes of uneven length; one source leaves early."""
    draw = torch.Generator().manual_seed(0)
    sources, inputs = sample_rows(vocabulary)
    prefixes = [inputs[0][:0], inputs[1][:2], inputs[2]]
    decoder = CachedDecoder(load_model(vocabulary), sources, prefixes, beams, steps)
    histories = [[prefix] * beams for prefix in prefixes]
    for step in range(steps):
        tokens = torch.randint(4, 50, (len(sources), beams), generator=draw)
        found = decoder.step(tokens)
        parents = torch.randint(beams, tokens.shape, generator=draw)
        decoder.follow(parents)
        for row, source in enumerate(sources):
            grown = [[*history, token] for history, token in zip(histories[row], tokens[row].tolist(), strict=True)]
            expected = torch.stack([original_logits(original, source, history)[-1] for history in grown])
            torch.testing.assert_close(found[row], expected.log_softmax(1), atol=5e-4, rtol=1e-4)
            histories[row] = [grown[parent] for parent in parents[row]]
        if step == 2:
            decoder.keep(torch.tensor([0, 2]))
            del sources[1], histories[1]


def assert_search_matches_generate(vocabulary, original, beams=1, limit=25):
    layout, engine = vocabulary.layout("en", "de"), TorchEngine([load_model(vocabulary)], vocabulary)
    sources, _ = sample_rows(vocabulary)
    requests = [Request(source, layout.target_prefix, 1, limit, may_be_empty=True) for source in sources]
    for source, hypothesis in zip(sources, engine.search(requests, beams, lambda _: None), strict=True):
        # The two stop by different rules, so with beams it has to be among the likeliest that `generate` ends.
        ranking = {"num_return_sequences": beams, "length_penalty": 0.0} if beams > 1 else {}
        found = original.generate(
            input_ids=torch.tensor([source]),
            decoder_input_ids=torch.tensor([layout.target_prefix]),
            num_beams=beams,
            max_new_tokens=limit,
            forced_eos_token_id=None,
            use_cache=False,  # Its cache fails on a T5 with more layers in the decoder than in the encoder.
            suppress_tokens=never_written(vocabulary, original.config.vocab_size),
            **ranking,
        ).tolist()
        ours = layout.target_prefix + hypothesis.tokens + [layout.end] * hypothesis.complete
        assert ours in ([row[: len(ours)] for row in found] if beams > 1 and hypothesis.complete else found)
