"""DATA: tokenised splits, stored so that training maps them into memory and reads only what it uses.

A split is a folder with `bounds.npy` (each document's first segment, then the number of segments) and, for
each language in each role that it plays, a column: `de.target.tokens.npy` and `de.target.offsets.npy`.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic import Field

from docmt.errors import UserError
from docmt.stored import Record
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.vocabulary import Side
from docmt.windows import Integers, offsets_of

INFO_FILE = "dataset.json"
SCRATCH_FOLDER = "scratch"
TEST_SETS_FOLDER = "tests"
SIDES: tuple[Side, Side] = ("source", "target")

ColumnName = tuple[str, Side]


class DatasetInfo(Record):
    model: str
    source: str
    target: str
    auxiliaries: list[str]
    # The named ones, in the order in which test.jsonl pools them.
    test_sets: list[str] = Field(default_factory=list)
    # Fingerprints: of the model's vocabulary, and of all the stored arrays.
    vocabulary: str
    content: str


def column_names(source: str, target: str, auxiliaries: Iterable[str]) -> list[ColumnName]:
    """An auxiliary is both read and written, and Marian tokenises the two differently."""
    return [(source, "source"), (target, "target"), *((aux, side) for aux in auxiliaries for side in SIDES)]


class Column:
    """Each segment's tokens; none where the segment lacks the language."""

    def __init__(self, folder: Path, name: ColumnName) -> None:
        self.tokens, self.offsets = (_map(path) for path in _column_files(folder, name))

    def __getitem__(self, segment: int) -> Tokens:
        return self.tokens[self.offsets[segment] : self.offsets[segment + 1]].tolist()

    def lengths(self, segments: Integers) -> Integers:
        return self.offsets[segments + 1] - self.offsets[segments]


class Split:
    def __init__(self, folder: Path, info: DatasetInfo) -> None:
        self.bounds: Integers = _map(folder / "bounds.npy")
        names = column_names(info.source, info.target, info.auxiliaries)
        self.columns = {name: Column(folder, name) for name in names}

    def aux_lengths(self, aux: str, segments: Integers, limit: int) -> Integers:
        """The longer of its two tokenisations. One that reaches the `limit` counts as missing, and has 0."""
        lengths = np.maximum(*(self.columns[aux, side].lengths(segments) for side in SIDES))
        return lengths * (lengths < limit)

    @property
    def has_documents(self) -> bool:
        """Whether any sentence has another as its context."""
        return bool(len(self.bounds) - 1 < self.bounds[-1])


class Dataset:
    def __init__(self, folder: Path) -> None:
        if not (folder / INFO_FILE).is_file():
            raise UserError(f"{folder} is not a dataset. Create one with `docmt prepare --out {folder}`.")
        self.folder = folder
        self.info = DatasetInfo.read(folder / INFO_FILE)
        self.train, self.dev = (Split(folder / name, self.info) for name in ("train", "dev"))
        self.test_sets = {name: folder / TEST_SETS_FOLDER / f"{name}.jsonl" for name in self.info.test_sets}


def write_bounds(folder: Path, bounds: Integers) -> None:
    folder.mkdir()
    np.save(folder / "bounds.npy", bounds)


def write_column(folder: Path, name: ColumnName, lengths: Integers, blocks: Iterable[bytes]) -> None:
    """`blocks` hold the segments' tokens as int32."""
    tokens_file, offsets_file = _column_files(folder, name)
    np.save(offsets_file, offsets_of(lengths))
    with tokens_file.open("wb") as stream:
        header = {"descr": np.dtype(np.int32).str, "fortran_order": False, "shape": (int(lengths.sum()),)}
        np.lib.format.write_array_header_1_0(stream, header)
        stream.writelines(blocks)


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*/*.npy")):
        with path.open("rb") as stream:
            digest.update(path.name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def _column_files(folder: Path, name: ColumnName) -> list[Path]:
    return [folder / ".".join([*name, part, "npy"]) for part in ("tokens", "offsets")]


def _map(path: Path) -> np.ndarray:
    try:
        # As a plain array, which slices several times faster than numpy's memmap class.
        return np.asarray(np.load(path, mmap_mode="r"))
    except (OSError, ValueError, EOFError) as error:
        raise UserError(f"{path} is missing or damaged. Run `docmt prepare` again.") from error
