"""The settings of a run. All are fixed at its first start, except its length and those that leave its updates alone."""

from math import ceil
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from docmt.choices import (
    DEFAULT_BEAM,
    Context,
    MemoryAttention,
    MemoryGate,
    MemoryScope,
    MemorySide,
    MklTeacher,
    Precision,
    Schedule,
)
from docmt.errors import UserError
from docmt.vocabulary.card import MemoryDesign

# Settings by name, holding only those that the user gave.
Requested = dict[str, Any]

RUN_LENGTH = {"epochs", "max_updates"}
BATCH_SIZE = {"batch_tokens", "batch_documents"}
# These mean something with a memory only.
OF_MEMORY = {"memory_attention", "memory_side", "memory_scope", "memory_reach", "memory_gate", "stage1_recipe"}
# These leave the trained model as it is.
INCIDENTAL = {"micro_batch_tokens", "checkpoint_activations", "save_every"}
_FREE_TO_CHANGE = RUN_LENGTH | INCIDENTAL | {"decay_updates", "patience"}
# New weights, as a memory's are, are far from done at any length, so their rate is not run down.
SCHEDULE_FOR_NEW_WEIGHTS: Schedule = "inverse-sqrt"
# Where a linear schedule ends, as a share of the peak.
_FINAL_RATE = 0.05


class Settings(BaseModel):
    """A default here is what a stored run means by lacking the setting. A new run gets its own from `defaults`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str
    objective: str
    context: Context
    window_tokens: int = Field(ge=16)
    # Whether each sentence ends a training window of its own. If not, an epoch has each sentence once.
    overlap_windows: bool = True
    memory_attention: MemoryAttention = "sparse-soft"
    memory_side: MemorySide = "encoder"
    memory_scope: MemoryScope = "both"
    memory_reach: int = Field(default=64, ge=1, le=1024)
    memory_gate: MemoryGate = "closed"
    # What differs in stage 1, where a memory run has to train its sentence model first.
    stage1_recipe: str | None = None
    # The share of an update's windows that get the objective's further terms. It moves to its final value.
    aux_share: float = Field(default=1.0, gt=0, le=1)
    final_aux_share: float = Field(default=1.0, ge=0, le=1)
    # The part of `decay_updates` that it takes to get there.
    aux_span: float = Field(default=1.0, gt=0, le=1)
    mkl_weight: float = Field(default=1.0, ge=0)
    mkl_teacher: MklTeacher = "both"
    switch_rate: float = Field(default=0.5, ge=0, le=1)
    # The most auxiliary languages in one code-switched source: the paper's W.
    switch_languages: int = Field(default=1, ge=1)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    # None keeps the model's own rates.
    dropout: float | None = Field(default=None, ge=0, lt=1)
    learning_rate: float = Field(gt=0)
    # The attention queries' share of that rate.
    query_rate: float = Field(default=1.0, ge=2**-6, le=1)
    warmup_updates: int = Field(ge=1)
    # What the rate does after the warm-up.
    schedule: Schedule = "inverse-sqrt"
    # Where a linear schedule reaches its final rate: usually the run's end.
    decay_updates: int = Field(default=1, ge=1)
    # None keeps the DeepSpeed config's.
    clip_norm: float | None = Field(default=None, gt=0)
    epochs: float = Field(gt=0)
    max_updates: int = Field(ge=1)
    batch_tokens: int = Field(ge=1)
    # If given, an update is this many whole documents, and `batch_tokens` is only their usual size.
    batch_documents: int | None = Field(default=None, ge=1)
    micro_batch_tokens: int = Field(ge=1)
    checkpoint_activations: bool = False
    validate_every: int = Field(ge=1)
    patience: int = Field(default=5, ge=1)
    save_every: int = Field(ge=1)
    seed: int = Field(ge=0, lt=2**63)
    # How many runs in a row have made the starting model.
    earlier_runs: int = Field(default=0, ge=0)
    precision: Precision
    ds_config: str
    # Whether dev decides how much context the trained model reads, which it does unless the user named one.
    choose_context: bool = False
    # Whether the trained model is kept even if it translates dev worse than the starting one.
    keep_trained: bool = False
    # What `translate` uses by default with the trained model.
    beam: int = Field(default=DEFAULT_BEAM, ge=1, le=64)

    @property
    def memory(self) -> MemoryDesign | None:
        if self.context != "memory":
            return None
        return MemoryDesign(
            attention=self.memory_attention, side=self.memory_side, scope=self.memory_scope, reach=self.memory_reach
        )

    @property
    def draw_seed(self) -> int:
        """For the batches and dropout. A model that met its own batches and masks again would overfit them."""
        return self.seed + (self.earlier_runs << 64)

    def rate_at(self, update: int) -> float:
        """Linear warm-up, then the schedule."""
        warmup = self.warmup_updates
        decay = {
            "constant": 1,
            "inverse-sqrt": (warmup / update) ** 0.5,
            "linear": _between(1, _FINAL_RATE, (update - warmup) / max(self.decay_updates - warmup, 1)),
        }
        return self.learning_rate * min(update / warmup, decay[self.schedule])

    def aux_share_at(self, update: int) -> float:
        progress = (update - 1) / max(self.decay_updates * self.aux_span - 1, 1)
        return _between(self.aux_share, self.final_aux_share, progress)

    def resumed_with(self, requested: Requested, run: str) -> "Settings":
        for name in sorted(requested.keys() - _FREE_TO_CHANGE):
            if requested[name] != getattr(self, name):
                raise UserError(
                    f"{run} was started with {option_name(name)} {getattr(self, name)}, not {requested[name]}. "
                    "Resume it as it was, or give --out a new folder."
                )
        length = run_length(requested, round(self.max_updates / self.epochs)) if requested.keys() & RUN_LENGTH else {}
        if length and self.decay_updates == self.max_updates:  # At its final rate, a longer run would learn little.
            requested = {"decay_updates": length["max_updates"]} | requested
            if self.schedule == "linear" and length["max_updates"] > self.max_updates:
                # The dev loss rises with the rate, and may not beat its best until that has run down again.
                validations = ceil(length["max_updates"] / self.validate_every)
                requested = {"patience": max(self.patience, validations)} | requested
        return self.model_copy(update=requested | length)


def _between(first: float, last: float, progress: float) -> float:
    return first + (last - first) * min(progress, 1)


def run_length(requested: Requested, updates_per_epoch: int) -> Requested:
    """Both of RUN_LENGTH, from either."""
    updates = requested.get("max_updates") or ceil(requested["epochs"] * updates_per_epoch)
    return {"max_updates": updates, "epochs": updates / updates_per_epoch}


def check_requested(requested: Requested) -> Requested:
    """Each value is checked alone, since the defaults of the others are worked out from it."""
    checked = {}
    for name, value in requested.items():
        field = Settings.model_fields[name]
        kind: Any = Annotated[field.annotation, field]
        try:
            checked[name] = TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False)).validate_python(value)
        except ValidationError as error:
            raise UserError(f"{option_name(name)} {value}: {error.errors()[0]['msg']}.") from error
    return checked


def option_name(name: str) -> str:
    return "--" + name.replace("_", "-")
