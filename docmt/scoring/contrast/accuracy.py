"""Accuracy on a suite, and the controls that show how much of it is owed to the right context."""

import random
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from docmt.scoring.contrast.items import Item

# Earlier sentences, each with its translation.
Earlier = tuple[tuple[str, str], ...]
# Those, a sentence, and a translation of that.
Case = tuple[Earlier, str, str]
# Gives the log-probability of each case's translation.
Scorer = Callable[[list[Case]], list[float]]

# ContraPro pools the distances beyond this one.
_FARTHEST = 3
_SEED = 1


def contrast(items: list[Item], scorer: Scorer, controls: bool) -> dict[str, Any]:
    """Percentages, as `--json` prints them: over all items, by category and by distance."""
    own = [_context(item) for item in items]
    conditions = {"accuracy": own}
    if controls and len(set(own)) > 1:
        conditions["shuffled_context"] = _shuffled(own)
    if controls:
        conditions["no_context"] = [()] * len(items)
    cases: list[Case] = [
        (context, item.source[-1], translation)
        for contexts in conditions.values()
        for item, context in zip(items, contexts, strict=True)
        for translation in (item.correct, *item.wrong)
    ]
    scores = iter(scorer(cases))
    # A tie is a miss.
    hits = {name: [next(scores) > max(islice(scores, len(item.wrong))) for item in items] for name in conditions}

    def tally(rows: Sequence[int]) -> dict[str, float]:
        return {name: 100 * sum(hits[name][row] for row in rows) / len(rows) for name in hits} | {"items": len(rows)}

    def tally_by(labels: list[str | None]) -> dict[str, dict[str, float]]:
        groups: dict[str, list[int]] = {}
        for row, label in enumerate(labels):
            if label is not None:
                groups.setdefault(label, []).append(row)
        return {label: tally(groups[label]) for label in sorted(groups)}

    by_category, by_distance = tally_by([item.category for item in items]), tally_by([*map(_distance, items)])
    return {**tally(range(len(items))), "categories": by_category, "distances": by_distance}


def _context(item: Item) -> Earlier:
    """Blank lines pad the context of a sentence at the start of its document."""
    return tuple(pair for pair in zip(item.source[:-1], item.context, strict=True) if any(map(str.strip, pair)))


def _shuffled(contexts: list[Earlier]) -> list[Earlier]:
    """Items that share a context get the same other one, and none keeps its own."""
    distinct = list(dict.fromkeys(contexts))
    random.Random(_SEED).shuffle(distinct)
    other = dict(zip(distinct, [*distinct[1:], distinct[0]], strict=True))
    return [other[context] for context in contexts]


def _distance(item: Item) -> str | None:
    if item.distance is None:
        return None
    return str(item.distance) if item.distance <= _FARTHEST else f">{_FARTHEST}"
