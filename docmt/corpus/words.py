"""Tokenising by words. SentencePiece treats each word alone, so each distinct word need be tokenised only once."""

from array import array
from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow
from pyarrow.compute import split_pattern

from docmt.vocabulary.vocabulary import Side, Vocabulary
from docmt.windows import Integers

TOKEN_BYTES = 4
# In a script without spaces a word is a whole sentence, so words are counted by their size.
_MOST_KNOWN_CHARACTERS = 16_000_000
_SEGMENTS_CHECKED = 200
# A tokenizer takes longer to start on a text than to tokenise a word, so new words go to it in groups.
_WORDS_PER_TEXT = 50

# The tokens of some texts as int32, and each text's number of them.
Encoded = tuple[np.ndarray, Integers]


class WordEncoder:
    """Gives what `Vocabulary.encode` gives. With a tokenizer whose pieces span words, it calls just that."""

    def __init__(self, vocabulary: Vocabulary, side: Side) -> None:
        self._vocabulary, self._side = vocabulary, side
        self._known: dict[str, bytes] = {}
        self._known_characters = 0
        # A rare word of one token, which shows where the words of a group end.
        rarest_first = sorted(vocabulary.ids, key=vocabulary.ids.__getitem__, reverse=True)
        words = (piece[1:] for piece in rarest_first if piece.startswith("▁") and piece[1:].isalpha())
        self._divider = next((word for word in words if len(self._tokens([word])) == TOKEN_BYTES), "")
        self._keeps_words_apart = bool(self._divider)
        self._unchecked = _SEGMENTS_CHECKED

    def encode(self, texts: list[str]) -> Encoded:
        if self._keeps_words_apart and self._unchecked and (sample := [*filter(None, texts)][: self._unchecked]):
            self._keeps_words_apart = all(map(np.array_equal, self._by_words(sample), self._by_segments(sample)))
            self._unchecked -= len(sample)
        return self._by_words(texts) if self._keeps_words_apart else self._by_segments(texts)

    def _by_segments(self, texts: list[str]) -> Encoded:
        encoded = self._vocabulary.encode(texts, self._side)
        return np.fromiter(chain.from_iterable(encoded), np.int32), np.fromiter(map(len, encoded), np.int64)

    def _by_words(self, texts: list[str]) -> Encoded:
        if self._known_characters > _MOST_KNOWN_CHARACTERS:
            self._known, self._known_characters = {}, 0
        words = split_pattern(pyarrow.array(texts, pyarrow.large_string()), " ")
        numbered = words.values.dictionary_encode()
        distinct = numbered.dictionary.to_pylist()
        new = [word for word in distinct if word not in self._known]
        self._known.update(zip(new, self._tokens_of_each(new), strict=True))
        self._known_characters += sum(map(len, new))
        tokens = pyarrow.array([*map(self._known.__getitem__, distinct)], pyarrow.large_binary()).take(numbered.indices)
        _, offsets, data = tokens.buffers()
        edges = np.frombuffer(offsets, np.int64)[words.offsets.to_numpy()] // TOKEN_BYTES
        return np.frombuffer(data, np.int32, edges[-1]), np.diff(edges)

    def _tokens_of_each(self, words: list[str]) -> list[bytes]:
        divided = [f"{word} {self._divider}" for word in words]
        groups = [" ".join(divided[start : start + _WORDS_PER_TEXT]) for start in range(0, len(words), _WORDS_PER_TEXT)]
        *parts, _ = self._tokens(groups).split(self._tokens([self._divider]))
        if len(parts) == len(words):
            return parts
        # One of the words has the divider's token itself.
        return [_packed(tokens[:-1]) for tokens in self._vocabulary.encode(divided, self._side)]

    def _tokens(self, texts: list[str]) -> bytes:
        return _packed(chain.from_iterable(self._vocabulary.encode(texts, self._side)))


def _packed(tokens: Iterable[int]) -> bytes:
    return array("i", tokens).tobytes()
