"""Writing files and folders so that they appear whole or not at all."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

DRAFT_PREFIX = ".docmt-draft-"
_LOCK = "lock"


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
