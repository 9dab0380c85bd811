"""The layouts of a JSON object or a Parquet row.

A document is `{"id": "talk-1", "en": ["…"], "de": ["…"]}`, and a sentence is `{"en": "…", "de": "…"}`.
Hugging Face puts the languages of either one level down, under `translation`.
"""

from functools import lru_cache
from typing import Any

from docmt.errors import UserError
from docmt.formats.base import NotACorpusError
from docmt.formats.fields import language_field, named_pair, text_fields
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
        keys = _language_keys(tuple(holder), holder is not fields, self.name)
        texts = {language: holder[key] for language, key in keys.items() if isinstance(holder[key], list)}
        if is_document := bool(texts) and _is_document(holder, keys):
            texts = {language: ["" if text is None else text for text in texts[language]] for language in texts}
        else:
            texts = {language: [holder[key]] for language, key in keys.items() if isinstance(holder[key], str)}
        if not texts and not all(holder.get(key, False) is None for key in keys.values() or [_NESTED]):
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
            if keys := _language_keys(tuple(holder), holder is not fields, self.name):  # Or `translation` is null.
                holder[keys.get(target, language_field(target))] = segments if record.is_document else segments[0]
        return objects


def _holder(fields: dict[str, Any]) -> dict[str, Any]:
    return fields[_NESTED] if isinstance(fields.get(_NESTED), dict) else fields


def _is_document(holder: dict[str, Any], keys: dict[str, str]) -> bool:
    """Almost any three letters are a language's code, as `ner` and `set` are, so the shorter codes decide."""
    kinds = [(len(code) == 2, type(holder[key])) for code, key in keys.items()]
    return (True, list) in kinds or ((False, list) in kinds and (True, str) not in kinds)


@lru_cache(maxsize=256)
def _language_keys(keys: tuple[str, ...], nested: bool, file: str) -> dict[str, str]:
    """Each language, with its key. Under `translation`, even `id` is a language."""
    if nested:
        return {language: key for key in keys if (language := find_language(key))}
    return {language: keys[number] for language, number in text_fields(keys, named_pair(file)).items()}
