"""Finding the same text in another corpus, whatever its spacing, case and punctuation."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from docmt.document import ParallelDocument

_NOT_WORD = re.compile(r"\W+")
# A segment in more documents than this, such as "Thank you.", says nothing about which one it is from.
_MOST_DOCUMENTS = 20


def match_key(segment: str) -> str:
    return _NOT_WORD.sub("", unicodedata.normalize("NFKC", segment).casefold()) or segment


class TextIndex:
    """The documents that have a language, by their segments in it."""

    def __init__(self, documents: Iterable[ParallelDocument], language: str) -> None:
        self.documents = [document for document in documents if language in document.sides]
        self.keys = [[*map(match_key, document.sides[language])] for document in self.documents]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, keys in enumerate(self.keys):
            for key in set(keys):
                if len(self._holders[key]) < _MOST_DOCUMENTS:
                    self._holders[key].append(number)

    def shared_characters(self, keys: Sequence[str]) -> Counter[int]:
        """For each indexed document that has any of `keys`, how many of their characters it has."""
        shared: Counter[int] = Counter()
        for key in keys:
            for number in self._holders.get(key, ()):
                shared[number] += len(key)
        return shared
