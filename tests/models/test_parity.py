"""Every family gives transformers' logits and output."""

import pytest
import torch

from docmt.models.checkpoint import load_model
from tests import parity
from tests.checkpoints import load_original
from tests.parity import vocabulary_of


def test_packed_logits(checkpoint):
    parity.assert_packed_logits_match(vocabulary_of(checkpoint), load_original(checkpoint))


def test_cached_logits(checkpoint):
    parity.assert_cached_logits_match(vocabulary_of(checkpoint), load_original(checkpoint))


def test_greedy_output_equals_generate(checkpoint):
    parity.assert_search_matches_generate(vocabulary_of(checkpoint), load_original(checkpoint))


@torch.no_grad()
def test_the_separator_leaves_other_logits_alone(checkpoint):
    before, after = vocabulary_of(checkpoint), vocabulary_of(checkpoint, add_separator=True)
    old, new = (parity.packed_logits(load_model(side), *parity.sample_rows(side)) for side in (before, after))
    text = [index for index in range(before.size) if index not in before.reserved]
    torch.testing.assert_close(new[:, text], old[:, text])
    assert after.separator < new.size(1)
    assert after.fingerprint == before.fingerprint


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_real_weights(name, hub):
    vocabulary, original = vocabulary_of(name), load_original(name)
    parity.assert_packed_logits_match(vocabulary, original)
    parity.assert_cached_logits_match(vocabulary, original, beams=2, steps=4)
    parity.assert_search_matches_generate(vocabulary, original, limit=40)
    parity.assert_search_matches_generate(vocabulary, original, beams=4, limit=40)
