"""Text that a corpus has more than once: copies of a document or a sentence, and its stock sentences."""

import numpy as np

from docmt.corpus.segments import Mask
from docmt.corpus.store import Corpus, run_keys
from docmt.windows import Integers

_STOCK_DOCUMENTS = 5


def duplicate_rows(corpus: Corpus, kept: Mask) -> Mask:
    """Later copies of a document, and unmarked sentences that a document has too. A document may repeat itself."""
    lone, pairs = corpus.spread(corpus.lengths == 1), corpus.pair_keys()
    exact = _exact_keys(corpus, pairs, kept, lone)
    order = np.flatnonzero(corpus.totals(kept))
    # The copy to keep is the first of those that are marked and have the most translations.
    for merit in (*(corpus.totals(corpus.sides[code].present) for code in corpus.languages.auxiliaries), corpus.marked):
        order = order[np.argsort(-merit[order].astype(np.int32), kind="stable")]
    _, firsts = np.unique(run_keys(np.where(lone, exact, pairs), corpus.bounds)[order], return_index=True)
    is_copy = np.ones(len(corpus.marked), bool)
    is_copy[order[firsts]] = False
    copies, marked = corpus.spread(is_copy), corpus.spread(corpus.marked)
    copies[~marked] |= np.isin(exact[~marked], exact[marked & kept & ~copies])
    return copies


def stock_rows(corpus: Corpus, keys: Integers, among: Mask) -> Mask:
    """Those of `among` whose key many different documents have, as they have a footer or a greeting."""
    documents = np.flatnonzero((corpus.lengths > 1) & (corpus.totals(among) > 0))
    if len(documents) < _STOCK_DOCUMENTS:
        return np.zeros_like(among)
    _, firsts = np.unique(run_keys(keys, corpus.bounds)[documents], return_index=True)
    holder = np.full(len(corpus.marked), -1, np.int32)
    holder[documents[firsts]] = documents[firsts]
    holder = corpus.spread(holder)
    rows = np.flatnonzero(among & (holder >= 0))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    is_new = np.append(True, (np.diff(keys[rows]) != 0) | (np.diff(holder[rows]) != 0))
    known, holders = np.unique(keys[rows[is_new]], return_counts=True)
    return among & np.isin(keys, known[holders >= _STOCK_DOCUMENTS])


def _exact_keys(corpus: Corpus, pairs: Integers, kept: Mask, lone: Mask) -> Integers:
    """`pairs`, except that case and marks tell a lone sentence from its like: "C++" from "C#", or "1.5" from "15"."""
    ordered = np.sort(pairs[kept])
    recurs = kept & np.isin(pairs, ordered[1:][ordered[1:] == ordered[:-1]])
    rows, exact = np.flatnonzero(recurs & np.isin(pairs, pairs[recurs & lone])), pairs.copy()
    texts = zip(*(corpus.sides[language].stream(rows) for language in corpus.languages.pair), strict=True)
    exact[rows] = np.fromiter((hash((*source.split(), None, *target.split())) for source, target in texts), np.int64)
    return exact
