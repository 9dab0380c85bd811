"""Writing an output. A receipt in the user's cache tells docmt's own file from one that somebody has edited."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from docmt.cache import cache_path, file_digest
from docmt.errors import UserError
from docmt.staging import staged_file
from docmt.stored import Record
from docmt.translation.findings import Doubt


class Receipt(Record):
    # A digest of all that went into the file. None where that cannot be told again, as for a pipe.
    job: str | None = None
    # The language that the call translated into.
    target: str | None = None
    doubts: Sequence[Doubt] = ()


class Output:
    def __init__(self, path: Path | None, overwrite: bool) -> None:
        """None is standard output. Refuses at once a file that `open` would refuse."""
        self.path, self.overwrite = path, overwrite
        self.earlier = self._check()

    @contextmanager
    def open(self, receipt: Receipt | None = None) -> Iterator[BinaryIO]:
        """A file appears once the block has succeeded."""
        if self.path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
            return
        with staged_file(self.path) as place:
            with place.open("wb") as stream:
                yield stream
            if place.is_file():
                self._check()  # A long call leaves time for edits.
                with suppress(OSError):  # Without a receipt, the next call merely asks.
                    (receipt or Receipt()).write(_receipt_path(self.path, file_digest(place)))

    def _check(self) -> Receipt | None:
        """The receipt for the file as it stands, unless it is to be replaced in any case."""
        if self.overwrite or self.path is None or not self.path.is_file() or not self.path.stat().st_size:
            return None
        if receipt := receipt_for(self.path, file_digest(self.path)):
            return receipt
        raise UserError(
            f"{self.path} has been edited, or was not written by docmt, so it is left alone. "
            "Move it, or add --overwrite."
        )


def receipt_for(path: Path, content: str) -> Receipt | None:
    """If docmt wrote the file as it stands. `content` is its digest."""
    return Receipt.read(place) if (place := _receipt_path(path, content)).is_file() else None


def _receipt_path(path: Path, content: str) -> Path:
    return cache_path("receipts", [path.resolve(), content])
