"""Translating a file, and where its translation goes."""

from collections.abc import Sequence
from pathlib import Path

from docmt.errors import UserError
from docmt.formats.base import CorpusFile
from docmt.translation.translator import Translator


def translate_file(translator: Translator, file: CorpusFile) -> str:
    source = translator.source
    file.check_holds(source, "Give the source file, or name its language with --src.")
    translations = translator.translate([document.segments for document in file.documents(source)])
    return file.translated(translations, source, translator.target)


def output_paths(inputs: Sequence[Path], output: Path | None) -> Sequence[Path | None]:
    """One for each input, or one for standard input. None is standard output."""
    if output is None:
        if len(inputs) > 1:
            raise UserError("Several inputs need a folder for their translations. Name one with -o.")
        return [None]
    into_folder = len(inputs) > 1 or output.is_dir()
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
