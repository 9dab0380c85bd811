"""Notices and errors on standard error, and prose that fits the terminal."""

import logging
import os
import sys
import textwrap
from typing import IO

import typer


def set_up_notices() -> None:
    """docmt's own come from the first rank alone. The libraries' are turned down."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    log = logging.getLogger("docmt")
    log.addHandler(_NoticeHandler())
    log.propagate = False
    log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)


def print_error(message: str) -> None:
    label = "Error:"
    rest = fitted(f"{label} {message}", sys.stderr).removeprefix(label)
    typer.echo(typer.style(label, fg="red", bold=True) + rest, err=True)


def fitted(text: str, stream: IO[str]) -> str:
    """For a terminal, lines are broken between words. Paths and options stay whole, and so does a line for a file."""
    width = os.get_terminal_size(stream.fileno()).columns if stream.isatty() else 0
    if not width:
        return text
    wrapper = textwrap.TextWrapper(width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, text.split("\n")))


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from docmt.progress import console  # It prints above a live progress bar.

        style = "yellow" if record.levelno > logging.INFO else None
        console.print(fitted(record.getMessage(), console.file), style=style)
