"""`train`: updates, validation, early stopping and checkpoints."""

import gc
import math
import shutil
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.models.checkpoint import serialize_weights
from docmt.progress import counted, duration, log, track, waiting
from docmt.training.checkpoints import Checkpoints, Standing
from docmt.training.cluster import Cluster, join_cluster
from docmt.training.job import Job, set_up
from docmt.training.metrics_log import MetricsLog
from docmt.training.recipe import stage1_settings
from docmt.training.run import Run
from docmt.training.settings import Requested, Settings
from docmt.training.stopping import Stopped, stop_requests
from docmt.vocabulary.scratch import SCRATCH_MODELS

# More than fp16 needs to bring its loss scale down.
_MOST_SKIPPED_IN_A_ROW = 25
_FIRST_STEADY_UPDATE, _LONG_SECONDS = 3, 600
_DIVERGED = "Start a new run with a lower --learning-rate, or with --precision bf16 or fp32."


def train(dataset: Dataset, out: Path, requested: Requested) -> Standing:
    """Start a run in `out`, or resume the one that is there. Raises Stopped on a signal."""
    with waiting("Starting DeepSpeed"):
        run, cluster = Run(out), join_cluster()
    with ExitStack() as resources:
        cluster.on_first(lambda: resources.enter_context(run.held()))
        job = set_up(dataset, run, requested, cluster)
        checkpoints = Checkpoints(run.checkpoints, cluster)
        standing = checkpoints.latest() or Standing(ranks=cluster.ranks)
        if _is_over(standing, job.settings):
            _explain_end(run, standing, job.settings, cluster)
            return standing
        if job.settings.memory:
            _find_sentence_model(dataset, job, run, requested, cluster)
        try:
            Loop(job, run, checkpoints, standing, cluster, resources).finish()
        except torch.OutOfMemoryError as error:
            raise UserError(
                f"The GPU ran out of memory. Lower --micro-batch-tokens from {job.settings.micro_batch_tokens} "
                "or add --checkpoint-activations; neither changes the updates. If the model itself is too large, "
                f"start a new run with a --ds-config that shares or offloads more than {job.settings.ds_config}."
            ) from error
        # The verdict or a second stage needs the engine's memory. It refers to itself, and in bf16 goes in two rounds.
        gc.collect()
        gc.collect()
        cluster.on_first(lambda: shutil.rmtree(run.memory, ignore_errors=True))
        return standing


def _find_sentence_model(dataset: Dataset, job: Job, run: Run, requested: Requested, cluster: Cluster) -> None:
    """A memory needs a trained one. Once the run has its own copy, that is the one."""
    if cluster.on_first(run.sentence_model.exists):
        job.start_from(run.sentence_model)
    elif job.settings.model in SCRATCH_MODELS:
        log.info("Stage 1 of 2: the sentence model, in %s.", run.stage1)
        cluster.on_first(lambda: run.store(job.record))
        train(dataset, run.stage1, stage1_settings(requested, job.settings.stage1_recipe))
        job.start_from(run.stage1)
        log.info("Stage 2 of 2: the memory.")


def _is_over(standing: Standing, settings: Settings) -> bool:
    return standing.update >= settings.max_updates or standing.validations_since_best >= settings.patience


def _explain_end(run: Run, standing: Standing, settings: Settings, cluster: Cluster) -> None:
    """For a run that is asked for no more than it has done."""
    if standing.update < settings.max_updates:
        log.info("%s stopped early, after %d updates. A higher --patience goes on.", run.folder, standing.update)
        return
    stored = cluster.on_first(run.stored)
    if stored and not _is_over(standing, stored.settings):  # Its last updates are in no model yet.
        raise UserError(
            f"{run.folder} was stopped after update {standing.update}, and cannot end at {settings.max_updates}. "
            f"To end it at once, give --max-updates {standing.update + 1}."
        )
    log.info(
        "%s has finished, after %d updates. --epochs or --max-updates extends it, and another --out starts anew.",
        *(run.folder, standing.update),
    )


class Loop:
    def __init__(
        self, job: Job, run: Run, checkpoints: Checkpoints, standing: Standing, cluster: Cluster, resources: ExitStack
    ) -> None:
        self.job, self.settings, self.run, self.cluster = job, job.settings, run, cluster
        self.checkpoints, self.standing = checkpoints, standing
        with waiting("Loading the model"):
            self.engine = job.start_engine(cluster, standing.ranks if standing.update else None)
            if standing.update:
                checkpoints.load(self.engine.deepspeed, standing)
        cluster.on_first(lambda: run.store(job.record))
        job.fill_memory(run, cluster)
        self.metrics = MetricsLog(run.folder, standing.update) if cluster.is_first else None
        if self.metrics:
            resources.callback(self.metrics.close)
        self.skipped_in_a_row = 0
        # Shown in place of the training loss, which smoothing, dropout and other terms make much larger.
        self.dev_loss = standing.best_loss or standing.starting_loss

    def finish(self) -> None:
        standing, settings = self.standing, self.settings
        self._announce()
        if standing.update == 0:
            standing.starting_loss = self._dev_loss()
        with (
            stop_requests(self.cluster.launchers) as pending_signal,
            track("Training", settings.max_updates, "updates", standing.update) as advance,
        ):
            while not _is_over(standing, settings):
                self._update()
                advance(1, f"last dev loss {self.dev_loss:.2f}")
                if standing.update % settings.validate_every == 0 or standing.update == settings.max_updates:
                    self._validate()
                stop = self.cluster.largest(pending_signal())
                if stop or standing.update % settings.save_every == 0 or _is_over(standing, settings):
                    self._save_checkpoint()
                if stop and not _is_over(standing, settings):
                    log.warning("Stopped and saved after update %d. The same command resumes.", standing.update)
                    raise Stopped(stop)
        if standing.update < settings.max_updates:
            log.info("Stopped early: no better dev loss in %d validations.", settings.patience)
        self.engine.deepspeed.destroy()  # Its hooks would keep the weights and the optimiser's state for ever.

    def _announce(self) -> None:
        settings = self.settings
        design, ranks = settings.memory, counted(self.cluster.ranks, f"{self.cluster.device.type} rank")
        memory = f" ({design.attention} attention in the {design.side})" if design else ""
        log.info(
            f"Training {settings.model}: objective {settings.objective}, context {settings.context}{memory}.\n"
            f"{settings.max_updates:,} updates of {settings.batch_tokens:,} tokens ({settings.epochs:.1f} epochs); "
            f"{settings.precision}, {settings.ds_config}, {ranks}."
        )
        if self.standing.update:
            log.info("Resuming after update %d.", self.standing.update)
        if skipped := self.job.plan.sampler.too_long:
            log.warning(
                "Skipping %s of more than %d tokens. A higher --window-tokens takes in more.",
                *(counted(skipped, "sentence"), settings.window_tokens),
            )
        if settings.warmup_updates > settings.max_updates:
            log.warning("The run ends before its warm-up of %d updates does.", settings.warmup_updates)

    def _update(self) -> None:
        started = time.perf_counter()
        self.standing.update += 1
        entry = self.engine.update(self.job.train, self.job.plan, self.standing.update)
        seconds = time.perf_counter() - started
        self._log(entry | {"tokens_per_second": round(entry["tokens"] / seconds, 1)})
        left = seconds * (self.settings.max_updates - self.standing.update)
        if self.standing.update == _FIRST_STEADY_UPDATE and left > _LONG_SECONDS:
            advice = "Ctrl-C saves. For a shorter run, give --max-updates and a new --out."
            log.info("At this pace it takes %s. %s", duration(left), advice)
        self.skipped_in_a_row = self.skipped_in_a_row + 1 if "skipped" in entry else 0
        if self.skipped_in_a_row >= _MOST_SKIPPED_IN_A_ROW:
            raise UserError(f"The gradients of {self.skipped_in_a_row} updates in a row were not finite. {_DIVERGED}")

    def _dev_loss(self) -> float:
        loss = self.dev_loss = self.engine.evaluate(self.job.dev, self.job.dev_sampler)
        self._log({"dev": loss})
        if not math.isfinite(loss):
            raise UserError(f"The dev loss is not finite after update {self.standing.update}. {_DIVERGED}")
        log.info("Update %d: dev loss %.4f", self.standing.update, loss)
        return loss

    def _validate(self) -> None:
        standing, loss = self.standing, self._dev_loss()
        standing.validations_since_best += 1
        if standing.best_loss is None or loss < standing.best_loss:
            standing.best_loss, standing.best_update, standing.validations_since_best = loss, standing.update, 0
            self._require_finite_weights()
            weights, card = self.engine.weights(), self.job.card(standing.update, loss)
            model = self.job.vocabulary, self.engine.step.model.architecture
            self.cluster.on_first(lambda: self.run.save_model(serialize_weights(weights, *model), card, *model))

    def _save_checkpoint(self) -> None:
        self._require_finite_weights()
        self.checkpoints.save(self.engine.deepspeed, self.standing)

    def _require_finite_weights(self) -> None:
        if not self.engine.has_finite_weights():
            raise UserError(f"The weights are not finite after update {self.standing.update}. {_DIVERGED}")

    def _log(self, figures: dict[str, Any]) -> None:
        if self.metrics:
            self.metrics.write(self.standing.update, figures)
