"""`docmt score`"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from docmt.cli.notices import fitted
from docmt.cli.options import JsonOption, MetricOption, SignificanceOption, TokenizeOption
from docmt.cli.tables import print_table
from docmt.errors import UserError

if TYPE_CHECKING:
    from docmt.scoring.scoreboard import Scoreboard

AGAINST_FIRST = {"difference": "Difference", "interval": "95% interval", "p": "p"}


def score(
    outputs: Annotated[
        list[Path] | None,
        Argument(metavar="[HYP]...", help="A file per system, or WMT XML with several. The first is the baseline."),
    ] = None,
    ref: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A reference. Repeatable; the first gives the documents. [default: those in HYP]"),
    ] = None,
    docs: Annotated[
        Path | None, Option(metavar="FILE", help="For a plain reference: a document id per line, or start offsets.")
    ] = None,
    doc_id: Annotated[
        str | None, Option(metavar="FIELD[:REGEX]", help="For tables and TMX: what names each row's document.")
    ] = None,
    system: Annotated[
        list[str] | None, Option(metavar="NAME", help="Score only these systems, in this order. Repeatable.")
    ] = None,
    ref_name: Annotated[
        list[str] | None, Option(metavar="NAME", help="Use only these of a file's references, such as A. Repeatable.")
    ] = None,
    tgt: Annotated[str | None, Option(metavar="LANG", help="The language to score. [default: the files']")] = None,
    metric: MetricOption = None,
    tokenize: TokenizeOption = None,
    significance: SignificanceOption = "bootstrap",
    as_json: JsonOption = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a page with the documents side by side.")
    ] = None,
    source: Annotated[
        Path | None, Option(metavar="FILE", help="The source text, for that page. [default: the reference's]")
    ] = None,
) -> None:
    """Score translations, and test whether systems differ."""
    from docmt.formats.fields import Regions
    from docmt.languages import parse_language
    from docmt.scoring.inputs import Inputs, read_comparison
    from docmt.scoring.measures import measure
    from docmt.scoring.scoreboard import compare

    outputs, ref = outputs or [], ref or []
    if html and html.exists() and any(html.samefile(path) for path in (*outputs, *ref, docs, source) if path):
        raise UserError(f"{html} is an input, and would be overwritten. Give --html another path.")
    language = parse_language(tgt) if tgt else None
    inputs = Inputs(outputs, ref, language, docs, doc_id, source, system or (), ref_name or (), Regions.named_in(tgt))
    comparison = read_comparison(inputs)
    systems = {text.name: [row] for row, text in enumerate(comparison.systems)}
    board = compare(measure(comparison, metric or (), tokenize), systems, significance, unit=comparison.unit)
    if html:
        from docmt.scoring.page import write_page

        write_page(html, {"Scores": board}, comparison)
    if as_json:
        print(json.dumps(board.records(), indent=2))
    else:
        _print_board(board)


def _print_board(board: "Scoreboard") -> None:
    for measures in board.groups:
        rows = [[system, *(scores[m.name].shown("score") for m in measures)] for system, scores in board.scores.items()]
        print_table(["System", *(measure.title.replace(" ", "\n") for measure in measures)], rows)
        print()
    (first, _), *others = board.scores.items()
    if others:
        rows = []
        for system, scores in others:
            rows += [[system], *([f"  {m.title}", *map(scores[m.name].shown, AGAINST_FIRST)] for m in board.measures)]
        print_table([f"Against {first}", *AGAINST_FIRST.values()], rows)
        print()
    print(fitted("\n".join(board.notes), sys.stdout))
