"""Everything that a run needs before its first update, checked so that a refusal leaves nothing behind."""

from dataclasses import dataclass

import torch

from docmt.corpus.dataset import SCRATCH_FOLDER, Dataset
from docmt.errors import UserError
from docmt.models.checkpoint import load_model
from docmt.training.batches import UpdatePlan
from docmt.training.cluster import Cluster
from docmt.training.defaults import complete_settings
from docmt.training.ds_config import read_ds_config
from docmt.training.engine import Engine
from docmt.training.examples import Examples
from docmt.training.objectives import OBJECTIVES, find_objective
from docmt.training.run import Run, RunRecord
from docmt.training.settings import Requested
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.scratch import find_scratch_model
from docmt.vocabulary.vocabulary import Vocabulary


@dataclass(frozen=True)
class Job:
    record: RunRecord
    dataset: Dataset
    vocabulary: Vocabulary
    plan: UpdatePlan
    # The main pair alone, whatever the objective.
    dev: Examples
    # Whether the weights are to be drawn, and not read.
    untrained: bool

    def start_engine(self, cluster: Cluster) -> Engine:
        settings = self.record.settings
        torch.manual_seed(settings.seed)
        model = load_model(self.vocabulary, untrained=self.untrained, dropout=settings.dropout)
        return Engine(model, settings, self.record.ds_config, cluster)


def set_up(dataset: Dataset, run: Run, requested: Requested, cluster: Cluster) -> Job:
    info, record = dataset.info, run.stored()
    if record and record.data != info.content:
        raise UserError(f"{run.folder} was started on other data than {dataset.folder}. Give --out a new folder.")
    if record and record.ranks != cluster.ranks:
        raise UserError(f"{run.folder} was started on {record.ranks} rank(s). Resume it on as many.")

    model = requested.get("model", record.settings.model if record else info.model)
    untrained = find_scratch_model(model) is not None
    if untrained and model != info.model:
        raise UserError(f"{dataset.folder} was prepared for {info.model}. Prepare it again with --model {model}.")
    location = locate_model(str(dataset.folder / SCRATCH_FOLDER) if untrained else model)
    requested = requested | {"model": model if untrained else location.name}
    vocabulary = Vocabulary(location, add_separator=True)
    if vocabulary.fingerprint != info.vocabulary:
        raise UserError(
            f"{model} has another vocabulary than the one that {dataset.folder} was prepared for ({info.model}). "
            f"Prepare the data again with --model {model}."
        )

    if record:
        record.settings = record.settings.resumed_with(requested, str(run.folder))
    else:
        settings = cluster.agree(complete_settings(requested, dataset, vocabulary, cluster.device))
        ds_config = read_ds_config(settings.ds_config)
        record = RunRecord(data=info.content, ranks=cluster.ranks, settings=settings, ds_config=ds_config)
    settings = record.settings
    train, dev = (
        Examples(split, info, vocabulary, objective, settings.context, settings.window_tokens)
        for split, objective in ((dataset.train, find_objective(settings.objective)), (dataset.dev, OBJECTIVES["main"]))
    )
    return Job(record, dataset, vocabulary, UpdatePlan(train, settings.batch_tokens, settings.seed), dev, untrained)
