"""Translating a file, and where its translation goes."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.base import CorpusFile
from docmt.progress import log
from docmt.translation.translator import Translation, Translator

_MOST_DOUBTS_SHOWN = 20
_QUOTED_CHARACTERS = 50


def translate_file(translator: Translator, file: CorpusFile) -> str | bytes:
    source = translator.source
    file.check_holds(source, "Give the source file, or name its language with --src.")
    documents = file.documents(source)
    translation = translator.translate([document.segments for document in documents])
    _report(translation, file.name, documents)
    return file.translated(translation.documents, source, translator.target)


def _report(translation: Translation, name: str, documents: list[Document]) -> None:
    if in_context := [sentence for sentence in translation.sentences if sentence.in_context]:
        fell_back = sum(sentence.fell_back for sentence in in_context)
        share = f"{fell_back:,} of {len(in_context):,} sentences ({fell_back / len(in_context):.1%})"
        log.info("%s fell back to their draft, translated without context.", share)
    places = [place for document in documents for place in zip(document.segment_lines, document.segments, strict=True)]
    for number, doubt in islice(translation.doubts.items(), _MOST_DOUBTS_SHOWN):
        line, text = places[number]
        log.warning('%s:%d: the translation of "%s" %s.', name, line, text.strip()[:_QUOTED_CHARACTERS], doubt)
    if len(translation.doubts) > _MOST_DOUBTS_SHOWN:
        log.warning("%s: %d more translations are doubtful.", name, len(translation.doubts) - _MOST_DOUBTS_SHOWN)


def output_paths(inputs: Sequence[Path], option: str | None) -> Sequence[Path | None]:
    """One for each input, or one for standard input. None is standard output."""
    if option is None or option == "-":
        if len(inputs) > 1:
            raise UserError("Several inputs need a folder for their translations. Name one with -o.")
        return [None]
    output = Path(option)
    into_folder = len(inputs) > 1 or output.is_dir() or option.endswith("/")
    if into_folder and (output.is_file() or not inputs):
        wanted = "a folder, as there are several inputs" if inputs else "a file, as standard input has no name"
        raise UserError(f"Cannot write to {output}. Give -o {wanted}.")
    paths = [output / path.name for path in inputs] if into_folder else [output]
    if len(set(paths)) < len(paths):
        raise UserError("Two inputs have the same name, so their translations would too. Translate them apart.")
    for path in paths:
        if path.is_file() and any(source.is_file() and path.samefile(source) for source in inputs):
            raise UserError(f"{path} is an input and would be overwritten. Give -o another path.")
    return paths
