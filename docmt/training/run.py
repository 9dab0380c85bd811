"""RUN: the folder that holds a run's settings, log, best model and checkpoints."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import field_validator

from docmt.errors import UserError
from docmt.models.architecture import Architecture
from docmt.models.checkpoint import WEIGHTS_FILE, load_model, serialize_weights, write_model, write_settings
from docmt.staging import remove_drafts, staged
from docmt.stored import Record
from docmt.training.settings import Settings
from docmt.vocabulary.card import CARD_FILE, SENTENCE_FOLDER, ModelCard
from docmt.vocabulary.vocabulary import Vocabulary


class RunRecord(Record):
    # The dataset's content fingerprint.
    data: str
    settings: Settings
    ds_config: dict[str, Any]

    @field_validator("settings", mode="before")
    @classmethod
    def _without_retired(cls, settings: Any) -> Any:
        """A run of format 1 may say whether to compile its layers, which changes none of its updates."""
        if isinstance(settings, dict):
            settings.pop("compile", None)
        return settings


class Run:
    """Every rank may read; only the first writes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model = folder / "model"
        # The trained model, if it did worse than the starting one.
        self.rejected = folder / "rejected"
        self.checkpoints = folder / "checkpoints"
        # With a memory: the run that trains a sentence model from scratch, and what is kept only while training.
        self.stage1 = folder / "stage1"
        self.memory = folder / "memory"
        self._record = folder / "run.json"

    @property
    def sentence_model(self) -> Path:
        """A memory run's own copy of the model that it started from, so that its memory can never change."""
        return (self.model if self.model.exists() else self.memory) / SENTENCE_FOLDER

    def stored(self) -> RunRecord | None:
        """The run that this folder holds, if one has been started."""
        if self._record.exists():
            return RunRecord.read(self._record)
        if self.folder.is_file() or any(self.folder.glob("[!.]*")):
            raise UserError(f"{self.folder} exists and is not a run, so it is left alone. Give --out a new folder.")
        return None

    def store(self, record: RunRecord) -> None:
        record.write(self._record)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other jobs out. The system frees the lock when its holder dies."""
        self.stored()
        is_new, lock_file = not self.folder.exists(), self.folder / ".lock"
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(lock_file).acquire(blocking=False)
        except Timeout:
            raise UserError(f"{self.folder} is being trained by another job. Wait for it, or change --out.") from None
        with lock:
            remove_drafts(self.folder, self.model, self.checkpoints, self.memory)
            try:
                yield
            finally:
                if is_new and not self._record.exists():  # It was refused before it began.
                    lock_file.unlink(missing_ok=True)
                    self.folder.rmdir()

    def save_model(self, weights: bytes, card: ModelCard, vocabulary: Vocabulary, architecture: Architecture) -> None:
        """The folder appears whole. After that only files are swapped, so that it is never absent."""
        if not self.model.exists():
            with staged(self.model) as draft:
                draft.mkdir()
                write_settings(draft, vocabulary, architecture)
                _write_trained(draft, weights, card)
                if card.memory:
                    shutil.copytree(self.sentence_model, draft / SENTENCE_FOLDER)
        else:
            _write_trained(self.model, weights, card)

    def replace_model(self, vocabulary: Vocabulary, card: ModelCard) -> None:
        """Set the trained model aside as `rejected`, and put the weights of the vocabulary's model in its place."""
        with staged(self.rejected) as copy:
            shutil.copytree(self.model, copy)
        model = load_model(vocabulary)
        _write_trained(self.model, serialize_weights(model.state_dict(), vocabulary, model.architecture), card)

    def freeze(self, vocabulary: Vocabulary) -> None:
        """Make `sentence_model` a copy of the vocabulary's model."""
        with staged(self.sentence_model) as draft:
            write_model(draft, load_model(vocabulary), vocabulary)
            if card := vocabulary.location.card:
                card.write(draft / CARD_FILE)


def _write_trained(folder: Path, weights: bytes, card: ModelCard) -> None:
    with staged(folder / WEIGHTS_FILE) as draft:
        draft.write_bytes(weights)
    card.write(folder / CARD_FILE)
