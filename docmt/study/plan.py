"""Cells: a study's units of work. Each has a folder, and ends in one translation of the test data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from docmt.choices import Context
from docmt.errors import UserError
from docmt.study.variants import SENTENCE, START, Variant
from docmt.training.objectives import find_objective
from docmt.training.recipe import overridden, with_recipe
from docmt.training.settings import OF_MEMORY, SCHEDULE_FOR_NEW_WEIGHTS, Requested, Settings, check_requested


@dataclass(frozen=True)
class Cell:
    variant: Variant
    # Such as "seed 2".
    label: str
    folder: Path
    # The options of `train`, and the settings that they come to. Both are empty where nothing is trained.
    options: dict[str, Any] = field(default_factory=dict)
    settings: Requested = field(default_factory=dict)
    # The cell that it starts from, or the members of its ensemble.
    needs: Sequence["Cell"] = ()

    @property
    def title(self) -> str:
        return f"{self.variant.name} ({self.label})"

    @property
    def run(self) -> Path:
        return self.folder / "run"


def plan_cells(
    out: Path, variants: list[Variant], shared: dict[str, Any], seeds: int, context: Context | None
) -> list[Cell]:
    """A seed of every variant before the next seed, and last the cells that train nothing of their own.

    `context` counts where neither a variant, nor the `shared` options, nor a recipe names one. Without it, dev chooses.
    """
    # A row has to show the model that it names, even where `train` would go back to the starting one.
    defaults: Requested = {"keep_trained": True} | ({"context": context} if context else {})
    numbers = range(shared.get("seed", 1), shared.get("seed", 1) + seeds)
    trained = [variant for variant in variants if variant is not START and not variant.ensemble_of]
    cells = [_trained(out, variant, shared, seed, defaults) for seed in numbers for variant in trained]
    for variant in variants:
        if variant is START:
            cells.append(Cell(variant, "untrained", _folder(out, variant, "untrained")))
        elif variant.ensemble_of:
            members = [_trained(out, variant.ensemble_of, shared, seed, defaults) for seed in numbers]
            if variant.averages_memory and members[0].settings.get("context") != "memory":
                raise UserError(f"--variant {variant.name}: there is no memory to average. Use ensemble.")
            label = f"seeds {numbers[0]}-{numbers[-1]}"
            cells.append(Cell(variant, label, _folder(out, variant, label), needs=members))
    return cells


def _trained(out: Path, variant: Variant, shared: dict[str, Any], seed: int, defaults: Requested) -> Cell:
    inherited = {name: value for name, value in shared.items() if not (variant.after and name == "model")}
    options = overridden(inherited, variant.options)
    options["seed"] = seed
    if variant is SENTENCE and (recipe := with_recipe(options.get("recipe"), {}).get("stage1_recipe")):
        options["recipe"] = recipe
    try:
        flags = check_requested({name: value for name, value in options.items() if name in Settings.model_fields})
        settings = with_recipe(options.get("recipe"), flags)
        find_objective(settings.get("objective", "main"))
    except UserError as error:
        raise UserError(f"{variant.name}: {error}") from error
    # A memory's options imply its context.
    given = settings.keys() | ({"context"} if settings.keys() & OF_MEMORY else set())
    # The control of a memory gets the memory's schedule.
    second_stage = {"schedule": SCHEDULE_FOR_NEW_WEIGHTS} if variant.after else {}
    unset = {name: value for name, value in (defaults | second_stage).items() if name not in given}
    options, settings = options | flags | unset, settings | unset
    needs = [_trained(out, variant.after, shared, seed, defaults)] if variant.after else []
    return Cell(variant, f"seed {seed}", _folder(out, variant, f"seed {seed}"), options, settings, needs)


def _folder(out: Path, variant: Variant, label: str) -> Path:
    return out / quote(variant.name, safe="+=,") / label.replace(" ", "-")
