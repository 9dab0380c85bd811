"""Proposing, from hashes alone, which documents of two corpora may be the same."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np

from docmt.corpus.segments import Mask, Segments
from docmt.corpus.spool import in_blocks
from docmt.corpus.store import Corpus, run_keys
from docmt.windows import Integers, offsets_of, ranges

# A hash that more documents than this have says nothing about which one it is from.
_MOST_HOLDERS = 20
_ROWS_PER_VOTE = 10
_ROWS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Documents:
    """The `chosen` among the runs of rows that `bounds` divides a language's text into."""

    text: Segments
    bounds: Integers
    chosen: Mask
    ids: Mapping[int, str] = field(default_factory=dict)


def documents_with(corpus: Corpus, language: str, rows: Mask) -> Documents:
    """Those that have several rows, and any of `rows` among them."""
    chosen = (corpus.lengths > 1) & (corpus.totals(rows) > 0)
    return Documents(corpus.sides[language], corpus.bounds, chosen, corpus.ids)


def candidate_pairs(ours: Documents, theirs: Documents) -> Iterator[tuple[int, int]]:
    """Each hash that two documents share is a vote. They need one for every few rows of the shorter."""
    if not (ours.chosen.any() and theirs.chosen.any()):
        return
    # Each distinct hash, with the documents that hold it: `holders[firsts[n] : firsts[n] + counts[n]]`.
    listing = [
        np.unique(hashes.astype(np.uint64) << 32 | numbers.astype(np.uint64)) for hashes, numbers, _ in _hashes(theirs)
    ]
    entries = np.sort(np.concatenate(listing))
    del listing
    holders = entries.astype(np.uint32)
    known, firsts, counts = np.unique((entries >> 32).astype(np.uint32), return_index=True, return_counts=True)
    our_rows, their_rows = np.diff(ours.bounds), np.diff(theirs.bounds)
    for hashes, numbers, weights in _hashes(ours):
        places = np.searchsorted(known, hashes).clip(max=len(known) - 1)
        hits = np.where((known[places] == hashes) & (counts[places] <= _MOST_HOLDERS), counts[places], 0)
        holder_of_hit = holders[ranges(firsts[places], hits)]
        pairs, pair_of_hit = np.unique(np.repeat(numbers, hits) << 32 | holder_of_hit, return_inverse=True)
        votes = np.bincount(pair_of_hit, np.repeat(weights, hits))
        our, their = np.divmod(pairs, 2**32)
        order = np.lexsort((-votes, our))
        order = order[(votes * _ROWS_PER_VOTE >= np.minimum(our_rows[our], their_rows[their]))[order]]
        yield from zip(our[order].tolist(), their[order].tolist(), strict=True)


def _hashes(documents: Documents) -> Iterator[tuple[np.ndarray, Integers, Integers]]:
    """For block after block of documents: 32-bit hashes, the document of each, and its weight as a vote."""
    chosen = np.flatnonzero(documents.chosen)
    lengths = np.diff(documents.bounds)
    for block in in_blocks(chosen, max(_ROWS_AT_ONCE * len(chosen) // int(lengths[chosen].sum()), 1)):
        facts = documents.text.facts[ranges(documents.bounds[block], lengths[block])]
        of_row = np.repeat(block, lengths[block])
        named = np.array([number for number in block.tolist() if number in documents.ids], np.int64)
        kinds = [(facts[name], of_row) for name in ("key", "opening", "ending")]
        kinds.append((run_keys(facts["key"], offsets_of(lengths[block])), block))
        kinds.append((np.array([crc32(documents.ids[number].encode()) for number in named.tolist()]), named))
        numbers = np.concatenate([numbers for _, numbers in kinds])
        # The same text throughout, or the same id, is enough for a comparison.
        weights = np.where(np.arange(len(numbers)) < 3 * len(of_row), 1, lengths[numbers])
        yield np.concatenate([hashes.astype(np.uint32) for hashes, _ in kinds]), numbers, weights
