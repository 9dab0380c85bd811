"""Doing a cell's work once. Jobs may share a study: one that needs what another is making waits for it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from docmt.cache import digest
from docmt.corpus.dataset import INFO_FILE, Dataset
from docmt.errors import UserError
from docmt.formats import read_file
from docmt.progress import log
from docmt.stored import Record
from docmt.study.commands import run_docmt
from docmt.study.plan import Cell
from docmt.study.results import JSON_FILE, PAGE_FILE
from docmt.study.variants import START
from docmt.training.objectives import OBJECTIVES
from docmt.training.settings import INCIDENTAL, option_name
from docmt.vocabulary.scratch import SCRATCH_MODELS

_RECORD_FILE = "cell.json"


class CellRecord(Record):
    # The dataset's content fingerprint.
    data: str
    settings: dict[str, Any]
    is_trained: bool = False


class Workshop:
    def __init__(self, dataset: Dataset, out: Path, test: Path, model: str | None, synthesizer: str | None) -> None:
        self.dataset, self.out, self.test, self.synthesizer = dataset, out, test, synthesizer
        self.model = model or dataset.info.model

    def check(self, cells: Sequence[Cell]) -> None:
        """Refuse now what would otherwise fail after hours, or put other settings under a variant's name."""
        info = self.dataset.info
        for cell in cells:
            variant, objective = cell.variant, OBJECTIVES[cell.settings.get("objective", "main")]
            if (len(objective.pairs) > 1 or variant.synthetic) and not info.auxiliaries:
                raise UserError(f"{variant.name} needs an auxiliary language. Prepare the data with --aux.")
            if self.model in SCRATCH_MODELS and variant is START:
                raise UserError(f"{self.model} cannot translate before it is trained. Leave out --variant start.")
            if self.model in SCRATCH_MODELS and variant.synthetic and not self.synthesizer:
                raise UserError(f"{variant.name}: {self.model} cannot translate yet. Give --synthesis-model MODEL.")
            if difference := self._made_otherwise(cell):
                raise UserError(
                    f"{cell.folder} was made with {difference}. "
                    "Give the earlier options, delete that variant's folder, or give --out a new one."
                )
            self.check(cell.needs)

    def output(self, cell: Cell) -> Path:
        return cell.folder / self.test.name

    def is_done(self, cell: Cell) -> bool:
        """An output holds its source, which shows whether the test data has changed since."""
        return self.output(cell).exists() and self._sources(self.output(cell)) == self._sources(self.test)

    def finish(self, cells: Sequence[Cell], only: int | None = None) -> None:
        """Do the cells that are not done, or `only` the one of that number, counted from 1."""
        if only and only > len(cells):
            raise UserError(f"--cell is {only}, and the study has cells 1 to {len(cells)}. See them with --list.")
        has_results = any((self.out / name).exists() for name in (JSON_FILE, PAGE_FILE))
        if has_results and not any(self.out.glob(f"*/*/{_RECORD_FILE}")):
            raise UserError(
                f"{self.out} is not a study, and its results would be overwritten. Give --out a new folder."
            )
        numbered = enumerate(cells, start=1)
        due = {number: cell for number, cell in numbered if only in (None, number) and not self.is_done(cell)}
        if any(cell.variant.synthetic for cell in due.values()):
            self._synthetic_data()  # First, since the model may turn out unable to write it.
        for number, cell in due.items():
            log.info("Cell %d of %d: %s", number, len(cells), cell.title)
            self._train(cell)
            self._translate(cell)

    def _translate(self, cell: Cell) -> None:
        with _held(cell.folder, cell.title):
            if self.is_done(cell):
                return
            runs = [member.run for member in cell.needs] if cell.variant.ensemble_of else [cell.run]
            first, *others = [self.model] if cell.variant is START else runs
            options = [f"--src={self.dataset.info.source}", f"--tgt={self.dataset.info.target}", "--overwrite"]
            options += ["--any-direction"] * (cell.variant is START)
            options += [f"--ensemble={other}" for other in others]
            # The first member may default to its sentence model, which has no memory to average.
            options += ["--context=memory", "--average-memory"] * cell.variant.averages_memory
            run_docmt("translate", first, self.test, "-o", self.output(cell), *options)

    def _train(self, cell: Cell) -> None:
        for needed in cell.needs:
            self._train(needed)
        with _held(cell.folder, cell.title):
            if (stored := self._stored(cell)) and stored.is_trained:
                return
            record = self._record(cell)
            record.write(cell.folder / _RECORD_FILE)
            if cell.options:
                data = self._synthetic_data() if cell.variant.synthetic else self.dataset.folder
                options = cell.options | ({"model": cell.needs[0].run} if cell.needs else {})
                run_docmt("train", data, "--out", cell.run, *_flags(options))
            record.is_trained = True
            record.write(cell.folder / _RECORD_FILE)

    def _synthetic_data(self) -> Path:
        from docmt.corpus.resynthesis import with_synthetic_auxiliaries

        model = self.synthesizer or self.model
        folder = self.out / "synthetic" / digest([self.dataset.info.content, model])[:12]
        with _held(folder.parent, "the synthetic data"):
            if not (folder / INFO_FILE).exists():
                with_synthetic_auxiliaries(self.dataset.folder, folder, model)
        return folder

    def _record(self, cell: Cell) -> CellRecord:
        settings = {"model": self.model} | {name: cell.settings[name] for name in cell.settings.keys() - INCIDENTAL}
        synthesis = {"synthesis_model": self.synthesizer} if cell.variant.synthetic else {}
        return CellRecord(data=self.dataset.info.content, settings=settings | synthesis)

    def _stored(self, cell: Cell) -> CellRecord | None:
        """None too for a cell that was refused before it made anything."""
        has_begun = cell.run.exists() or any(cell.folder.glob("*.jsonl"))
        return CellRecord.read(cell.folder / _RECORD_FILE) if has_begun else None

    def _made_otherwise(self, cell: Cell) -> str | None:
        stored, wanted = self._stored(cell), self._record(cell)
        if stored is None:
            return None
        if stored.data != wanted.data:
            return "other data"
        for name in sorted(stored.settings.keys() | wanted.settings.keys()):
            then, now = (record.settings.get(name, "unset") for record in (stored, wanted))
            if then != now:
                return f"{option_name(name)} {then}, which is now {now}"
        return None

    def _sources(self, path: Path) -> list[list[str]]:
        return [document.segments for document in read_file(path).documents(self.dataset.info.source)]


def _flags(options: dict[str, Any]) -> list[str]:
    given = {option_name(f"no_{name}" if value is False else name): value for name, value in options.items()}
    return [flag if isinstance(value, bool) else f"{flag}={value}" for flag, value in given.items()]


@contextmanager
def _held(folder: Path, title: str) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        hold = lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for the job that is working on %s.", title)
        hold = lock.acquire()
    with hold:
        yield
