import random
from statistics import mean
from typing import get_args

import pytest

from docmt.choices import MemoryAttention
from docmt.translation.translator import Translator
from tests.memory.far_task import far_document
from tests.toy_task import NOUNS

# Each document comes with each noun, so a model that cannot see the noun gets exactly a third.
CHANCE = pytest.approx(1 / 3)


def accuracy(translator, clue_first):
    """Of the sentence with the pronoun."""
    documents = [far_document(random.Random(seed), clue_first, [noun]) for seed in range(1, 11) for noun in NOUNS]
    outputs = translator.translate([document["en"] for document in documents]).documents
    return mean(found[doc["asked"]] == doc["de"][doc["asked"]] for doc, found in zip(documents, outputs, strict=True))


def test_the_sentence_model_can_only_guess(sentence_run):
    translator = Translator(sentence_run, beam=1)
    assert accuracy(translator, clue_first=True) == accuracy(translator, clue_first=False) == CHANCE


# Each attention on each side, and with each scope. tests/models/test_memory.py holds every variant to its formula.
@pytest.mark.parametrize(
    ("side", "attention", "scope"),
    [
        *(("encoder", attention, "past") for attention in get_args(MemoryAttention)),
        *(("decoder", attention, "both") for attention in get_args(MemoryAttention)),
        ("encoder", "sparse-soft", "both"),
        ("decoder", "sparse-soft", "past"),
    ],
)
def test_a_memory_finds_the_noun_where_it_may_look(side, attention, scope, memory_run):
    translator = Translator(memory_run(side, attention, scope), beam=1)
    assert accuracy(translator, clue_first=True) > 0.95
    later = accuracy(translator, clue_first=False)
    assert later > 0.95 if scope == "both" else later == CHANCE
