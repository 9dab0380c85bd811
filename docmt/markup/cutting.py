"""Cutting a translated sentence into its cues' shares, and a cue into lines."""

import math
from bisect import bisect_left
from itertools import accumulate, pairwise

import regex
from rich.cells import cell_len

from docmt.languages import UNSPACED_SCRIPTS

# The usual limit in subtitling. A Chinese or Japanese character takes two columns.
LINE_COLUMNS = 42
# A cut may be this many characters from its ideal place in order to follow punctuation.
_WORTH_OF_PUNCTUATION = 8

# After a space, or between letters of a script that has none. No piece starts with a closing mark.
_CUT = regex.compile(
    rf"(?:(?<= )|(?<=[{UNSPACED_SCRIPTS}，。、！？]\p{{M}}{{0,8}}))"
    r"(?![\s\p{M}\p{Pe}，。、！？；：.,]|[!?:;»](?: |$))(?=.)"
)
_PUNCTUATION = regex.compile(r"(?<=[,.;:!?，。、！？–—] ?)")


def share_out(text: str, weights: list[int]) -> list[slice]:
    """A piece for each weight, about in proportion. Pieces are empty only if the words are too few."""
    places = [match.start() for match in _CUT.finditer(text)]
    cuts, used, total = [0], 0, sum(weights)
    for number, reached in enumerate(accumulate(weights[:-1]), start=1):
        ideal = len(text) * reached / total
        # Each later piece is left a word.
        stop = min(max(len(places) - (len(weights) - 1 - number), used + 1), len(places))
        nearest = min(max(bisect_left(places, ideal), used), stop)
        near = range(max(nearest - _WORTH_OF_PUNCTUATION, used), min(nearest + _WORTH_OF_PUNCTUATION, stop))
        used = 1 + min(near, key=lambda index: _cost(text, places[index], ideal), default=len(places))
        cuts.append(places[used - 1] if used <= len(places) else len(text))
    return [slice(start, stop) for start, stop in pairwise([*cuts, len(text)])]


def wrap(text: str, indent: int = 0) -> list[slice]:
    """The fewest lines of about equal length that fit. The first starts after `indent` columns."""
    fewest = max(math.ceil((indent + cell_len(text)) / LINE_COLUMNS), 1)
    tries = []
    for count in (fewest, fewest + 1, fewest + 2, 2 * fewest):
        lines = [line for line in (share_out(text, [1] * count) if count > 1 else [slice(0, None)]) if text[line]]
        widest = max((cell_len(text[line].strip()) + indent * (line.start == 0) for line in lines), default=0)
        if widest <= LINE_COLUMNS:
            return lines
        tries.append((widest, count, lines))
    return min(tries)[2]  # A word is longer than a line.


def _cost(text: str, place: int, ideal: float) -> float:
    return abs(place - ideal) - _WORTH_OF_PUNCTUATION * bool(_PUNCTUATION.match(text, place))
