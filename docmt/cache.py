"""The user's cache folder, and knowing files by their content."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from docmt.staging import write_text


def cache_path(kind: str, key: object) -> Path:
    """Where the entry for `key` is kept, or would be."""
    return user_cache_path("docmt") / kind / digest(key)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def remembered_digest(path: Path) -> str:
    """For large files. It is computed again once the file has been written to."""
    status = path.stat()
    note = cache_path(
        "digests", [path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    )
    if note.is_file():
        return note.read_text()
    found = file_digest(path)
    with suppress(OSError):  # A read-only cache only costs time.
        write_text(note, found)
    return found
