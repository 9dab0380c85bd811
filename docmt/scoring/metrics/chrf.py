"""chrF and chrF++ as sacreBLEU computes them. Statistics: matches, the output's totals and the reference's."""

import string

import numpy as np
import sacrebleu

from docmt.scoring.metrics.base import Counts, Floats, Units, ratio
from docmt.scoring.metrics.ngrams import Symbols, match_ngrams, number_characters, number_words

_CHARACTER_ORDERS = 6
# Recall weighs this many times as much as precision.
_BETA = 2


def count(units: Units, word_orders: int = 0) -> Counts:
    settings = f"case:mixed|eff:yes|nc:{_CHARACTER_ORDERS}|nw:{word_orders}|space:no|version:{sacrebleu.__version__}"
    return Counts(np.concatenate([_statistics(block, word_orders) for block in units.blocks()], axis=1), settings)


def formula(statistics: Floats) -> Floats:
    matched, offered, wanted = np.split(statistics, 3, axis=-1)
    orders = ((offered > 0) & (wanted > 0)).sum(-1)
    precision, recall = (ratio(ratio(matched, totals).sum(-1), orders) for totals in (offered, wanted))
    return 100 * ratio((1 + _BETA**2) * precision * recall, _BETA**2 * precision + recall)


def _statistics(units: Units, word_orders: int) -> Floats:
    texts, references = [*units.references, *units.systems], len(units.references)
    characters = [number_characters(["".join(unit.split()) for unit in text]) for text in texts]
    parts = [_against_each(characters[:references], characters[references:], _CHARACTER_ORDERS)]
    if word_orders:
        words = number_words(map(_words, text) for text in texts)
        parts.append(_against_each(words[:references], words[references:], word_orders))
    candidates = np.concatenate(parts, axis=-1).reshape(*parts[0].shape[:3], -1)  # [references, S, U, K]
    # Each unit is held against the reference that suits it best.
    return np.take_along_axis(candidates, formula(candidates).argmax(0)[None, ..., None], axis=0)[0]


def _against_each(references: list[Symbols], systems: list[Symbols], orders: int) -> Floats:
    """[references, S, U, 3, N]"""
    offered = np.stack([system.ngram_counts(orders) for system in systems])
    found = (match_ngrams([reference], systems, orders) for reference in references)
    # An order that is too long for the reference does not count against the output.
    return np.stack(
        [np.stack(np.broadcast_arrays(matched, offered * (wanted > 0), wanted), axis=-2) for matched, wanted in found]
    )


def _words(unit: str) -> list[str]:
    """chrF++ takes one punctuation mark off each word: the last, or else the first."""
    words = []
    for word in unit.split():
        if word[-1] in string.punctuation:
            words += [word[:-1], word[-1]]
        elif word[0] in string.punctuation:
            words += [word[0], word[1:]]
        else:
            words.append(word)
    return [*filter(None, words)]
