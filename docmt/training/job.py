"""Everything that a run needs before its first update, checked so that a refusal leaves nothing behind."""

from pathlib import Path

import torch

from docmt.corpus.dataset import SCRATCH_FOLDER, Dataset
from docmt.errors import UserError
from docmt.models.checkpoint import load_model
from docmt.models.memory.layer import ContextLayer
from docmt.models.transformer import Transformer
from docmt.training.cluster import Cluster
from docmt.training.defaults import complete_settings
from docmt.training.ds_config import has_changed, read_ds_config
from docmt.training.engine import Engine
from docmt.training.examples import Examples
from docmt.training.frozen import FrozenModel, sample_memory
from docmt.training.memory_store import MemoryStore
from docmt.training.objectives import OBJECTIVES
from docmt.training.run import Run, RunRecord
from docmt.training.sampling import Sampler, UpdatePlan
from docmt.training.separator import fit_separator, place_separator
from docmt.training.settings import Requested, Settings, check_requested
from docmt.training.step import Step
from docmt.vocabulary.card import SENTENCE_FOLDER, ModelCard
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.scratch import SCRATCH_MODELS, find_scratch_model
from docmt.vocabulary.vocabulary import Vocabulary


class Job:
    def __init__(self, record: RunRecord, dataset: Dataset, vocabulary: Vocabulary, sampler: Sampler | None) -> None:
        """`sampler` is the training split's, if there is one already."""
        self.record, self.info, self.vocabulary = record, dataset.info, vocabulary
        settings = record.settings
        objective, switching = OBJECTIVES[settings.objective], (settings.switch_rate, settings.switch_languages)
        self.train = Examples(dataset.train, self.info, vocabulary, objective, settings.window_tokens, *switching)
        sampler = sampler or self.train.sampler(settings.context, settings.overlap_windows)
        self.plan = UpdatePlan(sampler, settings.batch_tokens, settings.draw_seed, settings.batch_documents)
        self.dev = Examples(dataset.dev, self.info, vocabulary, OBJECTIVES["main"], settings.window_tokens)
        self.dev_sampler = self.dev.sampler(settings.context)

    @property
    def settings(self) -> Settings:
        return self.record.settings

    def starting_model(self, cluster: Cluster, is_resumed: bool = False) -> Transformer:
        """If the run `is_resumed`, a checkpoint will replace these weights."""
        settings, separator = self.settings, self.vocabulary.separator
        torch.manual_seed(settings.seed)
        untrained = settings.model in SCRATCH_MODELS and not settings.memory
        model = load_model(
            self.vocabulary, untrained=untrained, dropout=settings.dropout, query_rate=settings.query_rate
        )
        if separator and settings.context in ("window", "chunk") and not (untrained or is_resumed):
            rows = cluster.on_first(lambda: fit_separator(model, separator, self.train, self.plan))
            place_separator(model, separator, rows)
        return model

    def start_engine(self, cluster: Cluster, resumed_from_ranks: int | None = None) -> Engine:
        """For a new run, or for a checkpoint that so many ranks wrote."""
        settings, model, context = self.settings, self.starting_model(cluster, bool(resumed_from_ranks)), None
        if settings.memory:
            context = ContextLayer(model.architecture, settings.memory)
            context.suit(sample_memory(model, self.dev, settings), closed=settings.memory_gate == "closed")
        model.encoder.recompute = model.decoder.recompute = settings.checkpoint_activations
        loading = {} if resumed_from_ranks in (None, cluster.ranks) else {"checkpoint": {"load_universal": True}}
        return Engine(Step(model, context), settings, self.record.ds_config | loading, cluster)

    def start_from(self, folder: Path) -> None:
        """Take the starting weights from here, in place of the model that the settings name."""
        self.vocabulary = Vocabulary(locate_model(str(folder)), add_separator=True)

    def fill_memory(self, run: Run, cluster: Cluster) -> None:
        """Compute what the run's folder lacks of the frozen memory, if the run has one."""
        if not (design := self.settings.memory):
            return
        cluster.on_first(lambda: None if run.sentence_model.exists() else run.freeze(self.vocabulary))
        frozen = FrozenModel(Vocabulary(locate_model(str(run.sentence_model))), self.settings, cluster)
        for name, examples in (("train", self.train), ("dev", self.dev)):
            examples.memory = MemoryStore(run.memory / name, examples.split.bounds, design)
            frozen.fill(examples.memory, examples)

    def card(self, update: int, dev_loss: float) -> ModelCard:
        info, sampler = self.info, self.plan.sampler
        return ModelCard(
            source=info.source,
            target=info.target,
            # A model forgets the directions whose terms have faded out.
            directions=self.train.objective.directions(
                info.source, info.target, info.auxiliaries if self.settings.final_aux_share else []
            ),
            context=self.settings.context,
            context_sentences=1,
            chunk_source_tokens=max(round(sampler.budget * sampler.source_share), 1),
            beam=self.settings.beam,
            update=update,
            dev_loss=dev_loss,
            settings=self.settings.model_dump(),
            memory=self.settings.memory,
        )


def set_up(dataset: Dataset, run: Run, requested: Requested, cluster: Cluster) -> Job:
    info, record, requested = dataset.info, cluster.on_first(run.stored), check_requested(requested)
    if record and record.data != info.content:
        raise UserError(f"{run.folder} was started on other data than {dataset.folder}. Give --out a new folder.")
    model = requested.get("model", record.settings.model if record else info.model)
    scratch = find_scratch_model(model)
    if scratch and model != info.model:
        raise UserError(f"{dataset.folder} was prepared for {info.model}. Prepare it again with --model {model}.")
    location = locate_model(str(dataset.folder / SCRATCH_FOLDER) if scratch else model)
    if location.memory:
        raise UserError(
            f"{model} has a memory, and training starts from a model without one. Give --model its sentence "
            f"model, {location.folder / SENTENCE_FOLDER}, or extend its own run with --max-updates."
        )
    requested["model"] = model if scratch else location.name
    vocabulary = Vocabulary(location, add_separator=True)
    if vocabulary.fingerprint != info.vocabulary:
        raise UserError(
            f"{model} has another vocabulary than the one that {dataset.folder} was prepared for ({info.model}). "
            f"Prepare the data again with --model {model}."
        )
    if record:
        record.settings, sampler = record.settings.resumed_with(requested, str(run.folder)), None
        if "ds_config" in requested and has_changed(requested["ds_config"], record.ds_config):
            raise UserError(
                f"{requested['ds_config']} has changed since {run.folder} was started with it. "
                "Leave out --ds-config to resume as it was, or give --out a new folder."
            )
    else:
        settings, sampler = complete_settings(requested, dataset, vocabulary, cluster)
        record = RunRecord(data=info.content, settings=settings, ds_config=read_ds_config(settings.ds_config))
    return Job(record, dataset, vocabulary, sampler)
