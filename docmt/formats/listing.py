"""The file of `--docs`: a document id for each line of a text, or the zero-based line at which each document starts."""

import re
from itertools import groupby, pairwise
from pathlib import Path

from docmt.document import clean_segment
from docmt.errors import UserError
from docmt.formats.content import lines_of
from docmt.formats.fields import is_document_field

# A document's id and its lines.
Span = tuple[str | None, range]

_OFFSET = re.compile(r"\d{1,18}")


def listed_spans(docs: Path, text: str, lengths: range) -> list[Span]:
    """`lengths` are the numbers of lines that the file `text` may be said to have, as blank ones may end it."""
    entries = filter(None, map(clean_segment, lines_of(docs)))
    runs = [(entry, sum(1 for _ in equal)) for entry, equal in groupby(entries)]
    # A header, unless the text needs it as the id of its first line.
    if runs and runs[0][1] == 1 and is_document_field(runs[0][0]) and sum(size for _, size in runs) != lengths[0]:
        del runs[0]
    count, lines = 0, lengths[-1]
    spans: list[Span] = [(entry, range(count, count := count + size)) for entry, size in runs]
    # A title would shift every id by a line, and a blank line at the text's end would hide that.
    may_be_title = count > lengths[0] and len(runs) > 1 and runs[0][1] == 1 < runs[1][1]
    if count in lengths and not may_be_title:
        if len(runs) == count > 1 and all("\t" in entry for entry, _ in runs):
            raise UserError(
                f"{docs} has several columns, which make each line a document. Keep only the column of document ids."
            )
        return spans
    starts = [int(entry) for entry, _ in runs if _OFFSET.fullmatch(entry)]
    if len(starts) == count and starts[:1] == [0] and starts == sorted(set(starts)) and starts[-1] <= lines:
        return [(None, range(start, stop)) for start, stop in pairwise([*starts, lines]) if start < stop]
    raise UserError(
        f"{docs} has {count:,} entries, which do not describe the {lines:,} lines of {text}. "
        "Give a document id for every line, or rising start offsets that begin with 0, with no title above them."
    )
