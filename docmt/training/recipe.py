"""Recipes: settings in a TOML file, under the names of their options."""

import tomllib
from difflib import get_close_matches

from docmt.errors import UserError
from docmt.training.presets import read_preset
from docmt.training.settings import BATCH_SIZE, OF_MEMORY, RUN_LENGTH, Requested, Settings, check_requested


def with_recipe(name: str | None, flags: Requested) -> Requested:
    """The recipe's settings, except where `flags` say otherwise."""
    return overridden(_read_recipe(name) if name else {}, flags)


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
    recipe = {key.replace("-", "_"): value for key, value in table.items()}
    for key in recipe.keys() - Settings.model_fields.keys():
        [nearest] = get_close_matches(key, Settings.model_fields, n=1, cutoff=0)
        raise UserError(f'{name}: there is no setting "{key}". Did you mean "{nearest}"?')
    try:
        return check_requested(recipe)
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
