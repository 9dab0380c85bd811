"""Reading files as bytes, lines or text."""

import io
import json
from collections.abc import Iterator
from gzip import GzipFile
from pathlib import Path

from docmt.errors import UserError


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Give the path of a readable file.") from error


def read_lines(path: Path) -> list[str]:
    return list(stream_lines(io.BufferedReader(io.BytesIO(read_bytes(path))), str(path)))


def as_text(
    stream: io.BufferedReader | GzipFile, errors: str = "strict", newline: str | None = None
) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors, newline)


def stream_lines(stream: io.BufferedReader | GzipFile, name: str) -> Iterator[str]:
    """The lines of UTF-8, UTF-16 or UTF-32 text, as they arrive. Only LF and CRLF end a line."""
    text = as_text(stream, newline="\n")
    number = 0
    try:
        for number, line in enumerate(text, start=1):
            if number == 1:
                _check_line_ends(line, name)
            yield line[:-2] if line.endswith("\r\n") else line.removesuffix("\n")
    except UnicodeDecodeError as error:
        raise _undecodable(name, number, error) from error


def decode_text(data: bytes, name: str) -> str:
    """As `stream_lines` reads it, with the line ends as they are."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise _undecodable(name, 0, error) from error
    _check_line_ends(text, name)
    return text


def _check_line_ends(text: str, name: str) -> None:
    if "\n" not in text and "\r" in text.rstrip("\r"):
        raise UserError(f"{name} ends its lines with CR alone, as old Macs did. Save it with LF or CRLF.")


def _undecodable(name: str, lines_before: int, error: UnicodeDecodeError) -> UserError:
    line = lines_before + error.object.count(b"\n", 0, error.start) + 1
    return UserError(
        f"{name}:{line}: byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}; "
        "the file has another encoding, such as Windows-1252. Save it as UTF-8."
    )
