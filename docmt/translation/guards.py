"""Telling an output that has probably lost, repeated or merely copied text."""

from itertools import groupby, pairwise

import regex
from rapidfuzz.distance import Indel

from docmt.languages import UNSPACED_SCRIPTS
from docmt.vocabulary.layout import Tokens

# Lengths say little about a source with fewer tokens.
_TELLING_TOKENS = 12
# An output's tokens per source token, and per token of a sound draft of the same sentence.
_SHORTEST, _DRAFT_RANGE = 0.35, (0.5, 2.0)
# Mending a pronoun or a term leaves a second pass more like its draft than this.
_MENDED_LIKENESS = 0.7
# A loop is a phrase of up to this many tokens, said so many times in a row and twice as often as in the source.
_LONGEST_PHRASE, _LOOP_REPEATS = 16, 4
# Fewer repeated tokens than this can be a number, or a word that the vocabulary spells out.
_LOOP_TOKENS = 10
# Names, numbers and code may stay as they are, so a copy is told by its words in small letters.
_TELLING_WORDS, _COPY_LIKENESS = 6, 0.8
# One pair of words that is said again may be a term that the context has mended, with its article.
_ECHO_PAIRS = 2
# Where words are not spaced, a few letters stand for one.
_WORD = regex.compile(rf"[{UNSPACED_SCRIPTS}]{{1,4}}|[^\W{UNSPACED_SCRIPTS}]++")

NO_PLACE, COPY = "has no place for a link, a placeholder or code", "is still in the source language"
_SHORT, _LOOP, _ENDLESS, _EMPTY = "is far too short", "repeats itself", "does not end", "is empty"
# From the sound output to the worst. A span that has no place is put back all the same.
_DOUBTS = (None, NO_PLACE, COPY, _SHORT, _LOOP, _ENDLESS, _EMPTY)


def gravity(doubt: str | None) -> int:
    return _DOUBTS.index(doubt)


def doubt_about(output: Tokens, source: Tokens, complete: bool) -> str | None:
    if not complete:
        return _ENDLESS
    if not output:
        return _EMPTY
    if len(source) >= _TELLING_TOKENS and len(output) < _SHORTEST * len(source):
        return _SHORT
    if len(output) - len(set(output)) < _LOOP_TOKENS * (1 - 1 / _LOOP_REPEATS):  # Too few recur for any loop.
        return None
    repeats = _most_repeats(output, _LOOP_TOKENS)
    if repeats >= _LOOP_REPEATS and repeats > 2 * _most_repeats(source, 0):
        return _LOOP
    return None


def is_copy(output: str, source: str) -> bool:
    """Whether the model left a sentence in the source's language."""
    ours, theirs = ([word for word in text.split() if word.isalpha() and word.islower()] for text in (output, source))
    return len(theirs) >= _TELLING_WORDS and Indel.normalized_similarity(ours, theirs) >= _COPY_LIKENESS


def strays_from(output: Tokens, draft: Tokens) -> bool:
    """Whether a second pass left out much of the sentence, or translated its context again."""
    shortest, longest = _DRAFT_RANGE
    return max(len(output), len(draft)) >= _TELLING_TOKENS and not shortest <= len(output) / len(draft) <= longest


def rewrites(output: Tokens, draft: Tokens) -> bool:
    """Whether a second pass changed more than its context is likely to call for."""
    return Indel.normalized_similarity(output, draft) < _MENDED_LIKENESS


def echoes(outputs: list[str], drafts: list[str], sources: list[str]) -> bool:
    """Whether a second pass says things again, its context's or its own, where its draft and its source do not.

    Each list is a window's sentences, with the current one last.
    """
    return _said_again(outputs) >= max(_said_again(drafts), _said_again(sources)) + _ECHO_PAIRS


def _said_again(window: list[str]) -> int:
    """How many pairs of words in its last sentence have stood before."""
    *earlier, own = ([*pairwise(_WORD.findall(sentence.lower()))] for sentence in window)
    return len(own) - len(set(own).difference(*earlier))


def _most_repeats(tokens: Tokens, fewest_tokens: int) -> int:
    """How often in a row the most repeated phrase stands, among runs of at least `fewest_tokens`."""
    most = 1
    for period in range(1, min(_LONGEST_PHRASE, len(tokens) // 2) + 1):
        for equal, run in groupby(a == b for a, b in zip(tokens, tokens[period:], strict=False)):
            if equal and (length := period + len(list(run))) >= fewest_tokens:
                most = max(most, length // period)
    return most
