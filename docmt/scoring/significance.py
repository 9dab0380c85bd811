"""Resampling documents, alike for every system, and scoring each sample from its summed statistics.

A system may have several runs, as a study's variant has seeds. Its score is their mean.
Shapes: R runs, D documents, K statistics, B draws.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from docmt.scoring.metrics.base import Floats, Formula

DRAWS = {"bootstrap": 1_000, "randomisation": 10_000}
SEED = 12345
# With fewer documents the bootstrap is too sure of itself: it calls any difference in one document certain.
FEWEST_FOR_BOOTSTRAP = 10
# The 97.5% points: of the normal distribution, and of Student's t for so many documents.
_NORMAL_Z = 1.960
_STUDENT_T = {2: 12.706, 3: 4.303, 4: 3.182, 5: 2.776, 6: 2.571, 7: 2.447, 8: 2.365, 9: 2.306}
# The most weights that are drawn at once.
_BATCH_WEIGHTS = 2**21
# Sums in another order differ by less than this, and a tie has to count.
_TOLERANCE = 1e-9


def bootstrap_scores(systems: Sequence[Floats], formula: Formula) -> Floats:
    """Each system's score on each draw of documents and runs: [R, D, K] for each system to [systems, B]."""
    documents, draw = systems[0].shape[1], np.random.default_rng(SEED)
    batches = []
    for size in _batch_sizes(DRAWS["bootstrap"], documents):
        drawn = draw.integers(documents, size=(size, documents)) + documents * np.arange(size)[:, None]
        weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(size, documents).astype(float)
        batches.append([formula(weights @ runs) for runs in systems])
    return np.stack([_mean_of_drawn_runs(np.hstack(scores)) for scores in zip(*batches, strict=True)])


def bootstrap_p(differences: Floats, observed: float) -> float:
    sizes = np.abs(differences[~np.isnan(differences)])
    return _p(sizes - sizes.mean(), observed)


def randomisation_p(first: Floats, second: Floats, formula: Formula, observed: float) -> float:
    """Swaps each document's outputs between two systems [R, D, K] with probability 1/2."""
    documents, draw = first.shape[1], np.random.default_rng(SEED)
    gap, first_total, second_total = second - first, first.sum(1, keepdims=True), second.sum(1, keepdims=True)
    batches = []
    for size in _batch_sizes(DRAWS["randomisation"], documents):
        moved = draw.integers(2, size=(size, documents)).astype(float) @ gap  # [R, B, K]
        batches.append((formula(second_total - moved) - formula(first_total + moved)).mean(0))
    sizes = np.abs(np.concatenate(batches))
    return _p(sizes[~np.isnan(sizes)], observed)


def interval(samples: Floats, observed: float, documents: int) -> tuple[float, float]:
    """The central 95%. Few documents show too little of their spread, so it is widened as Student's t is."""
    edges = np.nanpercentile(samples, [2.5, 97.5])
    if documents < FEWEST_FOR_BOOTSTRAP:
        widening = _STUDENT_T[documents] / _NORMAL_Z * np.sqrt(documents / (documents - 1))
        edges = observed + widening * (edges - observed)
    return float(edges[0]), float(edges[1])


def _p(sizes: Floats, observed: float) -> float:
    return float((np.sum(sizes >= abs(observed) - _TOLERANCE) + 1) / (len(sizes) + 1))


def _mean_of_drawn_runs(scores: Floats) -> Floats:
    """[R, B] to [B]. Systems with equally many runs draw the same ones, since a seed pairs them."""
    drawn = np.random.default_rng(SEED + 1).integers(len(scores), size=scores.shape)
    return np.take_along_axis(scores, drawn, axis=0).mean(0)


def _batch_sizes(draws: int, documents: int) -> Iterator[int]:
    most = max(_BATCH_WEIGHTS // documents, 1)
    return (min(most, draws - done) for done in range(0, draws, most))
