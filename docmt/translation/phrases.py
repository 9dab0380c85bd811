"""Finding the words of a translation that match a phrase of its source.

A name or a number is found as it is. Other words are translated on their own, and the result is looked for.
Where nothing is alike, the phrase's place in its sentence decides.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from docmt.document import clean_segment
from docmt.languages import UNSPACED_SCRIPTS
from docmt.translation.spans import DECORATION, PROTECTED

Range = tuple[int, int]

# No tag is put inside one of these.
_WORD = regex.compile(
    rf"(?<span>{PROTECTED.pattern})|\d++(?:[.,]\d++|[ \xa0\u202f]\d{{3}}\b)++"
    rf"|[{UNSPACED_SCRIPTS}]\p{{M}}*+|[^\W{UNSPACED_SCRIPTS}]++"
)
_MARK = regex.compile(rf"(?:{_WORD.pattern})(*SKIP)(*FAIL)|\S")
_NOT_LETTER = regex.compile(r"[\W_]+")
# A shorter word that stands in both texts, such as "in" or "was", may not be the same word.
_TELLING_LETTERS = 5

# A run of words is judged by its likeness to the phrase, from 0 to 1, and these are in the same unit.
# Unrelated words are about this much alike.
_CHANCE_LIKENESS = 0.4
# Being a whole sentence away from the expected place.
_DISTANCE_COST = 0.3
# Taking in a protected span that the phrase has, and one that it has not.
_OWN_SPAN, _OTHER_SPAN = 0.5, -2.0
# Leaving another phrase without a word.
_CROWDING_COST = 10.0


class _Words(NamedTuple):
    starts: list[int]
    ends: list[int]
    keys: list[str]
    # For each word that is a protected span, its text.
    spans: list[str | None]


@dataclass
class Room:
    """The part of a translation that some phrases share without overlapping."""

    translation: str
    start: int
    end: int
    # By the phrases that are yet to be found.
    words_needed: int = 0
    taken: list[Range] = field(default_factory=list)

    @cached_property
    def words(self) -> _Words:
        return self._find(_WORD)

    @cached_property
    def marks(self) -> _Words:
        return self._find(_MARK)

    def are_free(self, words: _Words) -> list[bool]:
        is_free = [True] * len(words.keys)
        for start, end in self.taken:
            first, stop = bisect_right(words.ends, start), bisect_left(words.starts, end)
            is_free[first:stop] = [False] * (stop - first)
        return is_free

    def _find(self, pattern: "regex.Pattern[str]") -> _Words:
        found = [*pattern.finditer(self.translation, self.start, self.end)]
        starts, ends = [word.start() for word in found], [word.end() for word in found]
        return _Words(starts, ends, [_key(word[0]) for word in found], [word["span"] for word in found])


class _Candidate(NamedTuple):
    place: Range
    key: str
    # What it is worth apart from its likeness and its place.
    bonus: float


class Phrase:
    def __init__(self, source: str, translation: str, start: int, end: int) -> None:
        """`source[start:end]`, which may begin in an earlier sentence or end in a later one."""
        self.source, self.translation = source, translation
        self.runs_in, self.runs_on = start < 0, end > len(source)
        self.start, self.end = max(start, 0), min(end, len(source))
        self.text = source[self.start : self.end].strip()

    @cached_property
    def question(self) -> str | None:
        """What the model is to translate, if anything."""
        key = _key(self.text)
        is_telling = len(key) >= _TELLING_LETTERS or not (self.text.islower() and self.text.isalpha())
        if self.source == self.translation or self._is_everything or (is_telling and key in _key(self.translation)):
            return None
        return self.text

    @property
    def freedom(self) -> int:
        """Least for one that must touch an edge of the sentence, and most for one whose words have changed."""
        return 0 if self.runs_in or self.runs_on else 1 + bool(self.question)

    def take(self, room: Room, words_needed: int, answers: Mapping[str, str]) -> Range:
        """Its place, which has a word for each phrase within it if the translation has enough."""
        room.words_needed -= words_needed
        if self.source == self.translation:
            place = self.start, self.end
        elif self.end - self.start == len(self.source):
            place = room.start, room.end
        else:
            place = self._best_place(room, words_needed, answers)
        room.taken.append(place)
        return place

    @cached_property
    def _is_everything(self) -> bool:
        return not _key(DECORATION.sub("", self.source[: self.start] + self.source[self.end :]))

    def _best_place(self, room: Room, words_needed: int, answers: Mapping[str, str]) -> Range:
        key, start, end = _key(self.text), self.start / len(self.source), self.end / len(self.source)
        if self._is_everything:
            key, start, end = _key(self.translation), 0, 1
        elif self.question:
            key = _key(answers[self.question])

        def merit(candidate: _Candidate) -> float:
            first, last = (offset / len(self.translation) for offset in candidate.place)
            likeness = max(Indel.normalized_similarity(key, candidate.key), _CHANCE_LIKENESS)
            return likeness - _DISTANCE_COST * (abs(first - start) + abs(last - end)) / 2 + candidate.bonus

        longest = len(self.translation) if self.runs_in or self.runs_on else 3 * max(len(key), len(self.text))
        best = max(self._candidates(room, words_needed, longest), key=merit, default=None)
        if best is None:
            return (room.end, room.end) if self.runs_on else (room.start, room.start)
        return self._with_punctuation(*best.place, room)

    def _candidates(self, room: Room, words_needed: int, longest_key: int) -> Iterator[_Candidate]:
        """Runs of whole words or, for a phrase without any, of marks."""
        words = room.words if _WORD.search(self.text) else room.marks
        is_free, own_spans = room.are_free(words), Counter(PROTECTED.findall(self.text))
        count, most_words = len(is_free), sum(is_free) - room.words_needed
        for first in range(1 if self.runs_in else count):
            key, bonus, spans = "", 0.0, list[str]()
            for last in range(first, count):
                if not is_free[last] or len(key) > longest_key:
                    break
                key += words.keys[last]
                if span := words.spans[last]:
                    spans.append(span)
                    bonus += _OWN_SPAN if spans.count(span) <= own_spans[span] else _OTHER_SPAN
                crowding = _CROWDING_COST * (not words_needed <= last + 1 - first <= most_words)
                if last == count - 1 or not self.runs_on:
                    yield _Candidate((words.starts[first], words.ends[last]), key, bonus - crowding)
                if not key and last - first >= len(self.text) and not (self.runs_in or self.runs_on):
                    break  # Marks add nothing to the key.

    def _with_punctuation(self, start: int, end: int, room: Room) -> Range:
        """With as many marks at each edge as the phrase has, such as the colon of "Note:"."""
        lowest = max([room.start, *(last for _, last in room.taken if last <= start)])
        highest = min([room.end, *(first for first, _ in room.taken if first >= end)])
        bare = PROTECTED.sub("a", self.text)
        if _key(bare):
            start -= min(_marks(bare), _marks(self.translation[lowest:start][::-1]))
            end += min(_marks(bare[::-1]), _marks(self.translation[end:highest]))
        return lowest if self.runs_in else start, highest if self.runs_on else end


def _key(text: str) -> str:
    return _NOT_LETTER.sub("", clean_segment(text)).casefold()


def _marks(text: str) -> int:
    """How many it starts with. Braces and per cent signs may belong to a placeholder."""
    return len(regex.match(r"(?:(?![{}%])\p{P})*", text)[0])
