"""Finding dev and test text in the training corpus, in any of its languages."""

import re

import numpy as np

from docmt.corpus.candidates import Documents, documents_with
from docmt.corpus.matching import TELLING_SEGMENT, matching_documents
from docmt.corpus.store import Corpus, Mask, Segments, run_keys

# Less text in common than this, about two sentences, is chance unless it is the whole document.
_TELLING_DOCUMENT = 100
# The same for a sentence that stands within a longer one.
_TELLING_PART = 40


def leaked_rows(training: Corpus, held_out: Corpus) -> Mask:
    """All rows of the documents that match a held-out one, and the rows that match a held-out lone sentence."""
    ours, theirs = (run_keys(corpus.pair_keys(), corpus.bounds) for corpus in (training, held_out))
    documents = np.isin(ours, theirs) & training.is_main
    unique_ids = set(filter(_is_unique, held_out.ids.values()))
    documents[[number for number, name in training.ids.items() if name in unique_ids]] = True
    rows = np.zeros(len(training), bool)
    for language, side in training.sides.items():
        whole = [documents_with(corpus, language, corpus.sides[language].present) for corpus in (training, held_out)]
        documents |= _matched(whole[0], whole[1], _TELLING_DOCUMENT)
        sizes = side.facts["size"]
        equal = (sizes >= TELLING_SEGMENT) & np.isin(side.facts["key"], held_out.sides[language].facts["key"])
        leaked = _leaked_sentences(training, held_out, language, equal)
        rows |= leaked
        # A document may also be made of many held-out ones, or of a test set that has no marks.
        shared = training.totals(sizes * (equal | leaked))
        documents |= (shared >= _TELLING_DOCUMENT) & (2 * shared > training.totals(sizes))
    return rows | training.spread(documents)


def _leaked_sentences(training: Corpus, held_out: Corpus, language: str, equal: Mask) -> Mask:
    """Rows that match where either has no document around it. Those in `equal` equal some held-out row."""
    ours, theirs = training.sides[language], held_out.sides[language]
    our_lone, their_lone = (corpus.spread(corpus.lengths == 1) for corpus in (training, held_out))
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


def _matched(ours: Documents, theirs: Documents, least: int) -> Mask:
    matched = np.zeros_like(ours.chosen)
    matched[[our for our, _ in matching_documents(ours, theirs, least)]] = True
    return matched


def _is_unique(name: str) -> bool:
    """A URL, a UUID or a long dated path, which unrelated corpora do not share as they do `12` or `talk-3`."""
    return "://" in name or (len(name) >= 16 and len(re.findall("[1-9]", name)) >= 5)
