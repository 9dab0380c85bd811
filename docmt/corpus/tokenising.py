"""Tokenising a corpus. SentencePiece treats each word alone, so each distinct word is tokenised only once."""

from array import array
from collections import Counter
from collections.abc import Iterable
from filecmp import cmp

import numpy as np

from docmt.corpus.spool import Spool
from docmt.vocabulary.vocabulary import Side, Vocabulary
from docmt.windows import Integers

_TOKEN_BYTES = 4
_MOST_WORDS = 1_000_000
_SEGMENTS_CHECKED = 200
# A word that stands after each segment, and its token. Segments hold no NUL.
_END, _END_TOKEN = "\0", -1


class Tokenised:
    """The tokens of some segments, in their order, on disk."""

    def __init__(self, blocks: Iterable[list[str]], vocabulary: Vocabulary, side: Side, spool: Spool) -> None:
        self.spool, self.unknown_tokens = spool, 0
        encoder = WordEncoder(vocabulary, side)
        characters: Counter[str] = Counter()
        for texts in blocks:
            tokens, lengths = encoder.encode(texts)
            spool.append(tokens.tobytes(), lengths * _TOKEN_BYTES)
            unknown = np.flatnonzero(tokens == vocabulary.unknown)
            self.unknown_tokens += len(unknown)
            rows = np.unique(np.searchsorted(np.cumsum(lengths), unknown, side="right"))
            characters.update("".join(texts[row] for row in rows))
        self.lengths = spool.lengths() // _TOKEN_BYTES
        alone = zip(
            characters.most_common(), vocabulary.encode([c for c, _ in characters.most_common()], side), strict=True
        )
        # The characters that the vocabulary lacks, the most frequent first.
        self.lacking = {character: count for (character, count), tokens in alone if vocabulary.unknown in tokens}


class WordEncoder:
    """Gives what `Vocabulary.encode` gives. With a tokenizer whose pieces span words, it calls just that."""

    def __init__(self, vocabulary: Vocabulary, side: Side) -> None:
        self._vocabulary, self._side = vocabulary, side
        self._known: dict[str, bytes] = {}
        self._keeps_words_apart = True
        self._unchecked = _SEGMENTS_CHECKED

    def encode(self, texts: list[str]) -> tuple[np.ndarray, Integers]:
        """All tokens as int32, and each text's number of them."""
        if self._unchecked and (sample := [*filter(None, texts)][: self._unchecked]):
            self._keeps_words_apart &= self._by_words(sample) == self._by_segments(sample)
            self._unchecked -= len(sample)
        marked = np.frombuffer(self._by_words(texts) if self._keeps_words_apart else self._by_segments(texts), np.int32)
        is_end = marked == _END_TOKEN
        return marked[~is_end], np.diff(np.flatnonzero(is_end), prepend=-1) - 1

    def _by_words(self, texts: list[str]) -> bytes:
        if not 0 < len(self._known) < _MOST_WORDS:
            self._known = {_END: _packed([_END_TOKEN])}
        words = f" {_END} ".join([*texts, ""]).split(" ")
        new = list(set(words).difference(self._known))
        for word, tokens in zip(new, self._vocabulary.encode(new, self._side), strict=True):
            # A tab or the like at a word's end would merge with the space that follows.
            self._known[word] = _packed(tokens[:-1] if tokens[-1:] == [self._vocabulary.space] else tokens)
        return b"".join(map(self._known.__getitem__, words))

    def _by_segments(self, texts: list[str]) -> bytes:
        return b"".join(_packed([*tokens, _END_TOKEN]) for tokens in self._vocabulary.encode(texts, self._side))


def sides_differ(vocabulary: Vocabulary) -> bool:
    """Whether a text has other tokens as a source than as a target, as with Marian's two SentencePiece models."""
    source, target = (vocabulary.location.folder / f"{side}.spm" for side in ("source", "target"))
    return source.exists() and not cmp(source, target, shallow=False)


def _packed(tokens: list[int]) -> bytes:
    return array("i", tokens).tobytes()
