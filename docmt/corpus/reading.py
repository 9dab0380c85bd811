"""Reading the sides of a corpus into parallel documents."""

from dataclasses import dataclass
from pathlib import Path

from docmt.corpus.pairing import Sides
from docmt.document import ParallelDocument, clean_segment
from docmt.errors import UserError
from docmt.formats import share_boundaries
from docmt.formats.parallel import check_counts, in_same_order
from docmt.formats.text import PlainText


@dataclass(frozen=True)
class Corpus:
    name: str
    # Without document marks there is one "document", whose segments are unrelated sentences.
    marked: bool
    documents: list[ParallelDocument]


def read_corpus(sides: Sides, docs: Path | None) -> Corpus:
    """`docs` gives the boundaries of plain-text sides."""
    files = list(sides.values())
    share_boundaries(files, docs if any(isinstance(file, PlainText) for file in files) else None)
    lead_language, lead = next(iter(sides.items()))
    order = lead.documents(lead_language)
    columns = [in_same_order(lead, order, file, file.documents(language)) for language, file in sides.items()]
    documents = []
    for versions in zip(*columns, strict=True):
        present = [side for side in zip(sides, files, versions, strict=True) if side[2].segments]
        if not present:
            continue
        language, first_file, first = present[0]
        if len(present) == 1:
            raise UserError(
                f"{first_file.name}:{first.line}: the document has {language} text only. "
                "Add its translation or remove it."
            )
        for _, file, version in present[1:]:
            check_counts(first_file, first, file, version)
        texts = {language: [*map(clean_segment, version.segments)] for language, _, version in present}
        documents.append(ParallelDocument(first.id, texts))
    return Corpus(Path(lead.name).name, all(file.marked for file in files), documents)
