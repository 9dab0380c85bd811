"""From the user's files to the splits, with dev and test kept out of training."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from docmt.corpus.filters import EMPTY, Filters
from docmt.corpus.gathering import Languages, SplitFiles, gather
from docmt.corpus.leaks import leaked_rows
from docmt.corpus.repeats import duplicate_rows
from docmt.corpus.selection import Selection
from docmt.corpus.store import Corpus, Passage
from docmt.corpus.triplets import add_auxiliaries
from docmt.errors import UserError

_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT_SEGMENTS = 2_000
_LEAK = "in dev or test"


@dataclass(frozen=True)
class Splits:
    train: Selection
    dev: Corpus
    tests: dict[str, Corpus]


def make_splits(
    files: dict[str, SplitFiles], languages: Languages, filters: Filters, seed: int, folder: Path
) -> Splits:
    """Every key of `files` but train and dev names a test set. `folder` is for the text meanwhile."""
    held_out = {name: gather(name, given, languages, folder) for name, given in files.items() if given.patterns}
    corpus = held_out.pop("train")
    train = Selection(corpus)
    others = ~train.kept
    usable = others.copy()
    for split in held_out.values():
        add_auxiliaries(split, np.ones(len(split), bool))
        if others.any():
            usable &= ~leaked_rows(corpus, split)
    add_auxiliaries(corpus, usable)

    train.drop(EMPTY, ~corpus.complete)
    for split in held_out.values():
        train.drop(_LEAK, leaked_rows(corpus, split))
    train.dropped[f"auxiliary pair {_LEAK}"] = int((others & ~usable).sum())
    if not filters.keep_duplicates:
        train.drop("duplicate", duplicate_rows(corpus, train.kept))
    if "dev" not in held_out and train.kept.any():
        held_out["dev"] = _hold_out(train, seed)
        train.drop(_LEAK, leaked_rows(corpus, held_out["dev"]))
    if not train.kept.any():
        raise UserError("Every training document is also in dev or test. Give --train other documents.")
    return Splits(train, held_out.pop("dev"), held_out)


def _hold_out(train: Selection, seed: int) -> Corpus:
    """Move whole documents from training to dev."""
    corpus = train.corpus
    sizes = corpus.totals(train.kept)
    wanted = min(sizes.sum() * _HELD_OUT_SHARE, _MOST_HELD_OUT_SEGMENTS)
    order = np.random.default_rng(abs(seed)).permutation(np.flatnonzero(sizes))
    # Overlong documents come last and shortest first, so that dev does not take much of the training text.
    order = order[np.argsort(np.maximum(sizes[order], 2 * wanted), kind="stable")][:-1]
    if not len(order):
        raise UserError("The training data is a single document, so none can be held out. Add a dev set with --dev.")
    passages = []
    for number in sorted(order[: np.searchsorted(np.cumsum(sizes[order]), wanted) + 1].tolist()):
        kept = train.kept[slice(*corpus.bounds[number : number + 2])]
        document = corpus.document(number).select(np.flatnonzero(kept).tolist())
        passages.append(Passage(document, "dev", bool(corpus.marked[number])))
        kept[:] = False
    return Corpus(passages, corpus.languages, corpus.folder)
