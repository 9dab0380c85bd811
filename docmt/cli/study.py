"""`docmt study`"""

import inspect
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from typer import Exit, Option

from docmt.choices import Context, Grid
from docmt.cli.options import DataArgument, JsonOption, MetricOption, SignificanceOption, TokenizeOption
from docmt.cli.score import AGAINST_FIRST
from docmt.cli.tables import print_table
from docmt.cli.train import train
from docmt.errors import UserError

if TYPE_CHECKING:
    from docmt.study.results import Results

# All of train's that have a default, which leaves out DATA and --out.
_TRAIN_OPTIONS = {
    name: option for name, option in inspect.signature(train).parameters.items() if option.default is not option.empty
}


def study(
    data: DataArgument,
    out: Annotated[Path, Option(metavar="DIR", help="The study's folder. If it holds a study, that resumes.")],
    variant: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Such as main,none or tpd+mkl,mkl-weight=1. Repeatable; the first is the baseline. "
            "[default: main,none main; and tpd+mkl with an auxiliary language]",
        ),
    ] = None,
    grid: Annotated[Grid | None, Option(help="A paper's table: the objectives, or the memories and ensembles.")] = None,
    seeds: Annotated[int, Option(metavar="N", min=1, max=100, help="Runs of each variant, counting from --seed.")] = 3,
    split: Annotated[Literal["test", "dev"], Option(help="What is translated and scored.")] = "test",
    list_cells: Annotated[bool, Option("--list", help="List the cells and stop.")] = False,
    cell: Annotated[int | None, Option(metavar="N", min=1, help="Do only this cell, as a job of an array.")] = None,
    synthesis_model: Annotated[
        str | None, Option(metavar="MODEL", help="Writes the synthetic auxiliaries. [default: the starting model]")
    ] = None,
    metric: MetricOption = None,
    tokenize: TokenizeOption = None,
    significance: SignificanceOption = "bootstrap",
    as_json: JsonOption = False,
    **train_options: Any,
) -> None:
    """Train variants with several seeds, and compare them.

    It also takes every option of `docmt train`, and applies it to all variants.
    """
    from docmt.corpus.dataset import Dataset
    from docmt.progress import log
    from docmt.study.commands import Interrupted
    from docmt.study.plan import plan_cells
    from docmt.study.results import JSON_FILE, PAGE_FILE, Scoring
    from docmt.study.variants import choose_variants
    from docmt.study.work import Workshop

    dataset, test = Dataset(data), data / f"{split}.jsonl"
    if not test.exists():
        raise UserError(f"{data} has no {split} data. Prepare it with --test, or give --split dev.")
    shared = {name: value for name, value in train_options.items() if value is not None}
    variants = choose_variants(grid, variant or (), _TRAIN_OPTIONS, seeds, bool(dataset.info.auxiliaries))
    context: Context = "window" if dataset.train.has_documents else "none"
    cells = plan_cells(out, variants, shared, seeds, context if grid else None)
    workshop = Workshop(dataset, out, test, shared.get("model"), synthesis_model)
    workshop.check(cells)
    if list_cells:
        for number, each in enumerate(cells, start=1):
            print(f"{number:>3}  {'done ' if workshop.is_done(each) else 'to do'}  {each.title}")
        return
    test_sets = dataset.test_sets if split == "test" else {}
    scoring = Scoring(test, test_sets, dataset.info.target, metric or (), tokenize, significance)
    scoring.rehearse()
    try:
        workshop.finish(cells, only=cell)
    except Interrupted as stop:
        log.warning("The study has stopped. The same command goes on from here.")
        raise Exit(stop.status) from None
    if waiting := sum(not workshop.is_done(each) for each in cells):
        log.info("%d of %d cells are still to do. The job that ends the last one scores them.", waiting, len(cells))
        return
    results = scoring.score(variants, {workshop.output(each): each for each in cells}, out)
    if as_json:
        print(results.as_json())
    else:
        _print_results(results)
    log.info("Every metric is in %s and %s.", out / JSON_FILE, out / PAGE_FILE)


def _unlisted(parameter: inspect.Parameter) -> inspect.Parameter:
    kind, option = get_args(parameter.annotation)
    option = copy(option)
    option.hidden = True
    return parameter.replace(annotation=Annotated[kind, option])


# Typer reads the signature, so train's options are parsed and checked here as they are there.
study.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [*[*inspect.signature(study).parameters.values()][:-1], *map(_unlisted, _TRAIN_OPTIONS.values())]
)


def _print_results(results: "Results") -> None:
    """The first metric, for each test set and then for all of them."""
    first, rows = results.pooled.measures[0], []
    for heading, board in (*results.test_sets.items(), ("Pooled", results.pooled)):
        indent = "  " if results.test_sets else ""
        rows += [[heading]] if results.test_sets else []
        for variant, scores in board.scores.items():
            rows.append([indent + variant, *map(scores[first.name].shown, ("score", "spread", *AGAINST_FIRST))])
    notes = ["The mean and standard deviation over seeds; differences from the first row."]
    if (share := results.synthetic_share(first.name)) is not None:
        notes.append(f"Synthetic auxiliaries give {share:.0%} of the difference that authentic ones do.")
    notes += [f"{first.title}: {first.signature}", *results.pooled.test_notes]
    print_table(["Variant", first.title, "SD", *AGAINST_FIRST.values()], rows, notes)
