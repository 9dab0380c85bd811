"""Giving the main pair's segments their auxiliary translations, through a language that both pairs share."""

import re
from collections.abc import Iterator

import numpy as np

from docmt.corpus.alignment import align
from docmt.corpus.candidates import documents_with
from docmt.corpus.keys import match_keys
from docmt.corpus.matching import TELLING_SEGMENT, matching_documents
from docmt.corpus.segments import Mask
from docmt.corpus.store import Corpus
from docmt.languages import word_space

# A speaker's name before a line of a transcript, which one release has and another leaves out.
_SPEAKER = re.compile(r"[\w'’·-]{1,20}(?: [\w'’-]{1,20}){0,2}\s?(?::\s+|：\s*)(?=\S)")


def add_auxiliaries(corpus: Corpus, usable: Mask) -> None:
    """Fill in what the main pair lacks, from the `usable` rows of the other pairs."""
    is_main = corpus.spread(corpus.is_main)
    for auxiliary in corpus.languages.auxiliaries:
        for shared in corpus.languages.pair:
            pivot, translations = corpus.sides[shared], corpus.sides[auxiliary]
            wanting = is_main & pivot.present & ~translations.present
            offered = ~is_main & usable & pivot.present & translations.present
            if wanting.any() and offered.any():
                links = _Links(corpus, shared, auxiliary, wanting, offered)
                links.link_documents()
                links.link_sentences()
                corpus.fill(auxiliary, links.stops > 0, links.texts())


class _Links:
    """For each row of the main pair, the run of another pair's rows that translates it."""

    def __init__(self, corpus: Corpus, shared: str, auxiliary: str, wanting: Mask, offered: Mask) -> None:
        self.corpus, self.shared, self.wanting, self.offered = corpus, shared, wanting, offered
        self.pivot, self.translations, self.space = corpus.sides[shared], corpus.sides[auxiliary], word_space(auxiliary)
        self.starts, self.stops = np.zeros((2, len(corpus)), np.int32)
        self.without_speakers = np.zeros(len(corpus), bool)

    def link_documents(self) -> None:
        corpus = self.corpus
        ours, theirs = (documents_with(corpus, self.shared, rows) for rows in (self.wanting, self.offered))
        for pair in matching_documents(ours, theirs, TELLING_SEGMENT):
            self._align(*(slice(*corpus.bounds[number : number + 2].tolist()) for number in pair))

    def link_sentences(self) -> None:
        """Equal sentences, where either has no document. Within one, a short sentence depends on its context."""
        alone, keys = self.corpus.spread(self.corpus.lengths == 1), self.pivot.facts["key"]
        telling = self.pivot.facts["size"] >= TELLING_SEGMENT
        for ours, theirs in ((alone, self.offered), (~alone & telling, self.offered & alone)):
            rows, others = np.flatnonzero(ours & self.wanting), np.flatnonzero(theirs)
            if len(rows) and len(others):
                known, firsts = np.unique(keys[others], return_index=True)
                places = np.searchsorted(known, keys[rows]).clip(max=len(known) - 1)
                equal = known[places] == keys[rows]
                self.starts[rows[equal]] = others[firsts[places[equal]]]
                self.stops[rows[equal]] = self.starts[rows[equal]] + 1

    def texts(self) -> Iterator[str]:
        """Of each linked row."""
        for row in np.flatnonzero(self.stops):
            run = int(self.starts[row]), int(self.stops[row])
            parts = self._without_speakers(*run)[1] if self.without_speakers[row] else self.translations.read(*run)
            yield self.space.join(parts)

    def _align(self, ours: slice, theirs: slice) -> None:
        wanting, offered = self.wanting[ours], self.offered[theirs].tolist()
        for without_speakers in (False, True):
            if not wanting.any():
                return
            edges = theirs.start, theirs.stop
            text = self._without_speakers(*edges)[0] if without_speakers else self.pivot.read(*edges)
            for row, run in align(match_keys(self.pivot.read(ours.start, ours.stop)), match_keys(text)):
                if wanting[row] and all(offered[run.start : run.stop]):
                    linked = ours.start + row
                    self.starts[linked], self.stops[linked] = theirs.start + run.start, theirs.start + run.stop
                    self.wanting[linked], self.without_speakers[linked] = False, without_speakers

    def _without_speakers(self, start: int, stop: int) -> tuple[list[str], list[str]]:
        """The shared text and its translation, less the speakers' names that both have."""
        shared, translations = self.pivot.read(start, stop), self.translations.read(start, stop)
        for row, texts in enumerate(zip(shared, translations, strict=True)):
            if (name := _SPEAKER.match(texts[0])) and (translated := _SPEAKER.match(texts[1])):
                shared[row], translations[row] = texts[0][name.end() :], texts[1][translated.end() :]
        return shared, translations
