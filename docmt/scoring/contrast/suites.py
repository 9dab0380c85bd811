"""Reading a suite: docmt's JSONL, either of DiscEvalMT's two layouts, or ContraPro's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from glob import escape
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from docmt.errors import UserError
from docmt.files import read_lines
from docmt.languages import find_language

_EXAMPLE = '{"source": ["A cat.", "It purrs."], "context": ["Eine Katze."], "correct": "Sie …", "wrong": ["Er …"]}'
_CONTRAPRO_REMEDY = "Write them with ContraPro's json2text_and_context.pl, and keep them beside the JSON file."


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


def read_suite(path: Path, source: str | None = None) -> Suite:
    """`source` is the language that the user has named, if any."""
    lines = read_lines(path)
    try:
        whole = json.loads("\n".join(lines))
    except (ValueError, RecursionError) as error:
        if path.suffix.lower() == ".json" and getattr(error, "msg", None) != "Extra data":
            raise UserError(f"{path} is not valid JSON ({error}). Repair the file.") from error
        whole = None
    if isinstance(whole, list) and not any(isinstance(entry, dict) and "errors" in entry for entry in whole):
        suite = Suite([_jsonl(f"{path}, item {row}", json.dumps(entry)) for row, entry in enumerate(whole, start=1)])
    elif isinstance(whole, list):
        suite = _contrapro(path, whole, source or "en")
    elif isinstance(whole, dict) and all(isinstance(block, dict) for block in whole.values()):
        suite = Suite([item for name, block in whole.items() for item in _discevalmt(path, name, block)], "en", "fr")
    else:
        suite = Suite([_jsonl(f"{path}:{row}", line) for row, line in enumerate(lines, start=1) if line.strip()])
    if not suite.items:
        raise UserError(f"{path} holds no items. Write each line as {_EXAMPLE}")
    return suite


def _jsonl(place: str, line: str) -> Item:
    with _reading(place, f"Write each line as {_EXAMPLE}"):
        return _item(**{key.lower(): value for key, value in json.loads(line).items()})


def _discevalmt(path: Path, name: str, block: dict[str, Any]) -> Iterator[Item]:
    """A block on lexical choice lists examples. One on anaphora has a single source, with several targets."""
    with _reading(f'{path}, block "{name}"', "Give DiscEvalMT's file as it was published."):
        examples = block.get("examples") or [{"src": block["src"], "trg": target} for target in block["trg"]]
        for example in examples:
            target = example["trg"]
            *context, correct = target.get("semi-correct") or target["correct"]
            yield _item(
                source=example["src"],
                context=context,
                correct=correct,
                wrong=target["incorrect"][-1:],
                category=target.get("type", block.get("type")),
                distance=1,
            )


def _contrapro(path: Path, entries: list[Any], source: str) -> Suite:
    """The context stands in a file for each language, with equally many lines for each translation to score."""
    files = {file.suffix[1:]: file for file in sorted(path.parent.glob(f"{escape(path.stem)}.context.*"))}
    endings = sorted(files, key=lambda ending: ending != "src" and find_language(ending) != source)
    if len(endings) != 2:
        raise UserError(
            f"{path} has ContraPro's layout, which needs two files such as {path.stem}.context.en and "
            f"{path.stem}.context.de. There are {len(endings)}. {_CONTRAPRO_REMEDY}"
        )
    with _reading(str(path), "Give ContraPro's file as it was published."):
        variants = [1 + len(entry["errors"]) for entry in entries]
        items = [
            _item(
                source=[*before, entry["src segment"]],
                context=context,
                correct=entry["ref segment"],
                wrong=[error["contrastive"] for error in entry["errors"]],
                category=f"{entry['src pronoun']}:{entry['ref pronoun']}".lower(),
                distance=entry["ante distance"],
            )
            for entry, before, context in zip(entries, *(_contexts(files[e], variants) for e in endings), strict=True)
        ]
    # The English-French suite in this layout calls its files .src and .trg.
    return Suite(items, *(None if "src" in endings else find_language(ending) for ending in endings))


def _contexts(path: Path, variants: list[int]) -> Iterator[list[str]]:
    lines = read_lines(path)
    width, remaining = len(lines) // max(sum(variants), 1), iter(lines)
    for count in variants:
        repeated = [*islice(remaining, width * count)]
        if not width or len(lines) % sum(variants) or repeated != repeated[:width] * count:
            raise UserError(
                f"{path} does not hold the context of each of the {sum(variants):,} translations. {_CONTRAPRO_REMEDY}"
            )
        yield repeated[:width]


def _item(**fields: Any) -> Item:
    item = Item(**fields)
    if len(item.context) != len(item.source) - 1:
        raise ValueError(
            f"the source has {len(item.source) - 1} earlier sentences, and the context {len(item.context)}"
        )
    item.model_dump_json()  # Fails on half of a surrogate pair, which no tokenizer takes.
    return item


@contextmanager
def _reading(place: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f'{place}: "{first["loc"][0]}": {first["msg"]}. {remedy}') from error
    except KeyError as error:
        raise UserError(f'{place}: "{error.args[0]}" is missing. {remedy}') from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{place}: not a contrastive item ({error}). {remedy}") from error
