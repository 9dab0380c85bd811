"""`report.json`: what `prepare` kept and dropped."""

from itertools import pairwise

import numpy as np
from pydantic import BaseModel, Field

from docmt.corpus.segments import Mask
from docmt.corpus.store import Corpus
from docmt.stored import Record
from docmt.windows import Integers

REPORT_FILE = "report.json"
_MOST_IDS = 10_000
_LENGTH_STEPS = [0, 8, 16, 32, 64, 128, 256, 512]


class SplitReport(BaseModel):
    documents: int
    sentences: int
    ids: list[str]
    # For each auxiliary language, the segments that have it, and those among them whose text is a model's.
    aux: dict[str, int]
    synthetic: dict[str, int] = {}
    # The sentences from files that mark no documents.
    unmarked: int = 0
    # For each language: its tokens, and its segments by their number of tokens.
    tokens: dict[str, int] = {}
    lengths: dict[str, dict[str, int]] = {}


class Report(Record):
    # `test` pools all test sets.
    splits: dict[str, SplitReport]
    test_sets: dict[str, SplitReport] = Field(default_factory=dict)
    # Training segments, by the reason that they were dropped for.
    dropped: dict[str, int]
    # For each language, how often the training text has each character that the vocabulary lacks.
    lacking: dict[str, dict[str, int]] = Field(default_factory=dict)


def report_split(corpus: Corpus, rows: Mask, lengths: dict[str, Integers]) -> SplitReport:
    documents = np.flatnonzero(corpus.totals(rows))
    return SplitReport(
        documents=len(documents),
        sentences=int(rows.sum()),
        ids=[*map(corpus.name, documents[:_MOST_IDS].tolist())],
        aux={language: int(corpus.sides[language].present[rows].sum()) for language in corpus.languages.auxiliaries},
        unmarked=int((~corpus.marked[documents]).sum()),
        tokens={language: int(tokens.sum()) for language, tokens in lengths.items()},
        lengths={language: histogram(tokens) for language, tokens in lengths.items()},
    )


def histogram(lengths: Integers) -> dict[str, int]:
    names = [*(f"{low + 1}-{high}" for low, high in pairwise(_LENGTH_STEPS)), f"over {_LENGTH_STEPS[-1]}"]
    counts = np.bincount(np.searchsorted(_LENGTH_STEPS, lengths), minlength=len(names) + 1)
    return dict(zip(names, counts[1:].tolist(), strict=True))
