"""Finding out how a table is written: its header, its separator and its quoting."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from docmt.formats.base import NotACorpusError
from docmt.formats.content import Content
from docmt.formats.fields import Regions, is_document_field, named_pair, text_fields
from docmt.languages import find_language

MOST_TITLE_LINES, _LINES_SAMPLED = 20, 1_000
# In TSV, a cell that a spreadsheet quoted for the quotation marks in it, and marks that no spreadsheet leaves so.
_QUOTED_CELL = re.compile(r'(?:^|\t)"[^"\t]*(?:""[^"\t]*)+"(?:\t|$)')
_BARE_QUOTE = re.compile(r'(?:^|\t)(?:[^"\t]+"|"[^"\t]*"[^"\t])')
# Excel also quotes a cell for a comma in it.
_COMMA_CELL = re.compile(r'"[^",]*,[^"]*"')


@dataclass(frozen=True)
class Header:
    # 0 for a table without one.
    line: int
    separator: str
    names: list[str]
    # For each language, those that have an equal claim to it.
    columns: dict[str, list[int]]
    # Whether a space follows the separators, as in a typed table. Elsewhere such a space is the cell's own.
    is_padded: bool = False


def find_header(content: Content, regions: Regions) -> Header:
    lines = [line[:10_000].replace("\r", "") for line in islice(content.lines(), _LINES_SAMPLED)]
    pair, headers = named_pair(content.name), []
    # The order decides only for a table of one column.
    for separator in ",;\t|" if ".csv" in content.name.lower() else "\t,;|":
        needs_none = pair and separator == "\t" and next(filter(str.strip, lines), "").count("\t") == 1
        if possible := list(_possible_headers(lines, separator, pair, regions, titles_are_marked=bool(needs_none))):
            headers.append(max(possible, key=lambda header: _claim(header, lines)))
        elif pair and needs_none:
            headers.append(Header(0, "\t", list(pair), {pair[0]: [0], pair[1]: [1]}))
    if headers:
        return max(headers, key=lambda header: _likelihood(header, lines))
    raise NotACorpusError(
        f"{content.name}: no header names a language. Start the table with a row such as `doc,en,de`, "
        "or name the file as in news.en-de.tsv if it has `source` and `target`, or is a TSV of two columns."
    )


def is_quoted(content: Content, header: Header) -> bool:
    """Corpora leave the quotation marks in TSV as they are, and spreadsheets quote cells as in CSV."""
    if header.separator != "\t":
        return True
    for number, line in enumerate(content.lines(), start=1):
        if '"' in line and number >= header.line:
            if _BARE_QUOTE.search(line) and line.count("\t") + 1 == len(header.names):
                return False
            if number == header.line or _QUOTED_CELL.search(line) or line.count("\t") + 1 != len(header.names):
                return True
    lines = islice(content.lines(), header.line, None)
    cells = (cell for line in lines if "," in line or '"' in line for cell in line.split("\t"))
    quoted_for_comma = (_COMMA_CELL.fullmatch(cell) for cell in cells if "," in cell or '"' in cell)
    return bool(next(quoted_for_comma, None)) and all(quoted_for_comma)


def _possible_headers(
    lines: list[str], separator: str, pair: tuple[str, str] | None, regions: Regions, titles_are_marked: bool
) -> Iterator[Header]:
    """Rows that name languages and have nothing but titles above them.

    A title is narrower than the table, or marked by a colon as in `Project:,Manual`. Unless `titles_are_marked`, any
    line may be one if the header leaves no doubt.
    """
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines[:MOST_TITLE_LINES]]
    widest, after_gap = 0, False
    for number, names in enumerate(rows, start=1):
        filled = [name for name in map(str.strip, names) if name]
        columns = text_fields(names, pair, regions)
        is_plain = all(is_document_field(name) or text_fields([name], pair) for name in filled)
        wanted = len(columns.keys() & (pair or columns))
        is_sure = wanted > 1 and (is_plain or after_gap) and not _lists_languages(columns, rows[number:])
        if wanted and (len(filled) > widest or (is_sure and not titles_are_marked)):
            yield Header(number, separator, names, columns, is_padded=f"{separator} " in lines[number - 1])
            titles_are_marked |= len(columns) > 1
        after_gap = not filled
        widest = max(widest, 1 if filled and filled[0].endswith(":") else len(filled))


def _lists_languages(columns: dict[str, list[int]], rows: list[list[str]]) -> bool:
    """Whether one of the columns has a language in every row, so that the one on top is no more its name."""
    values = ([row[number] for row in rows if row[number:]] for number, *_ in columns.values())
    return any(all(map(find_language, column)) for column in values)


def _claim(header: Header, lines: list[str]) -> tuple[bool, int, int]:
    """A row such as `Yes, sir,Ja` names languages too, but its stray separator makes it wider than those below."""
    fits = any(line.count(header.separator) + 1 >= len(header.names) for line in lines[header.line :])
    return fits, len(header.columns) * fits, len(header.names) * fits


def _likelihood(header: Header, lines: list[str]) -> tuple[bool, float, bool, int]:
    """Cut at its commas, a sentence such as "Yes, no, maybe" names languages too. The rows below give it away."""
    is_divided, agreeing = len(header.names) > 1, []
    with suppress(csv.Error):
        for cells in filter(None, csv.reader(lines[header.line :], delimiter=header.separator)):
            agreeing.append((len(cells) > 1) == is_divided)
    return is_divided and header.separator == "\t", sum(agreeing) / max(len(agreeing), 1), is_divided, -header.line
