"""Finding out how a table is written: its header, its separator and its quoting."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from docmt.formats.base import NotACorpusError
from docmt.formats.content import Content
from docmt.formats.fields import field_language
from docmt.languages import find_pairs

_SEPARATORS = "\t,;|"
_MOST_TITLE_LINES = 20
_ROLES = {"source": 0, "src": 0, "target": 1, "tgt": 1, "trg": 1}
# In TSV, a cell that a spreadsheet quoted for the quotation marks in it, and marks that no spreadsheet leaves so.
_QUOTED_CELL = re.compile(r'(?:^|\t)"[^"\t]*(?:""[^"\t]*)+"(?:\t|$)')
_BARE_QUOTE = re.compile(r'(?:^|\t)(?:[^"\t]+"|"[^"\t]*"[^"\t])')


@dataclass(frozen=True)
class Header:
    # 0 for a table without one.
    line: int
    separator: str
    names: list[str]
    columns: dict[str, int]


def find_header(content: Content) -> Header:
    lines = list(islice(content.lines(), _MOST_TITLE_LINES))
    pair = next(iter(find_pairs(Path(content.name).name).values()), None)
    headers = [header for separator in _SEPARATORS for header in _possible_headers(lines, separator, pair)]
    if headers:
        return max(headers, key=lambda header: (len(header.columns), len(header.names)))
    if pair and next(filter(str.strip, lines), "").count("\t") == 1:
        return Header(0, "\t", list(pair), {pair[0]: 0, pair[1]: 1})
    raise NotACorpusError(
        f"{content.name}: no header names a language. Start the table with a row such as `doc,en,de`, "
        "or give a TSV of two columns a name such as news.en-de.tsv."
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
    return False


def _possible_headers(lines: list[str], separator: str, pair: tuple[str, str] | None) -> Iterator[Header]:
    """Rows that name languages and have nothing but narrower titles above them."""
    widest = 0
    for number, line in enumerate(lines, start=1):
        names = next(csv.reader([line[:10_000].replace("\r", "")], delimiter=separator, skipinitialspace=True))
        columns: dict[str, int] = {}
        for column, name in enumerate(names):
            role = _ROLES.get(name.strip().lower())
            if language := pair[role] if pair and role is not None else field_language(name.strip()):
                columns.setdefault(language, column)
        width = sum(bool(name.strip()) for name in names)
        if columns and width > widest and (pair is None or columns.keys() & pair):
            yield Header(number, separator, names, columns)
        widest = max(widest, width)
