"""Recipes: settings in a TOML file, under the names of their options."""

import tomllib
from difflib import get_close_matches

from docmt.errors import UserError
from docmt.training.presets import read_preset
from docmt.training.settings import BATCH_SIZE, OF_MEMORY, RUN_LENGTH, Requested, Settings, check_requested


def with_recipe(name: str | None, flags: Requested) -> Requested:
    """The recipe's settings, except where `flags` say otherwise."""
    recipe = _read_recipe(name) if name else {}
    if "aux_share" in flags and recipe.keys() >= {"aux_share", "final_aux_share"}:
        # The share keeps the recipe's course. Otherwise a lower start would climb to the recipe's end.
        recipe["final_aux_share"] = min(flags["aux_share"] * (recipe["final_aux_share"] / recipe["aux_share"]), 1)
    return overridden(recipe, flags)


def stage1_settings(requested: Requested, recipe: str | None) -> Requested:
    """For the sentence model of a memory run: what the run was asked for, except where `recipe` says otherwise."""
    return overridden(requested, with_recipe(recipe, {"context": "none"}))


def overridden(settings: Requested, changes: Requested) -> Requested:
    # The two of a pair say the same thing, so either overrides both.
    replaced = {name for pair in (RUN_LENGTH, BATCH_SIZE) if changes.keys() & pair for name in pair}
    if changes.get("context", "memory") != "memory":
        replaced |= OF_MEMORY
    return {name: value for name, value in settings.items() if name not in replaced} | changes


def _read_recipe(name: str) -> Requested:
    try:
        table = tomllib.loads(read_preset(name, "recipes", "--recipe"))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f'{name} is not valid TOML ({error}). Write lines such as objective = "tpd".') from error
    recipe: Requested = {}
    for written, value in table.items():
        key = written.lower().lstrip("-").replace("-", "_")
        if isinstance(value, dict):
            raise UserError(f"{name}: a recipe has no sections. Remove [{written}] and keep the lines under it.")
        if key not in Settings.model_fields:
            [nearest] = get_close_matches(key, Settings.model_fields, n=1, cutoff=0)
            raise UserError(f'{name}: there is no setting "{written}". Did you mean "{nearest}"?')
        if key in recipe:
            raise UserError(f'{name} sets "{key}" twice. Leave one out.')
        recipe[key] = value
    try:
        return check_requested(recipe)
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
