"""Documents: runs of segments that share context."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Document:
    """A document in one language. `id` is None where its file gives none."""

    id: str | None
    segments: list[str]
    # For messages: the lines of its file where it starts, and where each segment does.
    line: int
    segment_lines: Sequence[int]

    def __post_init__(self) -> None:
        self.id = self.id and clean_segment(self.id)


@dataclass
class ParallelDocument:
    """A document in several languages, segment by segment. A missing translation is an empty string."""

    id: str | None
    sides: dict[str, list[str]]

    def __len__(self) -> int:
        return len(next(iter(self.sides.values())))

    def select(self, rows: list[int]) -> "ParallelDocument":
        """With only these rows, which must be in order."""
        if len(rows) == len(self):
            return self
        sides = {language: [segments[row] for row in rows] for language, segments in self.sides.items()}
        return ParallelDocument(self.id, sides)


def clean_segment(segment: str) -> str:
    """Without outer spaces, and with accents encoded in one way, whichever system saved the file."""
    return unicodedata.normalize("NFC", segment.strip())
