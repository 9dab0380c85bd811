"""Putting a model's tokens together into the words that a reader sees."""

from itertools import pairwise
from typing import NamedTuple

import regex

from docmt.translation.spelling import UNSPACED_SCRIPTS
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.vocabulary import Vocabulary

_SPACE = "▁"
_LETTER = rf"[[\w']--[{UNSPACED_SCRIPTS}]]"
# Two pieces with a line break between them. They are one word after a bare space, within a run of letters, and
# within a character that is spelt in bytes.
_JOINED = regex.compile(rf"(?V1){_SPACE}\n|{_LETTER}\n{_LETTER}|\n<0x[89AB]")


class Words(NamedTuple):
    # Each with the space before it, if it has one.
    texts: list[str]
    # In tokens.
    lengths: list[int]


def split_words(vocabulary: Vocabulary, tokens: Tokens) -> Words:
    """A sentence without tokens has one empty word, as it has one state in a memory."""
    if not tokens:
        return Words([""], [1])
    pieces = vocabulary.pieces(tokens)
    starts = [0, *(place for place, pair in enumerate(pairwise(pieces), 1) if not _JOINED.search("\n".join(pair)))]
    spans = [*pairwise([*starts, len(tokens)])]
    texts = [" " * pieces[start].startswith(_SPACE) + vocabulary.decode(tokens[start:stop]) for start, stop in spans]
    return Words(texts, [stop - start for start, stop in spans])
