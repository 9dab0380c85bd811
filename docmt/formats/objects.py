"""The layouts of a JSON object or a Parquet row.

A document is `{"id": "talk-1", "en": ["…"], "de": ["…"]}`, and a sentence is `{"en": "…", "de": "…"}`.
Hugging Face puts the languages of either one level down, under `translation`.
"""

from functools import lru_cache
from typing import Any

from docmt.errors import UserError
from docmt.formats.base import NotACorpusError
from docmt.formats.fields import field_language, language_field
from docmt.formats.records import Record, RecordFile
from docmt.languages import find_language

EXAMPLE = '{"id": "talk-1", "en": ["Hello.", "Bye."], "de": ["Hallo.", "Tschüss."]}'
_NESTED = "translation"


class ObjectFile(RecordFile):
    def check_holds(self, language: str | None, remedy: str) -> None:
        super().check_holds(language, remedy)
        for record in self.records():
            if language and record.is_document and language not in record.texts:
                raise UserError(
                    f'{self.name}:{record.line}: there is no "{language}" text. Add it or remove this line.'
                )

    def _record(self, line: int, fields: Any, *, is_first: bool) -> Record:
        holder = _holder(fields) if isinstance(fields, dict) else {}
        keys = _language_keys(tuple(holder), holder is not fields)
        texts = {language: holder[key] for language, key in keys.items() if isinstance(holder[key], list)}
        if is_document := bool(texts):
            texts = {language: ["" if text is None else text for text in texts[language]] for language in texts}
        else:
            texts = {language: [holder[key]] for language, key in keys.items() if isinstance(holder[key], str)}
        if not texts and (not keys or any(holder[key] is not None for key in keys.values())):
            refusal = NotACorpusError if is_first else UserError
            raise refusal(f"{self.name}:{line}: no key is a language that has text. Write each record as {EXAMPLE}")
        for language, segments in texts.items() if is_document else ():
            if not all(isinstance(segment, str) for segment in segments):
                raise UserError(
                    f'{self.name}:{line}: "{keys[language]}" holds something other than text. Quote each segment.'
                )
        return Record(line, texts, fields, is_document)

    def _translated_objects(self, translations: list[list[str]], source: str, target: str) -> list[dict[str, Any]]:
        objects = []
        for record, segments in zip(self.records(), self._deal(translations, source), strict=True):
            objects.append(fields := dict(record.fields))
            holder = _holder(fields)
            key = _language_keys(tuple(holder), holder is not fields).get(target, language_field(target))
            holder[key] = segments if record.is_document else segments[0]
        return objects


def _holder(fields: dict[str, Any]) -> dict[str, Any]:
    return fields[_NESTED] if isinstance(fields.get(_NESTED), dict) else fields


@lru_cache(maxsize=256)
def _language_keys(keys: tuple[str, ...], nested: bool) -> dict[str, str]:
    """Each language, with its key. Under `translation`, even `id` is a language."""
    read = find_language if nested else field_language
    return {language: key for key in keys if (language := read(key))}
