"""Results as tables, on standard output."""

from collections.abc import Iterable, Sequence


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str] = ()) -> None:
    """A row's first cell names it, and the others are numbers. Users' text stays text."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(header, justify="right", overflow="fold") for header in headers[1:]]
    table = Table(Column(headers[0], overflow="fold"), *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    if text := "\n".join(notes):
        console.print(f"\n{text}", style="dim", soft_wrap=True)
