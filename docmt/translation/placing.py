"""Putting a segment's pairs of tags back around the matching words of its translation."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate

from docmt.translation.phrases import Phrase, Room
from docmt.translation.tags import Pair, Tagged


class Placing:
    def __init__(self, tagged: Tagged, parts: list[tuple[str, str]]) -> None:
        """`parts` are the pieces of the bare segment, each beside its translation."""
        self._tagged, self._outputs = tagged, [output for _, output in parts]
        self._phrases = _phrases(tagged, parts) if tagged.pairs else {}
        # Phrases whose translations will show where a pair's words went.
        self.questions = [phrase.question for pairs in self._phrases.values() for _, phrase in pairs if phrase.question]

    def with_tags(self, answers: Mapping[str, str]) -> str:
        tagged, translation = self._tagged, "".join(self._outputs)
        if translation == tagged.bare or not tagged.pairs:
            return tagged.text if tagged.pairs else translation
        offsets = [0, *accumulate(map(len, self._outputs))]
        for index, pairs in self._phrases.items():
            # A pair needs a word for each of the innermost pairs that it holds.
            held = Counter[Pair | None]()
            for pair, _ in reversed(pairs):
                held[pair.parent] += max(held[pair], 1)
            output, rooms = self._outputs[index], dict[Pair | None, Room]()
            for pair, phrase in pairs:
                room = rooms.setdefault(pair.parent, Room(output, 0, len(output), held[pair.parent]))
                start, end = phrase.take(room, max(held[pair], 1), answers)
                rooms[pair] = Room(output, start, end, held[pair])
                if not phrase.runs_in:
                    pair.placed[0] = offsets[index] + start
                if not phrase.runs_on:
                    pair.placed[1] = offsets[index] + end
        tagged.root.placed = [0, len(translation)]
        return _spell(tagged.root, translation, 0, len(translation))[0]


def _phrases(tagged: Tagged, parts: list[tuple[str, str]]) -> dict[int, list[tuple[Pair, Phrase]]]:
    """For each part in which pairs start or end, their words there. The surest come first, after their parents."""
    starts = [0, *accumulate(len(source) for source, _ in parts)]
    by_part, depths = defaultdict(list), {tagged.root: 0}
    for pair in tagged.pairs:
        start, end = pair.source
        depths[pair] = depths[pair.parent or tagged.root] + 1
        for index in {bisect_right(starts, start) - 1, bisect_left(starts, end) - 1}:
            by_part[index].append((pair, Phrase(*parts[index], start - starts[index], end - starts[index])))
    for pairs in by_part.values():
        pairs.sort(key=lambda item: (depths[item[0]], item[1].freedom))
    return by_part


def _spell(pair: Pair, translation: str, earliest: int, latest: int) -> tuple[str, int]:
    """The pair with its content, and where that ends. Whatever the places found, no text repeats and tags nest."""
    done = min(max(pair.placed[0], earliest), latest)
    end = min(max(pair.placed[1], done), latest)
    pieces = [translation[earliest:done], pair.opening]
    for child in sorted(pair.children, key=lambda child: child.placed):
        spelt, done = _spell(child, translation, done, end)
        pieces.append(spelt)
    return "".join([*pieces, translation[done:end], pair.closing]), end
