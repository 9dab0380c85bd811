"""Reading text, and writing files and folders so that they appear whole or not at all."""

import fcntl
import io
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from gzip import GzipFile
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

from docmt.errors import UserError

DRAFT_PREFIX = ".docmt-draft-"
_LOCK = "lock"


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Give the path of a readable file.") from error


def read_lines(path: Path) -> list[str]:
    return list(stream_lines(io.BufferedReader(io.BytesIO(read_bytes(path))), str(path)))


def stream_lines(stream: io.BufferedReader | GzipFile, name: str) -> Iterator[str]:
    """The lines of UTF-8, UTF-16 or UTF-32 text, as they arrive. Only LF and CRLF end a line."""
    text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), newline="\n")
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


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path at which to write a file or a folder, which takes the place of `target` if the block succeeds.

    What a killed process left of its draft for the same target is removed first.
    """
    target = target.resolve()
    # Staging on the target's file system makes the last step a rename.
    nearest = next(folder for folder in target.parents if folder.exists())
    prefix = f"{DRAFT_PREFIX}{crc32(os.fsencode(target)):08x}-"
    for earlier in _earlier_drafts(nearest):
        if earlier.name.startswith(prefix) and _is_abandoned(earlier):
            shutil.rmtree(earlier, ignore_errors=True)
    with TemporaryDirectory(prefix=prefix, dir=nearest) as scratch, Path(scratch, _LOCK).open("wb", 0) as lock:
        with suppress(OSError):  # Where files cannot be locked, a draft never counts as abandoned.
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.write(b"held")
        draft = Path(scratch, "new")
        yield draft
        flush_to_disk(draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        if draft.is_dir() and target.is_dir():
            target.rename(Path(scratch, "old"))
        draft.replace(target)


@cache
def _earlier_drafts(folder: Path) -> list[Path]:
    """Listed once, since a command may write thousands of files into one folder."""
    return list(folder.glob(f"{DRAFT_PREFIX}*"))


def _is_abandoned(draft: Path) -> bool:
    """Whether its writer was killed, which frees the lock that it held."""
    with suppress(OSError), (draft / _LOCK).open("r+b") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return bool(lock.read())
    return False


def flush_to_disk(place: Path) -> None:
    """Make a file, or a folder's files, outlast a power cut."""
    for file in filter(Path.is_file, [place, *place.rglob("*")]):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())


def remove_drafts(*folders: Path) -> None:
    """Clear what a killed process left half written, in folders that no other is writing to."""
    for folder in folders:
        for draft in folder.glob(f"{DRAFT_PREFIX}*"):
            shutil.rmtree(draft)


@contextmanager
def staged_file(target: Path) -> Iterator[Path]:
    """As `staged`, except that a pipe or a device has to be written in place."""
    with nullcontext(target) if target.exists() and not target.is_file() else staged(target) as place:
        yield place


def write_text(path: Path, text: str) -> None:
    with staged_file(path) as place:
        place.write_bytes(text.encode())
