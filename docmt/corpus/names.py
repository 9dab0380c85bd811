"""What a file's path says: its language, and the corpus that it is a side of."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from langcodes import tag_is_valid

from docmt.languages import find_language, find_pairs

_WORD = r"(?<![^\W_])(?:{})(?![^\W_])"
# A code or a name, with any script or region: de, deu_Latn, zho-CN, German.
_LANGUAGE = re.compile(_WORD.format(r"([A-Za-z]{2,})(?:[-_](?:[A-Z][a-z]{3}|[A-Z]{2}))?"))
_ROLE = re.compile(_WORD.format("src|ref|source|target|tgt|trg"), re.IGNORECASE)


@dataclass(frozen=True)
class FileName:
    language: str | None
    # The path without its language and role. The sides of one corpus have the same.
    corpus: str
    # The languages of an `en-de` in the name or the folder, which name the corpus and not the file.
    pair: frozenset[str]


def read_name(path: Path, languages: Collection[str]) -> FileName:
    """The language is the rightmost of `languages` in the file's name, or else its folder's."""
    name, folder = path.name, path.parent.resolve()
    pairs, language = find_pairs(name), None
    for word in reversed(list(_LANGUAGE.finditer(name))):
        # What looks like a script may be another word, as in `de_Test`.
        spelling = word[0] if tag_is_valid(word[0]) else word[1]
        if find_language(spelling) in languages and not any(word.start() in span for span in pairs):
            language, name = find_language(spelling), name[: word.start()] + name[word.start() + len(spelling) :]
            break
    of_folder = None if find_pairs(folder.name) else find_language(folder.name)
    if of_folder in languages and language in (None, of_folder):
        language, folder = of_folder, folder.parent
    pair = frozenset().union(*(pairs or find_pairs(folder.name)).values())
    return FileName(language, str(folder / _ROLE.sub("", name).lower()), pair)
