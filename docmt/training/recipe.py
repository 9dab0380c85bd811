"""Recipes: settings in a TOML file, under the names of their options."""

import tomllib
from difflib import get_close_matches

from docmt.errors import UserError
from docmt.training.presets import read_preset
from docmt.training.settings import RUN_LENGTH, Requested, Settings, check_requested


def with_recipe(name: str | None, flags: Requested) -> Requested:
    """The recipe's settings, except where `flags` say otherwise."""
    recipe = _read_recipe(name) if name else {}
    if flags.keys() & RUN_LENGTH:  # Both say the same thing, so either flag overrides both.
        recipe = {key: value for key, value in recipe.items() if key not in RUN_LENGTH}
    return recipe | flags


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
