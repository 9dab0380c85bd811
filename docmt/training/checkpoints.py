"""RUN/checkpoints: DeepSpeed's state, and how far the run had come.

`latest` names a folder only once all of it is on disk, and the one before is removed only after that, so
a crash or a full disk at any moment leaves a checkpoint that resumes.
"""

import io
import os
import pickle
import shutil
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from docmt.errors import UserError
from docmt.staging import flush_to_disk, write_text
from docmt.stored import Record
from docmt.training.cluster import Cluster

_STANDING_FILE = "standing.json"
# The latest checkpoint in DeepSpeed's form for any number of ranks.
_UNIVERSAL = "universal"


class Standing(Record):
    """How far a run has come."""

    update: int = 0
    # That wrote the checkpoint.
    ranks: int
    starting_loss: float | None = None
    best_loss: float | None = None
    best_update: int = 0
    validations_since_best: int = 0


class Checkpoints:
    def __init__(self, folder: Path, cluster: Cluster) -> None:
        self.folder, self.cluster = folder, cluster
        self._pointer = folder / "latest"

    def latest(self) -> Standing | None:
        def read() -> Standing | None:
            if not self._pointer.exists():
                return None
            return Standing.read(self.folder / self._pointer.read_text().strip() / _STANDING_FILE)

        return self.cluster.on_first(read)

    def save(self, engine: Any, standing: Standing) -> None:
        tag = _tag(standing)
        try:
            engine.save_checkpoint(self.folder, tag, save_latest=False)
        except (OSError, RuntimeError) as error:  # torch reports a full disk as a RuntimeError.
            shutil.rmtree(self.folder / tag, ignore_errors=True)
            raise UserError(
                f"Cannot write {self.folder / tag}: the disk may be full ({error}). "
                "Make room and run the same command, which resumes from the last checkpoint."
            ) from error
        self.cluster.on_first(lambda: self._publish(standing))

    def load(self, engine: Any, standing: Standing) -> None:
        """For a checkpoint of another number of ranks, the engine must be set to load universal ones."""
        tag = _tag(standing)
        if standing.ranks != self.cluster.ranks:
            self.cluster.on_first(lambda: self._make_universal(_tag(standing)))
            tag = _UNIVERSAL
        with self._reading(tag):
            loaded, _ = engine.load_checkpoint(self.folder, tag)
            if loaded is None:
                raise FileNotFoundError(tag)

    def _publish(self, standing: Standing) -> None:
        folder = self.folder / _tag(standing)
        standing.model_copy(update={"ranks": self.cluster.ranks}).write(folder / _STANDING_FILE)
        flush_to_disk(folder)
        write_text(self._pointer, folder.name)
        for old in {*self.folder.glob("update-*"), *self.folder.glob(_UNIVERSAL)} - {folder}:
            shutil.rmtree(old)

    def _make_universal(self, tag: str) -> None:
        from deepspeed.checkpoint.ds_to_universal import main as convert

        folders = {"input_folder": str(self.folder / tag), "output_folder": str(self.folder / _UNIVERSAL)}
        options = {"keep_temp_folder": False, "strict": True, "inject_missing_state": False}
        with self._reading(tag), redirect_stderr(io.StringIO()):
            convert(Namespace(**folders, **options, num_extract_workers=1, num_merge_workers=1))

    @contextmanager
    def _reading(self, tag: str) -> Iterator[None]:
        """DeepSpeed unpickles freely, which would run any code in a RUN that came from someone else."""
        from deepspeed.runtime.fp16.loss_scaler import DynamicLossScaler, LossScaler
        from deepspeed.runtime.zero.config import ZeroStageEnum
        from deepspeed.utils.tensor_fragment import fragment_address

        harmless = torch.serialization.safe_globals([DynamicLossScaler, LossScaler, ZeroStageEnum, fragment_address])
        with harmless, patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"), redirect_stdout(io.StringIO()):
            try:
                yield
            except torch.OutOfMemoryError:
                raise
            except (pickle.UnpicklingError, AssertionError, EOFError, OSError, RuntimeError) as error:
                raise UserError(
                    f"The checkpoint {self.folder / tag} is damaged or holds more than weights and settings. "
                    "Restore it, or give --out a new folder."
                ) from error


def _tag(standing: Standing) -> str:
    return f"update-{standing.update}"
