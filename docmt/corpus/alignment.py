"""Aligning two versions of one text in one language, by their segments' match keys.

A link gives one of our segments a run of theirs that says all of it and nothing more. In doubt there is none.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

# Two transcripts of a sentence differ in at most this share of their bytes, and by no more in one place.
_MOST_EDITED, _LONGEST_EDIT = 0.1, 8
# How many of their segments after the last link are tried as the start of the next.
_REACH = 30
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))

# Equal values show where both versions start a segment. Each is tried on what those before it left too long.
Anchor = Callable[[bytes], bytes]
_ANCHORS: tuple[Anchor, ...] = (lambda key: key, lambda key: key[:16])


def align(ours: list[bytes], theirs: list[bytes]) -> Iterator[tuple[int, range]]:
    """Our segments that have a counterpart, each with its run of theirs. Both rise."""
    offsets = [0, *accumulate(map(len, theirs))]
    for rows, others in _stretches(ours, theirs, range(len(ours)), range(len(theirs)), _ANCHORS):
        free = others.start
        for row in rows:
            if run := _counterpart(ours[row], theirs, offsets, range(free, others.stop)):
                yield row, run
                free = run.stop


def _stretches(
    ours: list[bytes], theirs: list[bytes], rows: range, others: range, anchors: Sequence[Anchor]
) -> Iterator[tuple[range, range]]:
    """Cut both versions at the same places, into pieces short enough to search."""
    values = ([hash(anchors[0](keys[row])) for row in span] for keys, span in ((ours, rows), (theirs, others)))
    # The hint confines the work to a band, which widens until it holds the differences.
    blocks = Levenshtein.opcodes(*values, score_hint=64).as_matching_blocks()
    starts = [(rows[block.a + step], others[block.b + step]) for block in blocks for step in range(block.size)]
    cuts = [(rows.start, others.start), *starts, (rows.stop, others.stop)]
    for (row, other), (next_row, next_other) in pairwise(cuts):
        stretch = range(row, next_row), range(other, next_other)
        if anchors[1:] and next_other - other > _REACH:
            yield from _stretches(ours, theirs, *stretch, anchors[1:])
        else:
            yield stretch


def _counterpart(key: bytes, theirs: list[bytes], offsets: list[int], free: range) -> range | None:
    """The closest run of the `free` segments, if it is close enough. Of equals, the first."""
    best, allowed = None, int(len(key) * _MOST_EDITED)
    for start in free[:_REACH] if key else ():
        if theirs[start] == key:
            return range(start, start + 1)
        shortest = bisect_left(offsets, offsets[start] + len(key) - allowed, start + 1, free.stop + 1)
        for stop in range(shortest, free.stop + 1):
            if offsets[stop] - offsets[start] > len(key) + allowed:
                break
            edits = Levenshtein.distance(key, b"".join(theirs[start:stop]), score_cutoff=allowed)
            if edits <= allowed and _says_the_same(key, theirs[start:stop]):
                best, allowed = range(start, stop), edits - 1
                if not edits:
                    return best
    return best


def _says_the_same(key: bytes, run: list[bytes]) -> bool:
    """Whether small differences are spelling, and not other numbers or words that one version lacks."""
    joined = b"".join(run)
    if key.translate(None, _NOT_DIGITS) != joined.translate(None, _NOT_DIGITS):
        return False
    if any(len(part) <= 2 * _LONGEST_EDIT and part not in key for part in run) and len(run) > 1:
        return False
    # What differs at an edge may belong to the neighbouring segment.
    if key[:3] != joined[:3] or key[-3:] != joined[-3:]:
        return False
    edits = (edit for edit in Levenshtein.opcodes(key, joined) if edit.tag != "equal")
    return all(max(edit.src_end - edit.src_start, edit.dest_end - edit.dest_start) <= _LONGEST_EDIT for edit in edits)
