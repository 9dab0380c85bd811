"""From the inputs and `-o` to the files to translate, and where each translation goes."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from docmt.errors import UserError
from docmt.staging import DRAFT_PREFIX

_OF_TOOLS = (".DS_Store", ".git", ".hg", ".svn", ".venv", "node_modules")


@dataclass(frozen=True)
class Task:
    # None is standard input, and standard output.
    input: Path | None
    output: Path | None
    # Its path within the folder in which it was found. Unlike one that was named, it need not be text at all.
    found: Path | None = None


def plan_tasks(
    inputs: Sequence[Path], option: str | None, docs: Path | None = None, reports: Sequence[Path | None] = ()
) -> list[Task]:
    """`option` is the value of `-o`, and `reports` are the other files that the call writes."""
    output = None if option in (None, "-") else Path(option or ".")
    several = len(inputs) > 1 or any(map(Path.is_dir, inputs))
    if output is None and several:
        raise UserError("Several inputs need a folder for their translations. Name one with -o.")
    if output is None or not (several or output.is_dir() or str(option).endswith("/")):
        tasks = [Task(inputs[0] if inputs and str(inputs[0]) != "-" else None, output)]
    elif output.is_file() or not inputs:
        wanted = "a folder, as there are several inputs" if inputs else "a file, as standard input has no name"
        raise UserError(f"Cannot write to {output}. Give -o {wanted}.")
    else:
        tasks = [task for path in inputs for task in _into_folder(path, output, is_only=len(inputs) == 1)]
    if tasks[0].input is None and sys.stdin is None:  # Its descriptor would be whatever was opened next.
        raise UserError("Standard input is closed. Give an INPUT file.")
    _check_apart([*reports, *(task.output for task in tasks)], [docs, *(task.input for task in tasks)])
    return tasks


def _check_apart(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """No file is written twice, or both read and written, whatever links lead to it."""
    for path, count in Counter(path.resolve() for path in outputs if path and not path.is_char_device()).items():
        if count > 1:
            raise UserError(f"Two outputs would both be {path}. Give them different names, or translate them apart.")
    read = {_identity(path) for path in inputs if path and path.is_file()}
    for output in outputs:
        if output and output.is_file() and _identity(output) in read:
            raise UserError(f"{output} is an input and would be overwritten. Give another path.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _into_folder(path: Path, output: Path, is_only: bool) -> list[Task]:
    if not path.is_dir():
        return [Task(path, output / path.name)]
    root = output if is_only else output / path.resolve().name
    tasks = [
        Task(file, root / file.relative_to(path), found=file.relative_to(path))
        for file in _walk(path, {output.resolve()})
    ]
    if not tasks:
        raise UserError(f"{path} holds no files. Give a file, or a folder that has some.")
    return tasks


def _walk(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    """Without the folders of tools, the output folder, and links back to a folder above."""
    skipped = skipped | {folder.resolve()}
    for path in sorted(folder.iterdir()):
        if path.name in _OF_TOOLS or path.name.startswith(DRAFT_PREFIX):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in skipped:
            yield from _walk(path, skipped)
