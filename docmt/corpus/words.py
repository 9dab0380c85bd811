"""Tokenising by words. Where a tokenizer treats each word alone, each distinct word is tokenised only once."""

from array import array
from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow
import regex
from pyarrow.compute import split_pattern
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from docmt.vocabulary.vocabulary import Side, Vocabulary
from docmt.windows import Integers

TOKEN_BYTES = 4
# In a script without spaces a word is a whole sentence, so words are counted by their size.
_MOST_KNOWN_CHARACTERS = 16_000_000
_SEGMENTS_CHECKED = 200
# A tokenizer takes longer to start on a text than to tokenise a word, so new words go to it in groups.
_WORDS_PER_TEXT = 50
# A normaliser takes such a character together with the space beside it, so its word does not stand alone.
_JOINS_EARLIER = regex.compile(r"[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]")
_JOINS_LATER = regex.compile(r"\p{GCB=Prepend}")

# The tokens of some texts as int32, and each text's number of them.
Encoded = tuple[np.ndarray, Integers]


class WordEncoder:
    """Gives what `Vocabulary.encode` gives. Wherever words would give something else, it calls just that."""

    def __init__(self, vocabulary: Vocabulary, side: Side) -> None:
        self._vocabulary, self._side = vocabulary, side
        self._known: dict[str, bytes] = {}
        self._known_characters = 0
        # The words that join a space.
        self._joining: set[str] = set()
        self._divider = "" if _scores_whole_segments(vocabulary, side) else self._find_divider()
        self._keeps_words_apart = bool(self._divider)
        self._unchecked = _SEGMENTS_CHECKED

    def encode(self, texts: list[str]) -> Encoded:
        if self._keeps_words_apart and self._unchecked and (sample := [*filter(None, texts)][: self._unchecked]):
            self._keeps_words_apart = all(map(np.array_equal, self._by_words(sample), self._by_segments(sample)))
            self._unchecked -= len(sample)
        return self._by_words(texts) if self._keeps_words_apart else self._by_segments(texts)

    def _find_divider(self) -> str:
        """A rare word of one token, which shows where the words of a group end."""
        rarest_first = sorted(self._vocabulary.ids, key=self._vocabulary.ids.__getitem__, reverse=True)
        words = (piece[1:] for piece in rarest_first if piece.startswith("▁") and piece[1:].isalpha())
        return next((word for word in words if len(self._tokens([word])) == TOKEN_BYTES), "")

    def _by_segments(self, texts: list[str]) -> Encoded:
        encoded = self._vocabulary.encode(texts, self._side)
        return np.fromiter(chain.from_iterable(encoded), np.int32), np.fromiter(map(len, encoded), np.int64)

    def _by_words(self, texts: list[str]) -> Encoded:
        words = split_pattern(pyarrow.array(texts, pyarrow.large_string()), " ")
        numbered, firsts = words.values.dictionary_encode(), words.offsets.to_numpy()
        distinct = numbered.dictionary.to_pylist()
        self._learn(distinct)
        pieces, numbers = [*map(self._known.__getitem__, distinct)], numbered.indices.to_numpy().copy()
        joining = [number for number, word in enumerate(distinct) if word in self._joining] if self._joining else []
        rows = np.unique(np.searchsorted(firsts, np.flatnonzero(np.isin(numbers, joining)), side="right") - 1)
        # Such a segment's first word stands for all of it, and its other words for nothing.
        for row, whole in zip(rows, self._vocabulary.encode([texts[row] for row in rows], self._side), strict=True):
            numbers[firsts[row] : firsts[row + 1]], numbers[firsts[row]] = len(pieces), len(pieces) + 1
            pieces += [b"", _packed(whole)]
        _, offsets, data = pyarrow.array(pieces, pyarrow.large_binary()).take(numbers).buffers()
        edges = np.frombuffer(offsets, np.int64)[firsts] // TOKEN_BYTES
        return np.frombuffer(data, np.int32, edges[-1]), np.diff(edges)

    def _learn(self, words: list[str]) -> None:
        if self._known_characters > _MOST_KNOWN_CHARACTERS:
            self._known, self._joining, self._known_characters = {}, set(), 0
        new = [word for word in words if word not in self._known]
        self._joining.update(word for word in new if not word.isascii() and _joins_a_space(word))
        alone = ["" if word in self._joining else word for word in new]
        self._known.update(zip(new, self._tokens_of_each(alone), strict=True))
        self._known_characters += sum(map(len, new))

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


def _joins_a_space(word: str) -> bool:
    return bool(_JOINS_EARLIER.match(word) or _JOINS_LATER.match(word[-1]))


def _scores_whole_segments(vocabulary: Vocabulary, side: Side) -> bool:
    """SentencePiece's unigram search sums over a segment, so rounding in earlier words decides a later one's ties."""
    model = vocabulary.location.folder / f"{side}.spm"
    return model.exists() and ModelProto.FromString(model.read_bytes()).trainer_spec.model_type == TrainerSpec.UNIGRAM


def _packed(tokens: Iterable[int]) -> bytes:
    return array("i", tokens).tobytes()
