"""The settings of a run. All are fixed at its first start, except the few that only say when to stop or save."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from docmt.choices import Context, Precision
from docmt.errors import UserError

# Settings by name, holding only those that the user gave.
Requested = dict[str, Any]

_FREE_TO_CHANGE = {"max_updates", "patience", "save_every", "micro_batch_tokens"}


class Settings(BaseModel):
    """Those without a default here depend on the data, the model or the device: see `defaults`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str
    objective: str
    context: Context
    window_tokens: int = Field(ge=16)
    mkl_weight: float = Field(default=0.25, ge=0)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    # None keeps the model's own rates.
    dropout: float | None = Field(default=None, ge=0, lt=1)
    learning_rate: float = Field(gt=0)
    warmup_updates: int = Field(ge=1)
    epochs: float = Field(gt=0)
    max_updates: int = Field(ge=1)
    batch_tokens: int = Field(ge=1)
    micro_batch_tokens: int = Field(ge=1)
    validate_every: int = Field(ge=1)
    patience: int = Field(default=5, ge=1)
    save_every: int = Field(ge=1)
    seed: int = Field(ge=0)
    precision: Precision
    ds_config: str

    def rate_at(self, update: int) -> float:
        """Linear warm-up, then inverse square root. It ignores `max_updates`, so a run can be extended."""
        return self.learning_rate * min(update / self.warmup_updates, (self.warmup_updates / update) ** 0.5)

    def resumed_with(self, requested: Requested, run: str) -> "Settings":
        for name in sorted(requested.keys() - _FREE_TO_CHANGE):
            if requested[name] != getattr(self, name):
                raise UserError(
                    f"{run} was started with {option(name)} {getattr(self, name)}, not {requested[name]}. "
                    "Resume it as it was, or give --out a new folder."
                )
        return check_settings(self.model_dump() | requested)


def check_settings(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"{option(str(problem['loc'][0]))} {problem['input']}: {problem['msg']}.") from error


def option(name: str) -> str:
    return "--" + name.replace("_", "-")
