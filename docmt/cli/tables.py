"""Results as tables, on standard output."""

import io
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from docmt.cli.notices import fitted

_FILE_WIDTH = 1_000


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str] = ()) -> None:
    """A row's first cell names it, and the others are numbers. Users' text stays text."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    rows = list(rows)
    # A narrow terminal may fold a name, but never a number or a word of its heading.
    by_column = zip_longest(headers, *rows, fillvalue="")
    widths = [max(map(len, [*header.split(), *cells]), default=0) for header, *cells in by_column]
    columns = [Column(header, justify="right", min_width=width) for header, width in zip(headers, widths, strict=True)]
    table = Table(
        Column(headers[0], overflow="fold"), *columns[1:], box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )
    for row in rows:
        table.add_row(*row)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _FILE_WIDTH)
    console.print(table, crop=False)
    if text := "\n".join(notes):
        console.print(f"\n{fitted(text, sys.stdout)}", style="dim", soft_wrap=True)
