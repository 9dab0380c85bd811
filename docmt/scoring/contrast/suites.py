"""Reading a suite: docmt's JSONL, either of DiscEvalMT's two layouts, or ContraPro's."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docmt.errors import UserError
from docmt.formats.content import lines_of
from docmt.scoring.contrast.contrapro import read_contrapro
from docmt.scoring.contrast.items import Item, Suite, checked_item, reading

_EXAMPLE = '{"source": ["A cat.", "It purrs."], "context": ["Eine Katze."], "correct": "Sie …", "wrong": ["Er …"]}'


def read_suite(path: Path, source: str | None = None) -> Suite:
    """`source` is the language that the user has named, if any."""
    lines = list(lines_of(path))
    try:
        whole = json.loads("\n".join(lines))
    except (ValueError, RecursionError) as error:
        if path.suffix.lower() == ".json" and getattr(error, "msg", None) != "Extra data":
            raise UserError(f"{path} is not valid JSON ({error}). Repair the file.") from error
        whole = None
    if isinstance(whole, list) and not any(isinstance(entry, dict) and "errors" in entry for entry in whole):
        suite = Suite([_jsonl(f"{path}, item {row}", json.dumps(entry)) for row, entry in enumerate(whole, start=1)])
    elif isinstance(whole, list):
        suite = read_contrapro(path, whole, source or "en")
    elif isinstance(whole, dict) and all(isinstance(block, dict) for block in whole.values()):
        suite = Suite([item for name, block in whole.items() for item in _discevalmt(path, name, block)], "en", "fr")
    elif isinstance(whole, dict):
        suite = Suite([_jsonl(f"{path}:1", json.dumps(whole))])
    else:
        suite = Suite([_jsonl(f"{path}:{row}", line) for row, line in enumerate(lines, start=1) if line.strip()])
    if not suite.items:
        raise UserError(f"{path} holds no items. Write each line as {_EXAMPLE}")
    return suite


def _jsonl(place: str, line: str) -> Item:
    with reading(place, f"Write each line as {_EXAMPLE}"):
        return checked_item(**{key.strip().lower(): value for key, value in json.loads(line).items()})


def _discevalmt(path: Path, name: str, block: dict[str, Any]) -> Iterator[Item]:
    """A block on lexical choice lists examples. One on anaphora has a single source, with several targets."""
    with reading(f'{path}, block "{name}"', "Give DiscEvalMT's file as it was published."):
        examples = block.get("examples") or [{"src": block["src"], "trg": target} for target in block["trg"]]
        for example in examples:
            target = example["trg"]
            *context, correct = target.get("semi-correct") or target["correct"]
            yield checked_item(
                source=example["src"],
                context=context,
                correct=correct,
                wrong=target["incorrect"][-1:],
                category=target.get("type", block.get("type")),
                distance=1,
            )
