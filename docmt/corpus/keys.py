"""Text as it is compared between corpora: whatever its spacing, case, punctuation and escapes."""

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

_TABLE_SIZE = 0x20000
_DROPPED = 1
_WORD = re.compile(r"[^\W_]+")


def match_keys(segments: Sequence[str]) -> list[bytes]:
    """Each segment's letters and digits, or the segment itself if it has none. No segment may hold a NUL.

    A key is UTF-8, so its size is about as telling in Chinese as in English.
    """
    points = np.frombuffer("\0".join([*map(html.unescape, segments), ""]).encode("utf-32-le"), np.uint32)
    folded = np.where(points < _TABLE_SIZE, _folding().take(points, mode="clip"), points)
    keys = folded.compress(folded != _DROPPED).tobytes().decode("utf-32-le").encode().split(b"\0")
    return [key or segment.encode() for key, segment in zip(keys[:-1], segments, strict=True)]


def match_words(segment: str) -> str:
    """With a space around every word, so that a search finds only whole words."""
    return f" {' '.join(_WORD.findall(html.unescape(segment).casefold()))} "


@cache
def _folding() -> np.ndarray:
    """For each character, the one that stands for it in a key."""
    table = np.full(_TABLE_SIZE, _DROPPED, np.uint32)
    table[0] = 0
    for point, character in enumerate(map(chr, range(_TABLE_SIZE))):
        if unicodedata.category(character)[0] in "LMN":
            table[point] = ord(unicodedata.normalize("NFKC", character).casefold()[0])
    return table
