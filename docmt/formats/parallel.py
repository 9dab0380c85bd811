"""Laying the sides of a corpus beside each other. Sides of unequal length are never zipped."""

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.base import CorpusFile


def check_counts(first: CorpusFile, ours: Document, second: CorpusFile, theirs: Document) -> None:
    if len(ours.segments) != len(theirs.segments):
        title = f'document "{theirs.id}"' if theirs.id else "the document"
        where = "in another language" if first is second else f"at {first.name}:{ours.line}"
        raise UserError(
            f"{second.name}:{theirs.line}: {title} has {len(theirs.segments):,} segments, "
            f"but {len(ours.segments):,} {where}. Realign the document or remove it."
        )


def in_same_order(
    first: CorpusFile, ours: list[Document], second: CorpusFile, theirs: list[Document]
) -> list[Document]:
    """`theirs`, with each document opposite its counterpart in `ours`: by id where the ids are the same set."""
    if len(ours) != len(theirs):
        raise UserError(
            f"{second.name} has {len(theirs):,} documents but {first.name} has {len(ours):,}. "
            "Give files that hold the same documents."
        )
    by_id = {document.id: document for document in theirs}
    if None not in by_id and len(by_id) == len(theirs) and by_id.keys() == {document.id for document in ours}:
        return [by_id[document.id] for document in ours]
    for our, their in zip(ours, theirs, strict=True):
        if our.id is not None and their.id is not None and our.id != their.id:
            raise UserError(
                f'{second.name}:{their.line}: document "{their.id}" stands opposite "{our.id}" of {first.name}. '
                "Give files that hold the same documents."
            )
    return theirs
