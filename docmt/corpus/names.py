"""What a file's path says: its language, and the corpus that it is a side of."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from langcodes import tag_is_valid

from docmt.languages import find_language, find_pairs

_WORD = r"(?<![^\W_])(?:{})(?![^\W_])"
# A code or a name, with any script or region: de, deu_Latn, zho-CN, German.
_LANGUAGE = re.compile(_WORD.format(r"([A-Za-z]{2,})(?:[-_](?:[A-Z][a-z]{3}|[A-Z]{2}))?"))
# WMT letters its references: `ref.A`.
_ROLE = re.compile(_WORD.format(r"ref\.?[A-D]|(?i:src|ref|source|target|tgt|trg)"))
_OUTPUT = re.compile(r"\.hyp\.")


@dataclass(frozen=True)
class FileName:
    language: str | None
    # The path without its language and role. The sides of one corpus have the same.
    corpus: str
    # The languages of an `en-de` in the name or the folder, which may say why the file has no partner.
    pair: frozenset[str]
    # Whether it is named as WMT names a system's output.
    is_output: bool


def read_names(labels: Mapping[Path, str | None], languages: Collection[str]) -> dict[Path, FileName]:
    """Each path in the first way that gives it a partner. `labels` has the languages that the user stated.

    A folder may be named after a pair's other language (`de/train.en`), and a title may hold what looks like
    a language or a pair (`en/rio-de-janeiro.txt`, `how-to-be.en`).
    """

    def read(path: Path, in_name: bool = True, in_folder: bool = True) -> FileName:
        known = [label] if (label := labels[path]) else languages
        name = _read_name(path, known if in_name else (), known if in_folder else ())
        corpus = Path(name.corpus).name if label and not (in_name or in_folder) else name.corpus
        return replace(name, language=label or name.language, corpus=corpus)

    paired: dict[Path, FileName] = {}
    for way in ((True, False), (True, True), (False, True), (False, False)):
        names = {path: read(path, *way) for path in labels if path not in paired}
        sides: dict[str, set[str | None]] = defaultdict(set)
        for name in names.values():
            sides[name.corpus] |= {name.language} - {None}
        paired |= {
            path: replace(name, pair=frozenset())
            for path, name in names.items()
            if name.language and len(sides[name.corpus]) > 1
        }
    return {path: paired.get(path) or read(path) for path in labels}


def _read_name(path: Path, in_name: Collection[str], in_folder: Collection[str]) -> FileName:
    """The language is the rightmost of `in_name` in the file's name, or else the nearest folder's of `in_folder`."""
    name, folders = re.sub(r"(?i)\.gz$", "", path.name), list(path.parent.resolve().parts)
    pairs, language = find_pairs(name), None
    pair = frozenset().union(*(pairs or find_pairs(folders[-1])).values())
    for word in reversed(list(_LANGUAGE.finditer(name))):
        # What looks like a script may be another word, as in `de_Test`.
        spelling = word[0] if word[0] == word[1] or tag_is_valid(word[0]) else word[1]
        if find_language(spelling) in in_name and not any(word.start() in span for span in pairs):
            language, name = find_language(spelling), name[: word.start()] + name[word.start() + len(spelling) :]
            break
    # Above its own folder, only those count that the user's pattern goes through.
    for level in range(1, min(max(len(path.parts) - 1, 1), len(folders)) + 1):
        of_folder = None if find_pairs(folders[-level]) else find_language(folders[-level])
        if of_folder in in_folder and language in (None, of_folder):
            language, folders[-level] = of_folder, ""
            break
    # macOS and other systems encode a name's accents differently.
    corpus = unicodedata.normalize("NFC", str(Path(*folders, _ROLE.sub("", name).lower())))
    return FileName(language, corpus, pair, bool(_OUTPUT.search(path.name)))
