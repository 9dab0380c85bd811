"""RUN: the folder that holds a run's settings, log, best model and latest checkpoint."""

import json
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from docmt.errors import UserError
from docmt.files import staged, write_text
from docmt.models.architecture import Architecture
from docmt.models.checkpoint import WEIGHTS_FILE, write_settings
from docmt.stored import Record
from docmt.training.settings import Settings
from docmt.vocabulary.card import CARD_FILE, ModelCard
from docmt.vocabulary.vocabulary import Vocabulary


class RunRecord(Record):
    # The dataset's content fingerprint.
    data: str
    ranks: int
    settings: Settings
    ds_config: dict[str, Any]


class Run:
    """Every rank may read; only the first writes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model = folder / "model"
        self.checkpoints = folder / "checkpoints"
        self._record = folder / "run.json"
        self._log = folder / "log.jsonl"

    def stored(self) -> RunRecord | None:
        """The run that this folder holds, if one has been started."""
        if self._record.exists():
            return RunRecord.read(self._record)
        if self.folder.is_file() or any(self.folder.glob("[!.]*")):
            raise UserError(f"{self.folder} exists and is not a run, so it is left alone. Give --out a new folder.")
        return None

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other jobs out. The system frees the lock when its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"{self.folder} is being trained by another job. Wait for it, or change --out.") from None
        with lock:
            yield

    def begin(self, record: RunRecord, update: int) -> None:
        """Go on after `update`. What was logged beyond it is about to happen again."""
        record.write(self._record)
        # What follows the last line break was cut off by a crash.
        lines = self._log.read_text().split("\n")[:-1] if update and self._log.exists() else []
        write_text(self._log, "".join(f"{line}\n" for line in lines if json.loads(line)["update"] <= update))

    def log(self, entry: dict[str, Any]) -> None:
        """JSON has no NaN, so a number that is not finite is logged as null."""
        finite = {key: None if value and not math.isfinite(value) else value for key, value in entry.items()}
        with self._log.open("a") as stream:
            stream.write(json.dumps(finite) + "\n")

    def latest_checkpoint(self) -> str | None:
        pointer = self.checkpoints / "latest"
        return pointer.read_text().strip() if pointer.exists() else None

    def prune_checkpoints(self) -> None:
        for folder in self.checkpoints.glob("update-*"):
            if folder.name != self.latest_checkpoint():
                shutil.rmtree(folder)

    def save_model(self, weights: bytes, card: ModelCard, vocabulary: Vocabulary, architecture: Architecture) -> None:
        """The folder appears whole. After that only files are swapped, so that it is never absent."""
        if not self.model.exists():
            with staged(self.model) as draft:
                draft.mkdir()
                write_settings(draft, vocabulary, architecture)
                _write_trained(draft, weights, card)
        else:
            _write_trained(self.model, weights, card)


def _write_trained(folder: Path, weights: bytes, card: ModelCard) -> None:
    with staged(folder / WEIGHTS_FILE) as draft:
        draft.write_bytes(weights)
    card.write(folder / CARD_FILE)
