"""Which rows of the training corpus stay, and why the others went."""

from collections import Counter

from docmt.corpus.segments import Mask
from docmt.corpus.store import Corpus


class Selection:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.kept: Mask = corpus.spread(corpus.is_main)
        # Each row counts once, for the first reason that applies.
        self.dropped: Counter[str] = Counter()

    def drop(self, reason: str, rows: Mask) -> None:
        self.dropped[reason] += int((self.kept & rows).sum())
        self.kept &= ~rows
