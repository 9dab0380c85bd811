"""The translation edit rate as Tercom and sacreBLEU compute it. Statistics: edits and the references' mean length.

Tercom repeatedly moves the phrase that saves most edits, and judges a move by an edit distance near the diagonal.
The true distance is a lower bound on that and far cheaper, so it rules out nearly every move first.
A sentence is a string here, with a character for each word.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import count as count_up

import numpy as np
import sacrebleu
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics.lib_ter import BeamEditDistance, trace_to_alignment

from docmt.progress import track
from docmt.scoring.metrics.base import Counts, Floats, Units, ratio

# Tercom's limits.
_LONGEST_PHRASE, _FARTHEST_MOVE, _MOST_MOVES_TRIED = 10, 50, 1000
# The edit distance keeps a table of all pairs of words.
_MOST_WORDS, _WORD_CHARACTERS = 4_000, 5
_SWAP_SIDES = str.maketrans("id", "di")


def obstacle(units: Units) -> str | None:
    return units.too_long(_MOST_WORDS if units.tokenizer.unspaced else _MOST_WORDS * _WORD_CHARACTERS)


def count(units: Units) -> Counts:
    tokenizer = units.tokenizer

    @cache  # Systems often agree on a segment.
    def edits_and_length(*texts: str) -> tuple[int, float]:
        # TER finds words by their spaces, so a script without any is split first.
        split = tokenizer.words if tokenizer.unspaced else str.split
        letters: dict[str, str] = defaultdict(map(chr, count_up()).__next__)
        output, *references = ("".join(letters[word.lower()] for word in split(text)) for text in texts)
        return min(_edits(output, reference) for reference in references), sum(map(len, references)) / len(references)

    rows = [row for system in units.systems for row in zip(system, *units.references, strict=True)]
    statistics = []
    with track("TER", len(rows), "segments", summary=False) as advance:
        for row in rows:
            statistics.append(edits_and_length(*row))
            advance(1)
    words = f"{tokenizer.signature}+tercom" if tokenizer.unspaced else "tercom"
    settings = f"case:lc|tok:{words}|norm:no|punct:yes|asian:no|version:{sacrebleu.__version__}"
    return Counts(np.array(statistics).reshape(len(units.systems), -1, 2), settings)


def formula(statistics: Floats) -> Floats:
    edits, length = np.moveaxis(statistics, -1, 0)
    return 100 * np.where(length > 0, ratio(edits, length), edits > 0)


def _edits(output: str, reference: str) -> int:
    if not reference:
        return len(output)
    near_diagonal = BeamEditDistance(list(reference))
    moves_made = moves_tried = 0
    while True:
        distance, trace = near_diagonal(list(output))
        moves = []
        for rank, moved in _moves(output, reference, trace):
            moves.append((Levenshtein.distance(moved, reference), rank, moved))
            moves_tried += 1
            if moves_tried >= _MOST_MOVES_TRIED:
                return moves_made + distance
        best: tuple[int, tuple[int, ...], str] = (distance, (), output)
        for bound, rank, moved in sorted(moves):
            if (bound, rank, moved) > best:
                break
            best = min(best, (near_diagonal(list(moved))[0], rank, moved))
        if best[0] == distance:
            return moves_made + distance
        output, moves_made = best[2], moves_made + 1


def _moves(output: str, reference: str, trace: str) -> Iterator[tuple[tuple[int, ...], str]]:
    """The output with one misplaced phrase moved to where the reference has it, and that move's rank in a tie."""
    opposite, reference_errors, output_errors = trace_to_alignment(trace.translate(_SWAP_SIDES))
    for start, place, length in _shared_phrases(output, reference):
        stop = start + length
        is_misplaced = any(output_errors[start:stop]) and any(reference_errors[place : place + length])
        if is_misplaced and not start <= opposite[place] < stop:
            rest = output[:start] + output[stop:]
            for target in {opposite.get(word, -1) + 1 for word in range(place - 1, place + length)}:
                gap = target - length if target > stop else target
                yield (-length, start, target), rest[:gap] + output[start:stop] + rest[gap:]


def _shared_phrases(output: str, reference: str) -> Iterator[tuple[int, int, int]]:
    """Where each starts in the output and in the reference, and its length."""
    for start in range(len(output)):
        for length in range(1, min(_LONGEST_PHRASE, len(output) - start) + 1):
            phrase, place = output[start : start + length], max(start - _FARTHEST_MOVE, 0) - 1
            while (place := reference.find(phrase, place + 1, start + _FARTHEST_MOVE + length)) >= 0:
                yield start, place, length
