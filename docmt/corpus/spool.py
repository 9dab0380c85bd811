"""Rows of bytes in a nameless file, so that a corpus need not fit in memory and a killed run leaves nothing."""

import os
import weakref
from array import array
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from docmt.windows import Integers

# Few enough that a block's arrays stay in the processor's cache.
BLOCK_ROWS = 4_096


class Spool:
    def __init__(self, folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets = array("q", [0])

    def append(self, data: bytes, lengths: Integers) -> None:
        self._file.write(data)
        self._file.flush()
        self._offsets.frombytes((self._offsets[-1] + np.cumsum(lengths, dtype=np.int64)).tobytes())

    def lengths(self) -> Integers:
        return np.diff(self._offsets)

    def read(self, start: int, stop: int) -> bytes:
        return os.pread(self._file.fileno(), self._offsets[stop] - self._offsets[start], self._offsets[start])

    def take(self, rows: Integers) -> bytes:
        """The rows' bytes, one after another."""
        if not len(rows):
            return b""
        breaks = np.diff(rows) != 1
        starts, stops = rows[np.append(True, breaks)], rows[np.append(breaks, True)] + 1
        return b"".join(map(self.read, starts.tolist(), stops.tolist()))


def in_blocks(rows: Integers, size: int = BLOCK_ROWS) -> Iterator[Integers]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
