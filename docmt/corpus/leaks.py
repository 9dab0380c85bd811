"""Finding dev and test text in the training corpus, in any of its languages."""

import re
from collections.abc import Set
from dataclasses import replace

import numpy as np

from docmt.corpus.candidates import Documents, documents_with
from docmt.corpus.matching import TELLING_SEGMENT, matching_documents
from docmt.corpus.repeats import stock_rows
from docmt.corpus.segments import Mask, Segments
from docmt.corpus.store import Corpus, run_keys

# Less text in common than this, about two sentences, is chance unless it is the whole document.
_TELLING_DOCUMENT = 100
# The same for a sentence that stands within a longer one.
_TELLING_PART = 40
# An address, a UUID or a digest, which unrelated corpora do not share as they do `talk-12345` or a date.
_UNIQUE_ID = re.compile(r"://|\.[a-z]{2,}/|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}|(?=\d*[a-f])[0-9a-f]{24}", re.IGNORECASE)


def leaked_rows(training: Corpus, held_out: Corpus) -> Mask:
    """All rows of the documents that match a held-out one, and the rows that match a held-out lone sentence."""
    ours, theirs = (run_keys(corpus.pair_keys(), corpus.bounds) for corpus in (training, held_out))
    documents = np.isin(ours, theirs) & training.is_main
    unique_ids = set(filter(_UNIQUE_ID.search, held_out.ids.values()))
    documents[[number for number, name in training.ids.items() if name in unique_ids]] = True
    rows = np.zeros(len(training), bool)
    for language in training.sides:
        rows |= _leaked_in(language, training, held_out)
    return rows | training.spread(documents)


def _leaked_in(language: str, training: Corpus, held_out: Corpus) -> Mask:
    side = training.sides[language]
    keys, sizes = side.facts["key"], side.facts["size"]
    equal = side.present & np.isin(keys, held_out.sides[language].facts["key"])
    stock = stock_rows(training, keys, equal)
    ours, theirs = (documents_with(corpus, language, corpus.sides[language].present) for corpus in (training, held_out))
    similar = _matched(ours, theirs, _TELLING_DOCUMENT)
    # One that is similar only by a footer or by stock phrases is another document, and loses just the shared sentences.
    documents = _matched(replace(ours, chosen=similar), theirs, TELLING_SEGMENT, set(keys[stock].tolist()))
    equal &= sizes >= TELLING_SEGMENT
    one_by_one = training.spread((training.lengths == 1) | (similar & ~documents))
    leaked = _leaked_sentences(side, held_out, language, equal, one_by_one)
    # A document may also be made of many held-out ones, or of a test set that has no marks.
    shared, own = training.totals(sizes * ((equal | leaked) & ~stock)), training.totals(sizes * ~stock)
    return leaked | training.spread(documents | ((shared >= _TELLING_DOCUMENT) & (2 * shared > own)))


def _leaked_sentences(ours: Segments, held_out: Corpus, language: str, equal: Mask, our_lone: Mask) -> Mask:
    """Rows that match where either has no document around it. Those in `equal` equal some held-out row."""
    theirs, their_lone = held_out.sides[language], held_out.spread(held_out.lengths == 1)
    leaked = equal & (our_lone | np.isin(ours.facts["key"], theirs.facts["key"][their_lone]))
    rest = ~leaked & (ours.facts["size"] >= _TELLING_PART)
    # The same text with other breaks: part of a held-out row, or several of them.
    for our_rows, others in (
        (our_lone, _rows(theirs, theirs.present)),
        (our_lone, documents_with(held_out, language, theirs.present)),
        (~our_lone, _rows(theirs, theirs.present & their_lone)),
    ):
        leaked |= _matched(_rows(ours, our_rows & rest), others, _TELLING_PART)
    return leaked


def _rows(text: Segments, chosen: Mask) -> Documents:
    return Documents(text, np.arange(len(chosen) + 1), chosen)


def _matched(ours: Documents, theirs: Documents, least: int, ignored: Set[int] = frozenset()) -> Mask:
    matched = np.zeros_like(ours.chosen)
    matched[[our for our, _ in matching_documents(ours, theirs, least, ignored)]] = True
    return matched
