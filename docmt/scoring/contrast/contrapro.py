"""ContraPro's layout: a JSON list of items, and beside it the text files that its script draws from the corpus."""

from collections.abc import Iterator
from glob import escape
from itertools import islice
from pathlib import Path
from typing import Any

from docmt.errors import UserError
from docmt.formats.content import lines_of
from docmt.languages import find_language
from docmt.scoring.contrast.items import Suite, checked_item, reading

_REMEDY = "Write them with ContraPro's json2text_and_context.pl, and keep them beside the JSON file."


def read_contrapro(path: Path, entries: list[Any], source: str) -> Suite:
    """Its evaluation scores the sentences of the text files, so those count where they differ from the JSON's."""
    stem = Path(path.name.removesuffix(".gz")).stem
    files = {file.suffix[1:]: file for file in sorted(path.parent.glob(f"{escape(stem)}.context.*"))}
    endings = sorted(files, key=lambda ending: ending != "src" and find_language(ending) != source)
    if len(endings) != 2:
        raise UserError(
            f"{path} has ContraPro's layout, which needs two files such as {stem}.context.en and "
            f"{stem}.context.de. There are {len(endings)}. {_REMEDY}"
        )
    with reading(str(path), "Give ContraPro's file as it was published."):
        variants = [1 + len(entry["errors"]) for entry in entries]
        # The English-French suite calls its files `.current.src` and `.current.trg`.
        texts = [path.with_name(f"{stem}.{'current' if 'src' in endings else 'text'}.{ending}") for ending in endings]
        sentences = (
            zip(*(_sentences(file, variants) for file in texts), strict=True)
            if all(map(Path.exists, texts))
            else map(_own_sentences, entries)
        )
        contexts = (_contexts(files[ending], variants) for ending in endings)
        items = [
            checked_item(
                source=[*before, sources[0]],
                context=context,
                correct=targets[0],
                wrong=targets[1:],
                category=f"{entry['src pronoun']}:{entry['ref pronoun']}".lower(),
                distance=entry["ante distance"],
            )
            for entry, (sources, targets), before, context in zip(entries, sentences, *contexts, strict=True)
        ]
    return Suite(items, *(None if "src" in endings else find_language(ending) for ending in endings))


def _own_sentences(entry: dict[str, Any]) -> tuple[list[str], list[str]]:
    return [entry["src segment"]], [entry["ref segment"], *(error["contrastive"] for error in entry["errors"])]


def _sentences(path: Path, variants: list[int]) -> Iterator[list[str]]:
    """The file has a line for each translation to score."""
    lines = list(lines_of(path))
    if len(lines) < sum(variants) or any(map(str.strip, lines[sum(variants) :])):
        raise _unfitting(path, "sentence", variants)
    remaining = iter(lines)
    return ([*islice(remaining, count)] for count in variants)


def _contexts(path: Path, variants: list[int]) -> Iterator[list[str]]:
    """The file has equally many lines for each translation to score."""
    lines = [line.strip() for line in lines_of(path)]
    width, remaining = len(lines) // sum(variants), iter(lines)
    if not width or any(lines[width * sum(variants) :]):
        raise _unfitting(path, "context", variants)
    for count in variants:
        repeated = [*islice(remaining, width * count)]
        if repeated != repeated[:width] * count:
            raise _unfitting(path, "context", variants)
        yield repeated[:width]


def _unfitting(path: Path, part: str, variants: list[int]) -> UserError:
    return UserError(f"{path} does not hold the {part} of each of the {sum(variants):,} translations. {_REMEDY}")
