"""What the name of a column, a JSON key or a TMX property says: a language, or a record's document."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from docmt.errors import UserError
from docmt.languages import find_language

_WORDS = re.compile(r"[^\s_():\[\]]+")
_FILLERS = {"text", "sentence", "sentences", "segment", "segments", "translation", "source", "target", "src", "tgt"}
# Usual field names that are also language codes. Indonesian's key is `ind`.
_NOT_LANGUAGES = {"id", "doc", "url", "uri", "ref", "hyp", "trg", "key", "row", "seg", "num", "tag", "pos"}
_DOCUMENT_FIELDS = ("docid", "documentid", "doc", "document", "talkid", "articleid", "id")


@cache
def field_language(name: str) -> str | None:
    """Of a name such as `de`, `German`, `text_de` or `Target (de-DE)`."""
    words = [word for word in _WORDS.findall(name) if word.lower() not in _FILLERS]
    if not words or words[0].lower() in _NOT_LANGUAGES:
        return None
    return find_language("_".join(words)) or find_language(" ".join(words))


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

    def find(self, fields: Mapping[str, Any]) -> str | None:
        """The name of the field that gives the record's document."""
        return _find(tuple(fields), self.name)

    def was_named(self, field: str | None) -> bool:
        return field is not None and _plain(field) == _plain(self.name)

    def read(self, fields: Mapping[str, Any], file: str, line: int) -> str | None:
        field = self.find(fields)
        value = None if field is None else fields[field]
        name = "" if value is None or isinstance(value, list | dict) else str(value).strip()
        if not (name and self._pattern and self.was_named(field)):
            return name or None
        if match := self._pattern.search(name):
            return match[min(self._pattern.groups, 1)]
        raise UserError(f'{file}:{line}: {field} "{name}" does not match "{self._pattern.pattern}". Correct --doc-id.')


@lru_cache(maxsize=256)
def _find(names: tuple[str, ...], wanted: str) -> str | None:
    spellings = {_plain(name): name for name in reversed(names)}
    return next((spellings[name] for name in (_plain(wanted), *_DOCUMENT_FIELDS) if name and name in spellings), None)


@lru_cache(maxsize=256)
def _plain(name: str) -> str:
    """TMX starts the names of its users' properties with `x-`."""
    return re.sub(r"[\W_]", "", name.lower().removeprefix("x-"))
