"""A contrastive item, and the messages for what is not one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from docmt.errors import UserError


class Item(BaseModel, coerce_numbers_to_str=True):
    # The context, and then the sentence.
    source: list[str] = Field(min_length=1)
    # The translation of the source's context.
    context: list[str] = []
    correct: str
    wrong: list[str] = Field(min_length=1)
    category: str | None = None
    # How many sentences back the clue stands.
    distance: int | None = Field(default=None, ge=0)


@dataclass(frozen=True)
class Suite:
    items: list[Item]
    # The languages that its layout implies.
    source: str | None = None
    target: str | None = None


def checked_item(**fields: Any) -> Item:
    item = Item.model_validate(fields)
    if len(item.context) != len(item.source) - 1:
        raise ValueError(
            f"the source has {len(item.source) - 1} earlier sentences, and the context {len(item.context)}"
        )
    item.model_dump_json()  # Fails on half of a surrogate pair, which no tokenizer takes.
    return item


@contextmanager
def reading(place: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f'{place}: "{first["loc"][0]}": {first["msg"]}. {remedy}') from error
    except KeyError as error:
        raise UserError(f'{place}: "{error.args[0]}" is missing. {remedy}') from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{place}: not a contrastive item ({error}). {remedy}") from error
