"""Telling the user what became of a call's sentences, and which translations stayed doubtful."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import BinaryIO

from pydantic import BaseModel

from docmt.progress import counted, duration, log
from docmt.translation.contexts import Sentence

_MOST_DOUBTS_SHOWN = 20
_QUOTED_CHARACTERS = 50


class Doubt(BaseModel):
    """A line of the report."""

    file: str
    line: int
    problem: str
    source: str
    translation: str


class Findings:
    def __init__(self, report: BinaryIO | None = None) -> None:
        self.report, self.started = report, time.monotonic()
        self.doubts = 0
        self._sentences: Counter[str] = Counter()

    def add_segments(
        self,
        file: str,
        lines: Iterable[int],
        sources: Iterable[str],
        outputs: Iterable[str],
        readings: Sequence[list[Sentence]],
    ) -> list[Doubt]:
        """Takes note of translated segments, and returns their doubts."""
        for sentence in chain.from_iterable(readings):
            self._sentences["all"] += 1
            self._sentences["in context"] += sentence.in_context
            self._sentences["fell back"] += sentence.fell_back
            self._sentences["retried"] += sentence.retried_alone
        file = os.fsencode(file).decode(errors="replace")  # A name may hold bytes that JSON cannot.
        doubts = [
            Doubt(file=file, line=line, problem=sentence.doubt, source=source, translation=output)
            for line, source, output, reading in zip(lines, sources, outputs, readings, strict=True)
            for sentence in reading
            if sentence.doubt
        ]
        self.add_doubts(doubts)
        return doubts

    def add_doubts(self, doubts: Iterable[Doubt]) -> None:
        for doubt in doubts:
            self.doubts += 1
            if self.report:
                self.report.write(doubt.model_dump_json().encode() + b"\n")
            if self.doubts <= _MOST_DOUBTS_SHOWN:
                quoted = doubt.source.strip()
                quoted = quoted[:_QUOTED_CHARACTERS].rstrip() + "…" * (len(quoted) > _QUOTED_CHARACTERS)
                log.warning('%s:%d: the translation of "%s" %s.', doubt.file, doubt.line, quoted, doubt.problem)

    def summarise(self) -> None:
        total, in_context, fell_back, retried = (
            self._sentences[key] for key in ("all", "in context", "fell back", "retried")
        )
        if total:
            note = f"; {retried:,} needed a retry" if retried else ""
            log.info(
                "Translated %s in %s%s.", counted(total, "sentence"), duration(time.monotonic() - self.started), note
            )
        if in_context:
            share = f"{fell_back:,} of {in_context:,} sentences ({fell_back / in_context:.1%})"
            log.info("%s fell back to a translation without context.", share)
        if self.doubts > _MOST_DOUBTS_SHOWN:
            remedy = "" if self.report else " --report FILE lists them all."
            log.warning("%s more translations are doubtful.%s", f"{self.doubts - _MOST_DOUBTS_SHOWN:,}", remedy)
