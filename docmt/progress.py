"""Progress and notices, on standard error. Python callers see progress once they set `log` to INFO."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from typing import Protocol

from rich.console import Console
from rich.file_proxy import FileProxy
from rich.progress import BarColumn, Progress, ProgressColumn, SpinnerColumn, TextColumn
from rich.table import Column

SECONDS_BETWEEN_LINES = 10
_REDRAWS_PER_SECOND = 4
# Its title without any folder, and its count.
_TQDM_BAR = re.compile(r"([^\r/]+): +\d+%.* (\S+/\S+) \[")

log = logging.getLogger("docmt")
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Advance(Protocol):
    def __call__(self, amount: int, note: str = "") -> None: ...


def counted(count: int, noun: str) -> str:
    """Such as "1 file" and "1,200 files"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    """No finer than an estimate deserves."""
    if seconds < 99.5:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"


@contextmanager
def waiting(title: str) -> Iterator[None]:
    """On a terminal, a spinner for work of some seconds that has no steps to count."""
    if not _is_live():
        yield
        return
    spinner = _display()
    task = spinner.add_task(title, status="")
    with spinner, redirect_stderr(_BarCatcher(lambda status: spinner.update(task, status=status))):
        yield


class _BarCatcher(FileProxy):
    """Standard error under a spinner, which would print each redraw of a library's tqdm bar as a line."""

    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__(console, console.file)
        self._show, self._has_bar = show, False

    def write(self, text: str) -> int:
        if text.startswith("\r"):
            self._has_bar = True
            parts = _TQDM_BAR.search(text)
            self._show(f"({parts[1]} {parts[2]})" if parts else "")
        elif self._has_bar and text in ("", "\n"):
            self._has_bar = not text
        else:
            super().write(text)
        return len(text)


@contextmanager
def track(title: str, total: int, unit: str, done: int = 0, *, summary: bool = True) -> Iterator[Advance]:
    """Show a task's rate and ETA: as a bar on a terminal, else as a plain line now and then.

    With `summary`, a line stays once the task is done.
    """
    live = _is_live()
    bar = _display(BarColumn(None))
    task = bar.add_task(title, total=total, completed=done, status=f"{done:,}/{total:,} {unit}")
    started = last_line = time.monotonic()
    done_at_start = done

    def advance(amount: int, note: str = "") -> None:
        nonlocal done, last_line
        done += amount
        now = time.monotonic()
        rate = (done - done_at_start) / max(now - started, 1e-6)
        parts = [f"{done:,}/{total:,} {unit}"]
        if done == total:
            parts.append(f"done in {duration(now - started)}")
        elif rate:
            parts += [_pace(rate), f"ETA {duration((total - done) / rate)}"]
        status = ", ".join(filter(None, [*parts, note]))
        if live:
            bar.update(task, completed=done, status=status)
        if (summary and done == total) or (not live and now - last_line >= SECONDS_BETWEEN_LINES):
            log.info("%s: %s", title, status)
            last_line = now

    with bar if live else nullcontext():
        yield advance


def _is_live() -> bool:
    return console.is_terminal and log.isEnabledFor(logging.INFO)


def _display(*columns: ProgressColumn) -> Progress:
    """Results that are printed meanwhile stay on standard output."""
    return Progress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        *columns,
        TextColumn("{task.fields[status]}", markup=False, table_column=Column(no_wrap=True)),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=_REDRAWS_PER_SECOND,
    )


def _pace(rate: float) -> str:
    if rate < 1:
        return f"{duration(1 / rate)} each"
    return f"{rate:,.0f}/s" if rate >= 10 else f"{rate:.1f}/s"
