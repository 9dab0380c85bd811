"""`docmt contrast`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from docmt.choices import Context
from docmt.cli.options import AnyDirectionOption, JsonOption, ModelArgument
from docmt.cli.tables import print_table

_COLUMNS = {"accuracy": "Accuracy", "shuffled_context": "Shuffled context", "no_context": "No context"}


def contrast(
    model: ModelArgument,
    suite: Annotated[Path, Argument(metavar="SUITE", help="JSONL, or the JSON of DiscEvalMT or ContraPro.")],
    src: Annotated[
        str | None, Option(metavar="LANG", help="Source language. [default: the suite's, else the model's]")
    ] = None,
    tgt: Annotated[str | None, Option(metavar="LANG", help="Target language. [default: likewise]")] = None,
    context: Annotated[Context | None, Option(help="What a sentence is read with. [default: the RUN's]")] = None,
    context_sentences: Annotated[
        int | None, Option(metavar="N", min=1, help="Earlier sentences in a window. [default: the RUN's, else 1]")
    ] = None,
    controls: Annotated[
        bool, Option(help="Also score with another item's context, and with none. [default: on]")
    ] = True,
    any_direction: AnyDirectionOption = False,
    as_json: JsonOption = False,
) -> None:
    """Measure how often a model picks the word that context demands."""
    from docmt.languages import parse_language
    from docmt.scoring.contrast.accuracy import contrast
    from docmt.scoring.contrast.suites import read_suite
    from docmt.translation.translator import Translator

    found = read_suite(suite, src and parse_language(src))
    translator = Translator(
        model,
        src or found.source,
        tgt or found.target,
        context=context,
        context_sentences=context_sentences,
        any_direction=any_direction,
    )
    # Only now, so that bad input is refused before torch loads.
    from docmt.translation.likelihood import Likelihood

    result = contrast(found.items, Likelihood(translator), controls and translator.context != "none")
    if as_json:
        print(json.dumps(result | {"context": translator.context}, indent=2))
        return
    columns = [name for name in _COLUMNS if name in result]
    groups = [("all", result), *result["categories"].items()]
    groups += [(f"distance {distance}", group) for distance, group in result["distances"].items()]
    print_table(
        ["Category", "Items", *map(_COLUMNS.__getitem__, columns)],
        [[label, f"{group['items']:,}", *(f"{group[name]:.1f}" for name in columns)] for label, group in groups],
        [f"{translator.source} to {translator.target}, context {translator.context}. In percent; a tie is a miss."],
    )
