"""Keeping training text apart from dev and test."""

import random

from docmt.corpus.matching import TextIndex, match_key
from docmt.document import ParallelDocument
from docmt.errors import UserError

_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_SEGMENTS = 2_000
# Less text in common than this, about two sentences, is chance unless it is the whole document.
_TELLING_CHARACTERS = 100
# A shorter sentence, such as "Thank you very much.", is in any corpus.
_TELLING_SENTENCE = 20


def hold_out(documents: list[ParallelDocument], seed: int) -> tuple[list[ParallelDocument], list[ParallelDocument]]:
    """The documents that stay in training, and whole documents for dev."""
    wanted = min(sum(map(len, documents)) * _HELD_OUT_SHARE, _MOST_HELD_OUT_SEGMENTS)
    order = random.Random(seed).sample(range(len(documents)), len(documents))
    # Overlong documents come last and shortest first, so that dev does not take much of the training text.
    order.sort(key=lambda number: max(len(documents[number]), 2 * wanted))
    chosen, segments = set(), 0
    for number in order[:-1]:
        if segments < wanted:
            chosen.add(number)
            segments += len(documents[number])
    if not chosen:
        raise UserError("The training data is a single document, so none can be held out. Add a dev set with --dev.")
    training = [document for number, document in enumerate(documents) if number not in chosen]
    return training, [documents[number] for number in sorted(chosen)]


def without_leaks(
    training: list[ParallelDocument], held_out: list[ParallelDocument], languages: tuple[str, str]
) -> list[ParallelDocument]:
    """Drop each training document that is mostly a held-out one, or that holds most of one.

    Held-out sentences without a document are dropped wherever they stand, and the rest of that document is kept.
    """
    for language in languages:
        index = TextIndex((document for document in held_out if len(document) > 1), language)
        sizes = [sum(map(len, keys)) for keys in index.keys]
        lone = {match_key(document.sides[language][0]) for document in held_out if len(document) == 1}
        kept = []
        for document in training:
            keys = [*map(match_key, document.sides[language])]
            shortest = _TELLING_SENTENCE if len(keys) > 1 else 0
            rows = [row for row, key in enumerate(keys) if key not in lone or len(key) < shortest]
            if rows and not _leaks(keys, index, sizes):
                kept.append(document.select(rows))
        training = kept
    return training


def _leaks(keys: list[str], index: TextIndex, sizes: list[int]) -> bool:
    size = sum(map(len, keys))
    return any(
        keys == index.keys[number]
        or (shared == size and len(keys) == 1)
        or (shared >= _TELLING_CHARACTERS and shared * 2 > min(size, sizes[number]))
        for number, shared in index.shared_characters(keys).items()
    )
