"""Finding the same document in another corpus, even where its id and its segments' breaks differ."""

from collections.abc import Iterator, Set
from functools import cached_property, lru_cache, partial

from docmt.corpus.candidates import Documents, candidate_pairs
from docmt.corpus.keys import match_words

# Sizes are those of match keys. A shorter segment, such as "Thank you very much.", is in any corpus.
TELLING_SEGMENT = 20
# What documents with the same id must have in common, since ids collide across corpora.
_TELLING_FOR_NAMESAKES = 40
_MOST_SEARCHES = 300


def matching_documents(
    ours: Documents, theirs: Documents, least: int, ignored: Set[int] = frozenset()
) -> Iterator[tuple[int, int]]:
    """The pairs in which one is mostly in the other, with a size of at least `least`, or that are namesakes.

    Each of our documents comes with its likeliest match first. Segments whose key is `ignored` have no size.
    """
    our_text, their_text = (
        lru_cache(size)(partial(_Text, side, ignored)) for size, side in ((1, ours), (4096, theirs))
    )
    for our, their in candidate_pairs(ours, theirs):
        first, second = our_text(our), their_text(their)
        namesakes = our in ours.ids and ours.ids[our] == theirs.ids.get(their)
        if (
            (namesakes and first.telling_overlap(second) >= _TELLING_FOR_NAMESAKES)
            or first.is_mostly_in(second, least)
            or second.is_mostly_in(first, least)
        ):
            yield our, their


class _Text:
    def __init__(self, documents: Documents, ignored: Set[int], number: int) -> None:
        start, stop = documents.bounds[number : number + 2].tolist()
        self._read = partial(documents.text.read, start, stop)
        facts = documents.text.facts[start:stop]
        self.keys: list[int] = facts["key"].tolist()
        self.sizes = [size * (key not in ignored) for key, size in zip(self.keys, facts["size"].tolist(), strict=True)]
        self.size_of = dict(zip(self.keys, self.sizes, strict=True))

    @cached_property
    def segment_words(self) -> list[str]:
        return [*map(match_words, self._read())]

    @cached_property
    def words(self) -> str:
        return " " + "".join(words[1:] for words in self.segment_words if words.strip())

    def telling_overlap(self, other: "_Text") -> int:
        return sum(size for key, size in self.size_of.items() if size >= TELLING_SEGMENT and key in other.size_of)

    def is_mostly_in(self, other: "_Text", least: int) -> bool:
        size = sum(self.sizes)
        needed = max(size // 2 + 1, least)
        rest = [row for row, key in enumerate(self.keys) if key not in other.size_of]
        found = size - sum(self.sizes[row] for row in rest)
        if found >= needed or min(size, sum(other.sizes)) < needed:
            return found >= needed
        # The rest may be there with other breaks. Each search reads the whole text, so a long one gets a sample.
        step = len(rest) // _MOST_SEARCHES + 1
        sample = rest[::step]
        spare = found + step * sum(self.sizes[row] for row in sample) - needed
        for row in sample:
            if spare >= 0 and self.segment_words[row] not in other.words:
                spare -= step * self.sizes[row]
        return spare >= 0
