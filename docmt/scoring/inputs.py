"""Reading the files that `score` is given into a Comparison."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from docmt.document import Document, clean_segment
from docmt.errors import UserError
from docmt.formats import read_file, share_boundaries
from docmt.formats.base import CorpusFile
from docmt.scoring.comparison import Comparison, Text
from docmt.scoring.placement import place


def read_comparison(
    outputs: Sequence[Path],
    references: Sequence[Path],
    docs: Path | None = None,
    language: str | None = None,
    source: Path | None = None,
) -> Comparison:
    """The first reference gives the documents."""
    files = {path: read_file(path) for path in (*references, *outputs)}
    first = files[references[0]]
    share_boundaries([first], docs)
    language = language or _translated_language(first, files[outputs[0]])
    for file in files.values():
        file.check_holds(language, "Give the translated file, or name the language with --tgt.")
    frame = _Frame(first, language)
    return Comparison(
        titles=frame.titles(),
        references=_fill_gaps([frame.cut(path.name, files[path], language) for path in references]),
        systems=[frame.cut(name, files[path], language) for name, path in zip(_names(outputs), outputs, strict=True)],
        source=_source(frame, read_file(source) if source else first, language, is_named=source is not None),
        language=language,
        marked=first.marked,
    )


class _Frame:
    """The reference's documents, at which every text is cut. Without boundaries, each segment is one."""

    def __init__(self, reference: CorpusFile, language: str | None) -> None:
        self.reference, self.documents = reference, reference.documents(language)
        if not any(segment.strip() for document in self.documents for segment in document.segments):
            raise UserError(f"{reference.name} holds no text. Give the reference translation with --ref.")

    def titles(self) -> list[str]:
        if not self.reference.marked:
            return [f"line {line}" for document in self.documents for line in document.segment_lines]
        numbered = enumerate(self.documents, start=1)
        return [document.id or f"document {number}" for number, document in numbered if document.segments]

    def cut(self, name: str, file: CorpusFile, language: str | None) -> Text:
        placed = place(file, file.documents(language), self.reference, self.documents)
        kept = compress(placed, (document.segments for document in self.documents))
        documents = [[*map(clean_segment, segments)] for segments in kept]
        return Text(name, documents if self.reference.marked else [[s] for segments in documents for s in segments])


def _translated_language(reference: CorpusFile, output: CorpusFile) -> str | None:
    """The reference's one language, or the one in which the output differs from it."""
    candidates = reference.languages
    if len(candidates) > 1:
        candidates = [language for language in candidates if language in output.languages]
    if len(candidates) > 1:
        candidates = [
            code for code in candidates if _texts(output.documents(code)) != _texts(reference.documents(code))
        ]
    if not reference.languages:
        candidates = output.languages
    return candidates[0] if len(candidates) == 1 else None


def _texts(documents: list[Document]) -> list[str]:
    return [segment for document in documents for segment in document.segments]


def _names(paths: Sequence[Path]) -> list[str]:
    """File names, or whole paths where those repeat. A file that is given twice is numbered."""
    names = [path.name for path in paths] if len({path.name for path in paths}) == len({*paths}) else [*map(str, paths)]
    return [f"{name} ({row + 1})" if name in names[:row] else name for row, name in enumerate(names)]


def _source(frame: _Frame, file: CorpusFile, target: str | None, is_named: bool) -> Text | None:
    """A file's first other language."""
    language = next((code for code in file.languages if code != target), None)
    return frame.cut("Source", file, language) if language or is_named else None


def _fill_gaps(references: list[Text]) -> list[Text]:
    """A blank in one reference takes another's text. Left blank, it would excuse a short output."""
    shapes = {tuple(map(len, reference.documents)) for reference in references}
    if len(references) == 1 or len(shapes) > 1:
        return references
    stand_ins = [
        [next(filter(None, segments), "") for segments in zip(*documents, strict=True)]
        for documents in zip(*(reference.documents for reference in references), strict=True)
    ]
    return [
        replace(
            reference,
            documents=[
                [segment or stand_in for segment, stand_in in zip(*pair, strict=True)]
                for pair in zip(reference.documents, stand_ins, strict=True)
            ],
        )
        for reference in references
    ]
