"""Progress and notices, on standard error. Python callers see progress once they set `log` to INFO."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

SECONDS_BETWEEN_LINES = 10

log = logging.getLogger("docmt")
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Advance(Protocol):
    def __call__(self, amount: int, note: str = "") -> None: ...


@contextmanager
def track(title: str, total: int, unit: str, done: int = 0, *, summary: bool = True) -> Iterator[Advance]:
    """Show a task's rate and ETA: as a bar on a terminal, else as a plain line now and then.

    With `summary`, a line stays once the task is done.
    """
    live = console.is_terminal and log.isEnabledFor(logging.INFO)
    status_column = TextColumn("{task.fields[status]}", markup=False, table_column=Column(no_wrap=True))
    bar = Progress("{task.description}", BarColumn(None), status_column, console=console, transient=True)
    task = bar.add_task(title, total=total, completed=done, status=f"{done:,}/{total:,} {unit}")
    started = last_line = time.monotonic()
    done_at_start = done

    def advance(amount: int, note: str = "") -> None:
        nonlocal done, last_line
        done += amount
        now = time.monotonic()
        rate = (done - done_at_start) / max(now - started, 1e-6)
        eta = timedelta(seconds=round((total - done) / rate)) if rate else "unknown"
        pace = f"{rate:,.0f}" if rate >= 100 else f"{rate:.2f}"
        status = ", ".join(filter(None, [f"{done:,}/{total:,} {unit}", f"{pace}/s", f"ETA {eta}", note]))
        if live:
            bar.update(task, completed=done, status=status)
        if (summary and done == total) or (not live and now - last_line >= SECONDS_BETWEEN_LINES):
            log.info("%s: %s", title, status)
            last_line = now

    if live:
        with bar:
            yield advance
    else:
        yield advance
