"""`train`: updates, validation, early stopping and checkpoints."""

import math
import time
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.models.checkpoint import serialize_weights
from docmt.progress import log, track
from docmt.training.cluster import Cluster, join_cluster
from docmt.training.job import Job, set_up
from docmt.training.run import Run
from docmt.training.settings import Requested
from docmt.vocabulary.card import ModelCard

# More than fp16 needs to bring its loss scale down.
_MOST_SKIPPED_IN_A_ROW = 25


@dataclass
class Standing:
    """How far a run has come. It is saved with each checkpoint."""

    update: int = 0
    starting_loss: float = math.nan
    best_loss: float = math.inf
    best_update: int = 0
    validations_since_best: int = 0


def train(dataset: Dataset, out: Path, requested: Requested) -> Standing:
    """Start a run in `out`, or resume the one that is there."""
    run = Run(out)
    cluster = join_cluster()
    job = set_up(dataset, run, requested, cluster)
    try:
        loop = Loop(job, run, cluster)
        with run.held() if cluster.is_first else nullcontext():
            return loop.finish()
    except torch.OutOfMemoryError as error:
        raise UserError(
            f"The GPU ran out of memory. Lower --micro-batch-tokens from {job.record.settings.micro_batch_tokens}, "
            "which leaves the updates as they are."
        ) from error


class Loop:
    def __init__(self, job: Job, run: Run, cluster: Cluster) -> None:
        self.job, self.run, self.cluster, self.settings = job, run, cluster, job.record.settings
        self.engine = job.start_engine(cluster)
        self.dev_windows = job.dev.disjoint_windows()
        self.standing = Standing()
        self.skipped_in_a_row = 0

    def finish(self) -> Standing:
        if tag := self.cluster.agree(self.run.latest_checkpoint()):
            self.standing = Standing(**self.engine.load(self.run.checkpoints, tag))
        standing, settings = self.standing, self.settings
        if self._is_over():
            log.info("%s has finished, after %d updates.", self.run.folder, standing.update)
            return standing
        self._announce()
        if self.cluster.is_first:
            self.run.begin(self.job.record, standing.update)
        if standing.update == 0:
            standing.starting_loss = self._dev_loss()
        with track("Training", settings.max_updates, "updates", standing.update) as advance:
            while not self._is_over():
                advance(1, self._update())
                if standing.update % settings.validate_every == 0 or standing.update == settings.max_updates:
                    self._validate()
                if standing.update % settings.save_every == 0 or self._is_over():
                    self._checkpoint()
        if standing.update < settings.max_updates:
            log.info("Stopped early: no better dev loss in %d validations.", settings.patience)
        if not standing.best_update:
            raise UserError("The dev loss was never finite, so no model was saved. Lower --learning-rate.")
        return standing

    def _is_over(self) -> bool:
        standing = self.standing
        return standing.update >= self.settings.max_updates or standing.validations_since_best >= self.settings.patience

    def _announce(self) -> None:
        settings, plan = self.settings, self.job.plan
        log.info(
            f"Training {settings.model} with objective {settings.objective} and context {settings.context}: "
            f"{settings.max_updates:,} updates of {settings.batch_tokens:,} tokens "
            f"({settings.max_updates / plan.updates_per_epoch:.1f} epochs) in {settings.precision} "
            f"on {self.cluster.ranks} {self.cluster.device.type} device(s)."
        )
        if self.standing.update:
            log.info("Resuming after update %d.", self.standing.update)
        if skipped := plan.examples.too_long:
            log.warning("Skipping %d sentence(s) of more than %d tokens.", skipped, settings.window_tokens)

    def _update(self) -> str:
        """Returns a note for the progress line."""
        started = time.perf_counter()
        self.standing.update += 1
        entry = self.engine.update(self.job.plan, self.standing.update)
        speed = entry["tokens"] / (time.perf_counter() - started)
        self._log(entry | {"tokens_per_second": round(speed, 1)})
        self.skipped_in_a_row = self.skipped_in_a_row + 1 if "skipped" in entry else 0
        if self.skipped_in_a_row >= _MOST_SKIPPED_IN_A_ROW:
            raise UserError(
                f"The gradients of {self.skipped_in_a_row} updates in a row were not finite. "
                "Start a new run with a lower --learning-rate, or with --precision bf16 or fp32."
            )
        return f"loss {entry['loss']:.2f}"

    def _dev_loss(self) -> float:
        passes = len(self.engine.share(self.job.dev, self.dev_windows))
        with track("Validating", passes, "batches", summary=False) as advance:
            loss = self.engine.evaluate(self.job.dev, self.dev_windows, advance)
        self._log({"dev": loss})
        log.info("Update %d: dev loss %.4f", self.standing.update, loss)
        return loss

    def _validate(self) -> None:
        standing, loss = self.standing, self._dev_loss()
        standing.validations_since_best += 1
        if loss < standing.best_loss:  # Never true of NaN.
            standing.best_loss, standing.best_update, standing.validations_since_best = loss, standing.update, 0
            weights = self.engine.weights()
            if self.cluster.is_first:
                vocabulary, architecture = self.job.vocabulary, self.engine.model.architecture
                content = serialize_weights(weights, vocabulary, architecture)
                self.run.save_model(content, self._card(), vocabulary, architecture)

    def _card(self) -> ModelCard:
        info, examples = self.job.dataset.info, self.job.plan.examples
        return ModelCard(
            source=info.source,
            target=info.target,
            directions=examples.objective.directions(info.source, info.target, info.auxiliaries),
            context=self.settings.context,
            context_sentences=1,
            chunk_source_tokens=examples.chunk_source_tokens,
            update=self.standing.update,
            dev_loss=self.standing.best_loss,
            settings=self.settings.model_dump(),
        )

    def _checkpoint(self) -> None:
        self.engine.save(self.run.checkpoints, f"update-{self.standing.update}", asdict(self.standing))
        if self.cluster.is_first:
            self.run.prune_checkpoints()

    def _log(self, entry: dict[str, Any]) -> None:
        if self.cluster.is_first:
            self.run.log({"update": self.standing.update, **entry})
