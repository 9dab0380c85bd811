"""A file's bytes, which readers can go through as often as they need without holding them in memory."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from docmt.errors import UserError
from docmt.files import read_bytes, stream_lines

_GZIP_START = b"\x1f\x8b"


class Content:
    def __init__(self, name: str, data: bytes | Path) -> None:
        self.name = name
        # A pipe can be read only once.
        self.data = read_bytes(data) if isinstance(data, Path) and not data.is_file() else data

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader | gzip.GzipFile]:
        """Unzipped, if it is gzip."""
        data = self.data
        raw = io.FileIO(data) if isinstance(data, Path) else io.BytesIO(data)
        stream: io.BufferedReader = io.BufferedReader(raw)
        with stream:
            try:
                yield gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(_GZIP_START) else stream
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise UserError(f"{self.name} is damaged gzip ({error}). Copy or download it again.") from error

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            yield from stream_lines(stream, self.name)


def lines_of(path: Path) -> Iterator[str]:
    return Content(str(path), path).lines()


def output_bytes(translated: str | bytes, destination: Path | None) -> bytes:
    """What to write for the result of `CorpusFile.translated`: gzip, if the destination's name says so."""
    data = translated.encode() if isinstance(translated, str) else translated
    return gzip.compress(data, mtime=0) if destination and destination.suffix.lower() == ".gz" else data
