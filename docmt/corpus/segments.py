"""One language's text while it is being prepared: on disk, with a few numbers per segment in memory."""

from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from docmt.corpus.keys import match_keys
from docmt.corpus.spool import Spool, in_blocks
from docmt.windows import Integers

Mask = NDArray[np.bool_]

# Of a segment's match key: its hash and its size, and hashes of its first and last bytes, which it keeps
# when another corpus splits it or merges it with a neighbour.
_FACTS = np.dtype([("key", np.int64), ("size", np.int32), ("opening", np.uint32), ("ending", np.uint32)])
_EDGE_BYTES = 32


class Segments:
    """A row that lacks the language is empty."""

    def __init__(self, folder: Path) -> None:
        self._spool, self._facts = Spool(folder), bytearray()

    @property
    def facts(self) -> np.ndarray:
        return np.frombuffer(self._facts, _FACTS)

    @property
    def present(self) -> Mask:
        return self.facts["size"] > 0

    def extend(self, texts: list[str]) -> None:
        texts = [text.replace("\0", " ") for text in texts]
        data = "\0".join([*texts, ""]).encode()
        self._spool.append(data, np.diff(np.flatnonzero(np.frombuffer(data, np.uint8) == 0), prepend=-1))
        keys = match_keys(texts)
        # Python's hash differs between runs, so it may be compared for equality but never sorted by.
        facts = [(hash(key), len(key), crc32(key[:_EDGE_BYTES]), crc32(key[-_EDGE_BYTES:])) for key in keys]
        self._facts += np.array(facts, _FACTS).tobytes()

    def read(self, start: int, stop: int) -> list[str]:
        return self._spool.read(start, stop).decode().split("\0")[:-1]

    def take(self, rows: Integers) -> list[str]:
        return self._spool.take(rows).decode().split("\0")[:-1]

    def stream(self, rows: Integers) -> Iterator[str]:
        return (text for block in in_blocks(rows) for text in self.take(block))
