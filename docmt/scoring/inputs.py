"""Reading the files that `score` is given into a Comparison."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats import read_file, share_boundaries
from docmt.formats.base import CorpusFile
from docmt.formats.fields import ANY_REGION, Regions
from docmt.scoring.comparison import Comparison, Text
from docmt.scoring.gaps import blank_unreferenced, fill_gaps, note_missing_documents
from docmt.scoring.placement import Frame


@dataclass(frozen=True)
class Inputs:
    """A file that names its references and systems, as WMT's XML does, may be given as either alone."""

    outputs: Sequence[Path]
    references: Sequence[Path]
    language: str | None = None
    docs: Path | None = None
    doc_id: str | None = None
    source: Path | None = None
    # Only these, in this order.
    system_names: Sequence[str] = ()
    reference_names: Sequence[str] = ()
    regions: Regions = ANY_REGION


class _Version(NamedTuple):
    """A reference or a system's output: a whole file, or a named part of one."""

    path: Path
    part: str | None
    file: CorpusFile


def read_comparison(inputs: Inputs) -> Comparison:
    """The first reference gives the documents."""
    read = partial(read_file, doc_id=inputs.doc_id, regions=inputs.regions)
    files = {path: read(path) for path in dict.fromkeys((*inputs.references, *inputs.outputs))}
    references = _versions(inputs.references, files, "reference", inputs.reference_names, inputs.language)
    systems = _versions(inputs.outputs, files, "system", inputs.system_names, inputs.language)
    first = next(iter(references.values()))
    share_boundaries([first.file], inputs.docs)
    language = inputs.language or _translated_language(first.file, next(iter(systems.values())).file)
    for version in (*references.values(), *systems.values()):
        version.file.check_holds(language, "Give the translated file, or name the language with --tgt.")
    frame = Frame(first.file, language)
    source = read(inputs.source) if inputs.source else files[first.path]
    source_language = next((code for code in source.languages if code != language), None)
    comparison = Comparison(
        titles=frame.titles(),
        references=fill_gaps([frame.cut(name, version.file, language) for name, version in references.items()]),
        systems=[frame.cut(name, version.file, language) for name, version in systems.items()],
        source=frame.cut("Source", source, source_language) if inputs.source or source_language else None,
        language=language,
        marked=first.file.marked,
    )
    for name, version in systems.items():
        if comparison.source and source_language in version.file.languages:
            _check_order(frame.cut(name, version.file, source_language), comparison.source, source.name)
    note_missing_documents(comparison)
    if first.file.blank_is_missing:
        blank_unreferenced(comparison)
    return comparison


def _versions(
    paths: Sequence[Path], files: dict[Path, CorpusFile], role: str, wanted: Sequence[str], language: str | None
) -> dict[str, _Version]:
    """The references or the systems by name: those in `paths`, or without any, those that the other files name."""
    lack = {"reference": "reference. Give one with --ref", "system": "system's output. Give one as HYP"}[role]
    found = []
    for path in paths or files:
        named = {"reference": files[path].references(), "system": files[path].systems()}
        if paths and not named[role] and any(named.values()):
            raise UserError(f"{path} holds no {lack}.")
        parts = [_Version(path, name, part) for name, part in named[role].items()]
        in_language = [v for v in parts if not (language and v.file.languages) or language in v.file.languages]
        found += in_language or parts or [_Version(path, None, files[path])] * bool(paths)
    if not found:
        raise UserError(f"There is no {lack}.")
    versions = dict(zip(_names(found), found, strict=True))
    if unknown := [name for name in wanted if name not in versions]:
        raise UserError(f'There is no {role} "{unknown[0]}". Choose from: {", ".join(versions)}.')
    return {name: versions[name] for name in wanted or versions}


def _names(versions: list[_Version]) -> list[str]:
    """Short names, with the path where two files share one. What is given twice is numbered."""
    short = [version.part or version.path.name for version in versions]
    files = Counter(name for name, _ in {(name, version.path) for name, version in zip(short, versions, strict=True)})
    names = [
        name if files[name] == 1 else ": ".join(filter(None, [str(version.path), version.part]))
        for name, version in zip(short, versions, strict=True)
    ]
    return [f"{name} ({row + 1})" if name in names[:row] else name for row, name in enumerate(names)]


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


def _check_order(translated: Text, source: Text, source_file: str) -> None:
    """An output that holds its source shows whether its rows have been sorted or shuffled."""
    ours, theirs = source.segments, translated.segments
    if ours != theirs and sorted(ours) == sorted(theirs):
        our, their = next(pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1])
        raise UserError(
            f'{translated.name} translates "{their[:40]}" where {source_file} has "{our[:40]}". '
            "Put its rows in the reference's order."
        )
