"""`docmt score`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from docmt.cli.tables import print_table


def score(
    outputs: Annotated[list[Path], Argument(metavar="HYP...", help="One file per system.")],
    ref: Annotated[Path, Option(metavar="FILE", help="The reference, which also gives the document boundaries.")],
    docs: Annotated[
        Path | None, Option(metavar="FILE", help="For a plain reference: a document id per line, or start offsets.")
    ] = None,
    tgt: Annotated[str | None, Option(metavar="LANG", help="The language to score, in files with several.")] = None,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="d-bleu, s-bleu or chrf. Repeatable. [default: all]")
    ] = None,
    tokenize: Annotated[
        str | None, Option(metavar="NAME", help="BLEU's tokeniser, such as 13a, zh or none. [default: by script]")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Score translations with d-BLEU, s-BLEU and chrF."""
    from docmt.languages import parse_language
    from docmt.scoring.inputs import read_comparison
    from docmt.scoring.metrics import METRICS, score_systems

    comparison = read_comparison(outputs, ref, docs, parse_language(tgt) if tgt else None)
    results = score_systems(comparison, metric or (), tokenize)
    names = [output.name for output in outputs]
    systems = list(zip(names if len(set(names)) == len(names) else map(str, outputs), results, strict=True))
    if as_json:
        records = [
            {"system": name, "metrics": {key: asdict(score) for key, score in scores.items()}}
            for name, scores in systems
        ]
        print(json.dumps(records, indent=2))
    else:
        print_table(
            ["System", *(METRICS[key].title for key in results[0])],
            [[name, *(f"{score.score:.2f}" for score in scores.values())] for name, scores in systems],
            [f"{METRICS[key].title}: {score.signature}" for key, score in results[0].items()],
        )
