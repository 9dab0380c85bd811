"""Segments and documents that a reference or an output leaves blank."""

from itertools import islice

from docmt.progress import counted, log
from docmt.scoring.comparison import Comparison, Text


def fill_gaps(references: list[Text]) -> list[Text]:
    """A blank in one reference takes another's text. Left blank, it would excuse a short output."""
    lengths = [*map(len, references[0].documents)]
    if any([*map(len, reference.documents)] != lengths for reference in references):
        return references
    rows = [*zip(*(reference.segments for reference in references), strict=True)]
    filled = []
    for number, reference in enumerate(references):
        segments = (row[number] or next(filter(None, row), "") for row in rows)
        filled.append(Text(reference.name, [[*islice(segments, length)] for length in lengths]))
    return filled


def blank_unreferenced(comparison: Comparison) -> None:
    """Text that no reference translates would count as wrong throughout. Blank, it counts for nothing."""
    blanked = set()
    for number, ours in enumerate(comparison.references[0].documents):
        for system in comparison.systems if not all(ours) else ():
            theirs = system.documents[number]
            for row in range(len(theirs)) if len(theirs) == len(ours) else ():
                if theirs[row] and not ours[row]:
                    theirs[row] = ""
                    blanked.add((number, row))
    if blanked:
        title = comparison.titles[min(blanked)[0]]
        log.warning('Leaving out %s without a reference, the first in "%s".', counted(len(blanked), "segment"), title)


def note_missing_documents(comparison: Comparison) -> None:
    for system in comparison.systems:
        rows = zip(comparison.titles, comparison.references[0].documents, system.documents, strict=True)
        if missing := [title for title, ours, theirs in rows if any(ours) and not any(theirs)]:
            message = '%s has no text for %s, such as "%s". That counts as an empty translation.'
            log.warning(message, system.name, counted(len(missing), comparison.unit), missing[0])
