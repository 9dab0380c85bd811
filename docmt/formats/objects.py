"""The layouts of a JSON object or a Parquet row.

A document is `{"id": "talk-1", "en": ["…"], "de": ["…"]}`, and a sentence is `{"en": "…", "de": "…"}`.
Hugging Face puts the languages of either one level down, under `translation`.
"""

from functools import lru_cache
from typing import Any

from docmt.errors import UserError
from docmt.formats.base import NotACorpusError
from docmt.formats.fields import Regions, is_null, language_field, named_pair, plainest, rival_names, text_fields
from docmt.formats.records import Record, RecordFile
from docmt.languages import find_language

EXAMPLE = '{"id": "talk-1", "en": ["Hello.", "Bye."], "de": ["Hallo.", "Tschüss."]}'
_NESTED = "translation"


class ObjectFile(RecordFile):
    def _record(self, line: int, fields: Any, *, is_first: bool) -> Record:
        holder = _holder(fields) if isinstance(fields, dict) else {}
        keys, rivals = _language_keys(tuple(holder), holder is not fields, self.name, self._regions)
        self.rivals |= rivals
        texts = {language: [holder[key]] for language, key in keys.items() if isinstance(holder[key], str)}
        if len(texts) == len(keys) > 0:
            return Record(line, texts, fields)
        if _is_document(holder, keys):
            lists = {language: key for language, key in keys.items() if isinstance(holder[key], list)}
            return Record(
                line, {code: self._segments(line, key, holder[key]) for code, key in lists.items()}, fields, True
            )
        for language, key in keys.items():
            # A spreadsheet makes a number of a cell such as "2024". A key such as `no` never has text.
            if language in self.languages and type(holder[key]) in (int, float) and not is_null(holder[key]):
                texts[language] = [str(holder[key])]
        if not texts and not _is_empty(fields, [holder[key] for key in keys.values()]):
            refusal = NotACorpusError if is_first else UserError
            cause = "no key is a language that has text" if isinstance(fields, dict) else "this is not one object"
            raise refusal(f"{self.name}:{line}: {cause}. Write each record as {EXAMPLE}")
        return Record(line, texts, fields)

    def _segments(self, line: int, key: str, values: list[Any]) -> list[str]:
        segments = ["" if is_null(value) else value for value in values]
        if not all(isinstance(segment, str) for segment in segments):
            raise UserError(f'{self.name}:{line}: "{key}" holds something other than text. Quote each segment.')
        return segments

    def _translated_objects(self, translations: list[list[str]], source: str, target: str) -> list[dict[str, Any]]:
        """A record without the source stays as it is."""
        objects = []
        for record, segments in zip(self.records(), self._deal(translations, source), strict=True):
            objects.append(fields := dict(record.fields))
            holder = _holder(fields)
            keys, rivals = _language_keys(tuple(holder), holder is not fields, self.name, self._regions)
            if source in record.texts:
                present = [keys[target]] if target in keys and target not in rivals else []
                key = self._target_field(target, present, language_field(target))
                holder[key] = segments if record.is_document else segments[0]
        return objects


def may_hold_text(key: str, file: str) -> bool:
    return key.lower() == _NESTED or bool(text_fields([key], named_pair(file)))


def _holder(fields: dict[str, Any]) -> dict[str, Any]:
    nested = fields.get(_nested_key(tuple(fields)))
    return nested if isinstance(nested, dict) else fields


@lru_cache(maxsize=256)
def _nested_key(keys: tuple[str, ...]) -> str:
    return next((key for key in keys if key.lower() == _NESTED), _NESTED)


def _is_empty(fields: Any, texts: list[Any]) -> bool:
    """An empty row, as a table that was turned into objects has it."""
    if not isinstance(fields, dict):
        return False
    return fields.get(_NESTED, False) is None or all(map(is_null, texts or fields.values()))


def _is_document(holder: dict[str, Any], keys: dict[str, str]) -> bool:
    """Almost any three letters are a language's code, as `ner` and `set` are, so the shorter codes decide."""
    kinds = [(len(code) == 2, type(holder[key])) for code, key in keys.items()]
    return (True, list) in kinds or ((False, list) in kinds and (True, str) not in kinds)


@lru_cache(maxsize=256)
def _language_keys(
    keys: tuple[str, ...], nested: bool, file: str, regions: Regions
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each language with its key, and those that have several. Under `translation`, even `id` is a language."""
    found = plainest(keys, find_language, regions) if nested else text_fields(keys, named_pair(file), regions)
    return {language: keys[numbers[0]] for language, numbers in found.items()}, rival_names(found, keys)
