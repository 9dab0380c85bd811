"""DeepSpeed's configuration: a shipped or a user's JSON file, completed from the run's settings."""

from collections import Counter
from copy import deepcopy
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any

import hjson

from docmt.errors import UserError
from docmt.training.presets import read_preset
from docmt.training.settings import Settings

ADAM_BETAS = (0.9, 0.98)

# Keys that docmt sets itself, with the option that governs each.
_OWNED = {
    "train_batch_size": "--batch-tokens",
    "train_micro_batch_size_per_gpu": "--micro-batch-tokens",
    "gradient_accumulation_steps": "--batch-tokens",
    "managed_gradient_accumulation": "--batch-tokens",
    "scheduler": "--schedule",
    "activation_checkpointing": "--checkpoint-activations",
    "optimizer.params.lr": "--learning-rate",
    "fp16.enabled": "--precision",
    "bf16.enabled": "--precision",
}
# DeepSpeed ignores a key at the top level that it does not know, so a slip in one of these would go unnoticed.
_USUAL_KEYS = ["gradient_clipping", "optimizer", "zero_optimization", "data_types", "fp16", "bf16", *_OWNED]


def read_ds_config(name: str) -> dict[str, Any]:
    """`name` is a file of ds_configs/ without its ending, or a path."""
    try:
        config = _parse(name)
        values = {key: reduce(lambda part, step: part.get(step, {}), key.split("."), config) for key in _OWNED}
        stage = config.get("zero_optimization", {}).get("stage")
    except AttributeError as error:
        raise UserError(f"{name} is not a DeepSpeed config: a value stands where a section belongs.") from error
    for key, value in values.items():
        if value != {}:
            raise UserError(f'{name} sets "{key}", which docmt controls. Remove it and use {_OWNED[key]}.')
    for key in config.keys() - _USUAL_KEYS:
        for meant in get_close_matches(key.lower(), _USUAL_KEYS, n=1, cutoff=0.9):
            raise UserError(f'{name}: DeepSpeed would ignore the key "{key}". Did you mean "{meant}"?')
    if stage not in (1, 2, 3):  # Without ZeRO, DeepSpeed's fp16 unscales gradients that it never scaled.
        raise UserError(f'{name} does not use ZeRO. Set "zero_optimization.stage" to 1, 2 or 3.')
    return config


def has_changed(name: str, stored: dict[str, Any]) -> bool:
    """Whether `name` is a user's file that differs from what a run has stored of it."""
    return Path(name).is_file() and _without_auto(stored) != _parse(name)


def _parse(name: str) -> Any:
    """As DeepSpeed reads it, which allows comments and trailing commas."""
    try:
        return _without_auto(hjson.loads(read_preset(name, "ds_configs", "--ds-config"), object_pairs_hook=_section))
    except ValueError as error:
        raise UserError(f"{name} is not a DeepSpeed config in JSON ({error}). Repair it.") from error


def _section(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in entries).items():
        if count > 1:
            raise ValueError(f'it sets "{key}" twice')
    return dict(entries)


def _without_auto(part: Any) -> Any:
    """Configs that were written for transformers' Trainer say "auto" wherever they leave a value open."""
    if not isinstance(part, dict):
        return part
    return {key: _without_auto(value) for key, value in part.items() if value != "auto"}


def device_shares(config: dict[str, Any], ranks: int) -> tuple[float, float, float]:
    """How much a device keeps of the weights, of the summed gradients, and of the optimiser's state."""
    zero = config["zero_optimization"]

    def share(part: str, from_stage: int) -> float:
        if zero["stage"] < from_stage:
            return 1
        return 1 / ranks if (zero.get(f"offload_{part}") or {}).get("device", "none") == "none" else 0

    return share("param", 3), share("optimizer", 2), share("optimizer", 1)


def complete_ds_config(given: dict[str, Any], settings: Settings) -> dict[str, Any]:
    config = {key: deepcopy(value) for key, value in given.items() if key not in _OWNED}
    # docmt counts the passes of an update itself, as their number varies.
    config |= {"train_micro_batch_size_per_gpu": 1, "managed_gradient_accumulation": False}
    for precision in ("fp16", "bf16"):
        config.setdefault(precision, {})["enabled"] = settings.precision == precision
    # From DeepSpeed's 2¹⁶, a short run would skip many of its updates while the scale comes down.
    config["fp16"].setdefault("initial_scale_power", 10)
    if settings.clip_norm:
        config["gradient_clipping"] = settings.clip_norm
    if "optimizer" in config:
        parameters = config["optimizer"].setdefault("params", {})
        parameters["lr"] = settings.learning_rate
        if "adam" in str(config["optimizer"].get("type")).lower():
            parameters.setdefault("betas", list(ADAM_BETAS))
    else:
        config["zero_force_ds_cpu_optimizer"] = False
    return config
