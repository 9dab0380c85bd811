"""BlonDe (Jiang et al., 2022): the F1 of tenses, pronouns, people, discourse markers and n-grams in English.

Statistics: matches, the output's totals and the reference's, each for the four discourse components and then
the four n-gram orders. Features that count weigh the same within a component, so their weights cancel.
"""

from functools import partial
from importlib.util import find_spec

import numpy as np

from docmt.languages import describe
from docmt.scoring.metrics.base import Counts, Floats, Formula, Units, ratio
from docmt.scoring.metrics.bleu import smoothed
from docmt.scoring.metrics.blonde_features import DISCOURSE, PIPELINE, find_features, load_pipeline, reads_as_english
from docmt.scoring.metrics.ngrams import match_ngrams, number_words

_ORDERS = 4
_FLOOR = 1e-5
# spaCy takes about a gigabyte for so many.
_MOST_CHARACTERS = 100_000


def obstacle(units: Units) -> str | None:
    if units.language not in (None, "en"):
        return f"it is defined for English only, and the target is {describe(units.language)}."
    if find_spec("spacy") is None:
        return "it needs spaCy. Install docmt with its extra: `pip install '.[blonde]'`."
    if units.language is None and not reads_as_english(units.references[0]):
        return "it is defined for English only, and the reference does not read as English. If it is, add --tgt en."
    if find_spec(PIPELINE) is None:
        return f"it needs spaCy's English pipeline. Install that with `python -m spacy download {PIPELINE}`."
    return units.too_long(_MOST_CHARACTERS)


def count(units: Units) -> Counts:
    pipeline, texts = load_pipeline(), [*units.references, *units.systems]
    features = find_features(pipeline, {segment: None for text in texts for segment in text})
    parts = []
    for kind, orders in (dict.fromkeys(DISCOURSE, 1) | {"words": _ORDERS}).items():
        numbered = number_words((features[segment][kind] for segment in text) for text in texts)
        references, systems = numbered[: len(units.references)], numbered[len(units.references) :]
        matched, wanted = match_ngrams(references, systems, orders)
        offered = np.stack([system.ngram_counts(orders) for system in systems])
        parts.append(np.stack(np.broadcast_arrays(matched, offered, wanted), axis=-2))  # [S, U, 3, N]
    statistics = np.concatenate(parts, axis=-1).reshape(*parts[0].shape[:2], -1)
    return Counts(statistics, f"case:mixed|tok:{PIPELINE}|version:{pipeline.meta['version']}")


def formula(statistics: Floats, components: slice = slice(None)) -> Floats:
    """Over the given components. NaN where none of them occurs in either text."""
    matched, *totals = np.split(statistics, 3, axis=-1)
    discourse, ngrams = np.split(matched, [len(DISCOURSE)], axis=-1)
    # An n-gram weighs 1 / _ORDERS, and the smoothing divides by the weighted total.
    matched = np.concatenate([discourse, smoothed(ngrams, scale=_ORDERS)], axis=-1)
    is_ngram = np.arange(matched.shape[-1]) >= len(DISCOURSE)
    means = []
    for total in totals:
        logs = np.log(np.maximum(ratio(matched, total), _FLOOR))[..., components]
        counted = ((total > 0) | is_ngram)[..., components]
        means.append(np.exp(ratio((logs * counted).sum(-1), counted.sum(-1), undefined=np.nan)))
    # A side with nothing to count has matched nothing, so it takes the other side's floor.
    precision, recall = (np.where(np.isnan(mean), other, mean) for mean, other in (means, means[::-1]))
    return 200 * precision * recall / (precision + recall)


COMPONENTS: dict[str, Formula] = {"dBlonDe": partial(formula, components=slice(len(DISCOURSE)))} | {
    f"BlonDe {name}": partial(formula, components=slice(index, index + 1)) for index, name in enumerate(DISCOURSE)
}
