"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from docmt.choices import SignificanceTest

DataArgument = Annotated[Path, Argument(metavar="DATA", help="A folder written by `prepare`.")]
ModelArgument = Annotated[str, Argument(metavar="MODEL", help="A RUN, a transformers folder or a hub name.")]
AnyDirectionOption = Annotated[bool, Option("--any-direction", help="Try a direction that the model has not learnt.")]

MetricOption = Annotated[
    list[str] | None,
    Option(
        "--metric",
        metavar="NAME",
        rich_help_panel="Metrics and output",
        help="d-bleu, d-chrf, s-bleu, chrf, chrf++, ter, blonde or all. Repeatable. [default: d-bleu, s-bleu, chrf]",
    ),
]
TokenizeOption = Annotated[
    str | None, Option(metavar="NAME", help="BLEU's tokeniser, such as 13a, zh or none. [default: by language]")
]
SignificanceOption = Annotated[SignificanceTest, Option(help="The test that gives p.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON in place of the table.")]
