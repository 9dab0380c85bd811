"""The settings of a run. All are fixed at its first start, except those that leave its updates as they are."""

from math import ceil
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from docmt.choices import DEFAULT_BEAM, Context, Precision
from docmt.errors import UserError

# Settings by name, holding only those that the user gave.
Requested = dict[str, Any]

RUN_LENGTH = {"epochs", "max_updates"}
_FREE_TO_CHANGE = RUN_LENGTH | {"patience", "save_every", "micro_batch_tokens", "checkpoint_activations"}


class Settings(BaseModel):
    """Those without a default here depend on the data, the model or the device: see `defaults`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str
    objective: str
    context: Context
    window_tokens: int = Field(ge=16)
    mkl_weight: float = Field(default=0.25, ge=0)
    switch_rate: float = Field(default=0.5, ge=0, le=1)
    # The most auxiliary languages in one code-switched source: the paper's W.
    switch_languages: int = Field(default=1, ge=1)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    # None keeps the model's own rates.
    dropout: float | None = Field(default=None, ge=0, lt=1)
    learning_rate: float = Field(gt=0)
    warmup_updates: int = Field(ge=1)
    epochs: float = Field(gt=0)
    max_updates: int = Field(ge=1)
    batch_tokens: int = Field(ge=1)
    micro_batch_tokens: int = Field(ge=1)
    checkpoint_activations: bool = False
    validate_every: int = Field(ge=1)
    patience: int = Field(default=5, ge=1)
    save_every: int = Field(ge=1)
    seed: int = Field(ge=0, lt=2**63)
    precision: Precision
    ds_config: str
    # What `translate` uses by default with the trained model.
    beam: int = Field(default=DEFAULT_BEAM, ge=1, le=64)

    def rate_at(self, update: int) -> float:
        """Linear warm-up, then inverse square root. It ignores `max_updates`, so a run can be extended."""
        return self.learning_rate * min(update / self.warmup_updates, (self.warmup_updates / update) ** 0.5)

    def resumed_with(self, requested: Requested, run: str) -> "Settings":
        for name in sorted(requested.keys() - _FREE_TO_CHANGE):
            if requested[name] != getattr(self, name):
                raise UserError(
                    f"{run} was started with {_option(name)} {getattr(self, name)}, not {requested[name]}. "
                    "Resume it as it was, or give --out a new folder."
                )
        length = run_length(requested, round(self.max_updates / self.epochs)) if requested.keys() & RUN_LENGTH else {}
        return self.model_copy(update=requested | length)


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
            raise UserError(f"{_option(name)} {value}: {error.errors()[0]['msg']}.") from error
    return checked


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
