"""Cutting a segment that is too long for the model into pieces that fit."""

import re
from collections.abc import Callable

# Where to cut, best first: after a sentence, after a clause, between words.
_BOUNDARIES = [
    re.compile(r"""[.!?…؟।]["'”»)]*\s+|[。！？]"""),
    re.compile(r"[,;:،–—]\s+|[，；：、]"),
    re.compile(r"\s+"),
]


def cut_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Pieces that each fit and that join to `text` again."""
    return (
        [text] if len(text) < 2 or fits(text) else [piece for half in halve(text) for piece in cut_to_fit(half, fits)]
    )


def halve(text: str) -> tuple[str, str]:
    """Cut at the best boundary near the middle. The edges are left out, which bounds the recursion's depth."""
    middle, margin = len(text) // 2, max(len(text) // 8, 1)
    for boundary in _BOUNDARIES:
        if cuts := [match.end() for match in boundary.finditer(text, margin, len(text) - margin)]:
            middle = min(cuts, key=lambda cut: abs(cut - len(text) // 2))
            break
    return text[:middle], text[middle:]
