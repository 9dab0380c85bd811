"""What the name of a column, a JSON key or a TMX property says: a language, or a record's document."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from langcodes import find_name, tag_is_valid

from docmt.document import clean_segment
from docmt.errors import UserError
from docmt.languages import find_language, find_pairs, find_regional

_WORDS = re.compile(r"[^\s_():\[\]]+")
_QUALIFIED = re.compile(r"\s*(\w{4,})\s*\((.+)\)\s*")
_FILLERS = {"text", "sentence", "sentences", "segment", "segments", "translation", "source", "target", "src", "tgt"}
# Usual field names that are also language codes. Indonesian's key is `ind`.
_NOT_LANGUAGES = {"id", "doc", "url", "uri", "ref", "hyp", "trg", "key", "row", "seg", "num", "tag", "pos"}
_ROLES = {"source": 0, "src": 0, "target": 1, "tgt": 1, "trg": 1}
_DOCUMENT_FIELDS = ("docid", "documentid", "doc", "document", "talkid", "articleid", "id")


@dataclass(frozen=True)
class Regions:
    """Those that the user has named, as with `--tgt pt-BR`. They choose among a language's fields."""

    tags: tuple[str, ...] = ()

    @classmethod
    def named_in(cls, *spellings: str | None) -> "Regions":
        return cls(tuple(tag for spelling in spellings if spelling and (tag := find_regional(spelling))))

    def tag(self, language: str | None) -> str | None:
        return next((tag for tag in self.tags if find_language(tag) == language), None)

    def matches(self, name: str) -> bool:
        return find_regional(_field_code(name)) in self.tags

    def excludes(self, name: str) -> bool:
        """Whether the field is for another region than the user's."""
        stated = find_regional(_field_code(name))
        return bool(stated and stated not in self.tags and self.tag(find_language(stated)))


ANY_REGION = Regions()


def named_pair(file: str) -> tuple[str, str] | None:
    """The languages of a name such as `news.en-de.tsv`."""
    return next(iter(find_pairs(Path(file).name).values()), None)


def text_fields(
    names: Sequence[str], pair: tuple[str, str] | None, regions: Regions = ANY_REGION
) -> dict[str, list[int]]:
    """Each language, with the numbers of its plainest fields. `source` and `target` stand for those of `pair`."""
    fields = plainest(names, _field_language, regions)
    for number, name in enumerate(names):
        if pair and (role := _ROLES.get(name.strip().lower())) is not None:
            fields.setdefault(pair[role], [number])
    return dict(sorted(fields.items(), key=lambda field: field[1]))


def plainest(names: Sequence[str], language_of: Callable[[str], str | None], regions: Regions) -> dict[str, list[int]]:
    """Each language's first choice of `names`, by number: the user's region, then `de`, `de-AT` and `de_mt`."""
    ranked: dict[str, dict[tuple[bool, int, bool], list[int]]] = {}
    for number, name in enumerate(names):
        if language := language_of(name):
            words = _telling_words(name)
            rank = not regions.matches(name), len(words), "-" in "".join(words)
            ranked.setdefault(language, {}).setdefault(rank, []).append(number)
    return {language: ranks[min(ranks)] for language, ranks in ranked.items()}


def rival_names(fields: Mapping[str, list[int]], names: Sequence[str]) -> dict[str, list[str]]:
    """The languages that have several equally plain fields, with the names of those."""
    return {language: [names[number] for number in numbers] for language, numbers in fields.items() if numbers[1:]}


def is_null(value: Any) -> bool:
    """pandas writes a missing value as NaN."""
    return value is None or value != value


def is_document_field(name: str) -> bool:
    return _plain(name) in _DOCUMENT_FIELDS


def language_field(language: str) -> str:
    """The name to store a language under."""
    return "ind" if language == "id" else language


class DocumentField:
    """`--doc-id FIELD[:REGEX]`. Without it, or in a record that lacks that field, a usual name such as `doc_id`."""

    def __init__(self, option: str | None) -> None:
        # A TMX property's name may have `::` in it.
        self.name, *pattern = re.split(r"(?<!:):(?!:)", option or "", maxsplit=1)
        try:
            self._pattern = re.compile(pattern[0]) if pattern else None
        except re.error as error:
            raise UserError(f'--doc-id: "{pattern[0]}" is not a regular expression ({error}). Correct it.') from error

    def find(self, fields: Iterable[str]) -> str | None:
        """The name of the field that gives the record's document."""
        return _find(tuple(fields), self.name)

    def was_named(self, field: str | None) -> bool:
        return field is not None and _plain(field) == _plain(self.name)

    def advice(self, example: str) -> str:
        """For ids that group nothing, such as `example`."""
        numbered = re.fullmatch(r".+([\W_])\d+", example)
        option = f"'{self.name}:(.+){re.escape(numbered[1])}'" if numbered else f"{self.name}:REGEX"
        return (
            f'{self.name} differs in every record, such as "{example}". '
            f"If a part of it names the document, give --doc-id {option}."
        )

    def read(self, fields: Mapping[str, Any], field: str | None, file: str, line: int) -> str | None:
        """The id in the `field` that `find` gave."""
        value = None if field is None else fields[field]
        name = "" if is_null(value) or isinstance(value, list | dict) else clean_segment(str(value))
        if not (name and self._pattern and self.was_named(field)):
            return name or None
        if match := self._pattern.search(name):
            return match[min(self._pattern.groups, 1)]
        raise UserError(f'{file}:{line}: {field} "{name}" does not match "{self._pattern.pattern}". Correct --doc-id.')


@cache
def _field_language(name: str) -> str | None:
    """Of a name such as `de`, `German`, `text_de` or `Target (de-DE)`, but not `de_id` or `de_file`."""
    is_other = not _NOT_LANGUAGES.isdisjoint(map(str.lower, _telling_words(clean_segment(name))))
    return None if is_other or not (code := _field_code(name)) else find_language(code)


@cache
def _field_code(name: str) -> str:
    """The part of a name that spells its language, with any region. Empty if there is none."""
    words = _telling_words(name := clean_segment(name))
    for spelling in ("_".join(words), " ".join(words)) if words else ():
        if (language := find_language(spelling)) and tag_is_valid(language):
            return spelling
    return _qualified_code(name)


def _qualified_code(name: str) -> str:
    """Of a name as localisation tools write it: `German (de)`, `German (Austria)` or `Chinese (Traditional)`."""
    parts = _QUALIFIED.fullmatch(name)
    if not (parts and (language := find_language(parts[1]))):
        return ""
    with suppress(LookupError):
        return f"{language}_{find_name('territory', parts[2], 'en').territory}"
    stated = parts[2] if find_language(parts[2]) else name
    return stated if (find_language(stated) or "").partition("-")[0] == language else ""


def _telling_words(name: str) -> list[str]:
    return [word for word in _WORDS.findall(name) if word.lower() not in _FILLERS]


@lru_cache(maxsize=256)
def _find(names: tuple[str, ...], wanted: str) -> str | None:
    spellings = {_plain(name): name for name in reversed(names)}
    return next((spellings[name] for name in (_plain(wanted), *_DOCUMENT_FIELDS) if name and name in spellings), None)


@lru_cache(maxsize=256)
def _plain(name: str) -> str:
    """TMX starts the names of its users' properties with `x-`."""
    return re.sub(r"[\W_]", "", clean_segment(name).lower().removeprefix("x-"))
