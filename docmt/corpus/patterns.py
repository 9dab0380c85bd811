"""PATTERNs as users type them: a file, a folder or a glob, after any `NAME=` of a test set and any `de=`."""

import re
from collections.abc import Collection, Sequence
from glob import glob
from pathlib import Path

from docmt.corpus.dataset import INFO_FILE
from docmt.errors import UserError
from docmt.languages import find_language

_NAMED = re.compile(r"(\w[\w.-]*)=(.+)", re.DOTALL)


def expand(patterns: Sequence[str]) -> dict[Path, str | None]:
    """Each file, with its language where the pattern is `de=PATTERN`."""
    files: dict[Path, tuple[Path, str | None]] = {}
    for pattern in patterns:
        prefix, _, rest = pattern.partition("=")
        label = find_language(prefix) if rest and not Path(pattern).exists() else None
        place = Path(rest if label else pattern).expanduser()
        matches = [place] if place.exists() else [*map(Path, glob(str(place), recursive=True))]  # noqa: PTH207
        found = [path for match in sorted(matches) for path in _files_in(match)]
        if not found:
            raise UserError(f"{place}: no such file. Give a file, a folder that holds files, or a quoted glob.")
        files |= {path.parent.resolve() / path.name: (path, label) for path in found}  # Two routes give one file.
    return dict(files.values())


def by_test_set(options: Sequence[str], languages: Collection[str]) -> dict[str, list[str]]:
    """The values of each `NAME=`. Those without one, or with a language in its place, belong to `test`."""
    sets: dict[str, list[str]] = {}
    for option in options:
        named = None if Path(option).exists() else _NAMED.fullmatch(option)
        name, value = named.groups() if named and find_language(named[1]) not in languages else ("test", option)
        if name in ("train", "dev"):
            raise UserError(f'A test set cannot be called "{name}". Give it another name.')
        sets.setdefault(name, []).append(value)
    return sets


def _files_in(place: Path) -> list[Path]:
    """Not hidden files, nor those of a dataset that was prepared within the folder."""
    if not place.is_dir():
        return [place]
    entries = (entry for entry in sorted(place.iterdir()) if entry.name[0] != ".")
    entries = (
        entry for entry in entries if not (entry.is_dir() and (entry.is_symlink() or (entry / INFO_FILE).exists()))
    )
    return [path for entry in entries for path in _files_in(entry) if path.is_file()]
