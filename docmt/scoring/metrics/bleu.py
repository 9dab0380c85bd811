"""BLEU as sacreBLEU computes it. Statistics: the reference's length, then matches and totals for each order."""

import numpy as np
import sacrebleu

from docmt.scoring.metrics.base import Counts, Floats, Units, ratio
from docmt.scoring.metrics.ngrams import match_ngrams, number_words

_ORDERS = 4


def count(units: Units) -> Counts:
    settings = f"case:mixed|eff:no|tok:{units.tokenizer.signature}|smooth:exp|version:{sacrebleu.__version__}"
    return Counts(np.concatenate([*map(_statistics, units.blocks())], axis=1), settings)


def formula(statistics: Floats) -> Floats:
    reference_length, (matched, totals) = statistics[..., 0], np.split(statistics[..., 1:], 2, axis=-1)
    precisions = ratio(smoothed(matched), totals)
    brevity = np.exp(np.minimum(1 - ratio(reference_length, totals[..., 0]), 0))
    return 100 * matched.any(-1) * brevity * precisions.prod(-1) ** (1 / _ORDERS)


def smoothed(matched: Floats, scale: float = 1.0) -> Floats:
    """The k-th order without a match gets `scale` / 2^k of one."""
    return np.where(matched > 0, matched, scale * 0.5 ** np.cumsum(matched == 0, axis=-1))


def _statistics(units: Units) -> Floats:
    texts = number_words(map(units.tokenizer.words, text) for text in (*units.references, *units.systems))
    references, systems = texts[: len(units.references)], texts[len(units.references) :]
    matched, _ = match_ngrams(references, systems, _ORDERS)
    totals = np.stack([system.ngram_counts(_ORDERS) for system in systems])  # [S, U, N]
    # Each unit takes the nearest reference length, and of two as near the shorter.
    lengths = np.sort(np.column_stack([reference.lengths for reference in references]))  # [U, references]
    nearest = np.take_along_axis(lengths[None], np.abs(lengths - totals[..., :1]).argmin(-1, keepdims=True), -1)
    return np.concatenate([nearest, matched, totals], axis=-1)
