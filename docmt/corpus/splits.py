"""Keeping training text apart from dev and test."""

import random

from docmt.corpus.matching import TextIndex, match_key
from docmt.document import ParallelDocument
from docmt.errors import UserError

_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_SEGMENTS = 2_000
# Less text in common than this, about two sentences, is chance unless it is the whole document.
_TELLING_CHARACTERS = 100


def hold_out(documents: list[ParallelDocument], seed: int) -> tuple[list[ParallelDocument], list[ParallelDocument]]:
    """The documents that stay in training, and whole documents for dev."""
    if len(documents) < 2:
        raise UserError("The training data is a single document, so none can be held out. Add a dev set with --dev.")
    wanted = min(sum(map(len, documents)) * _HELD_OUT_SHARE, _MOST_HELD_OUT_SEGMENTS)
    order = random.Random(seed).sample(range(len(documents)), len(documents))
    chosen, segments = set(), 0
    for number in order[:-1]:
        if segments < wanted:
            chosen.add(number)
            segments += len(documents[number])
    training = [document for number, document in enumerate(documents) if number not in chosen]
    return training, [documents[number] for number in sorted(chosen)]


def without_leaks(
    training: list[ParallelDocument], held_out: list[ParallelDocument], languages: tuple[str, str]
) -> list[ParallelDocument]:
    """Drop each training document that is mostly a held-out one, or that holds most of one."""
    for language in languages:
        index = TextIndex(held_out, language)
        sizes = [sum(map(len, keys)) for keys in index.keys]
        training = [document for document in training if not _leaks(document.sides[language], index, sizes)]
    return training


def _leaks(segments: list[str], index: TextIndex, sizes: list[int]) -> bool:
    keys = [*map(match_key, segments)]
    size = sum(map(len, keys))
    return any(
        keys == index.keys[number]
        or (shared == size and len(keys) == 1)
        or (shared >= _TELLING_CHARACTERS and shared * 2 > min(size, sizes[number]))
        for number, shared in index.shared_characters(keys).items()
    )
