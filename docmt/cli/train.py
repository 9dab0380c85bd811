"""`docmt train`"""

import gc
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from docmt.choices import Context, MemoryAttention, MemoryGate, MemoryScope, MemorySide, MklTeacher, Precision, Schedule
from docmt.cli.options import DataArgument
from docmt.cli.tables import print_table

if TYPE_CHECKING:
    from docmt.training.checkpoints import Standing
    from docmt.vocabulary.card import ModelCard


def _count(description: str, least: int = 1, section: str | None = None) -> Any:
    return Option(metavar="N", min=least, help=description, rich_help_panel=section)


def _number(description: str, section: str | None = None) -> Any:
    return Option(metavar="X", min=0, help=description, rich_help_panel=section)


def train(
    invocation: typer.Context,
    data: DataArgument,
    out: Annotated[Path, Option(metavar="RUN", help="The run's folder. If it holds a run, that resumes.")],
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Another starting model with DATA's vocabulary.")
    ] = None,
    recipe: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="doc2doc, memory, memory-stage1, or a TOML file of these options. Flags override it.",
        ),
    ] = None,
    objective: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="main, tpd, mkl, tpd+mkl or an ablation. [default: tpd+mkl with an auxiliary language, else main]",
        ),
    ] = None,
    context: Annotated[
        Context | None, Option(help="What a sentence is read with. [default: window, or none if that suits the data]")
    ] = None,
    epochs: Annotated[float | None, _number("Passes over the data. [default: 8; 50 from scratch]")] = None,
    max_updates: Annotated[int | None, _count("Stop after this many updates, in place of --epochs.")] = None,
    seed: Annotated[int | None, _count("[default: 1]", 0)] = None,
    keep_trained: Annotated[
        bool | None,
        Option(
            "--keep-trained/--no-keep-trained",
            help="Keep the trained model even if the starting one does better on dev.",
        ),
    ] = None,
    batch_tokens: Annotated[
        int | None,
        _count(
            "The main pair's target tokens in an update, over all ranks. [default: up to 4096]", section="Optimisation"
        ),
    ] = None,
    batch_documents: Annotated[int | None, _count("Whole documents in an update, in place of --batch-tokens.")] = None,
    window_tokens: Annotated[int | None, _count("The longest window or chunk. [default: 512]", 16)] = None,
    learning_rate: Annotated[float | None, _number("The peak rate. [default: by family and length]")] = None,
    warmup_updates: Annotated[int | None, _count("[default: a tenth of the run, at most 4000]")] = None,
    schedule: Annotated[
        Schedule | None, Option(help="The rate after the warm-up. [default: linear; inverse-sqrt for new weights]")
    ] = None,
    decay_updates: Annotated[
        int | None, _count("The length that the rate and --aux-share fall over. [default: the run's]")
    ] = None,
    label_smoothing: Annotated[float | None, _number("[default: 0.1; 0 for T5]")] = None,
    dropout: Annotated[float | None, _number("[default: the model's; 0 in a short run of Flan or mT5]")] = None,
    aux_share: Annotated[
        float | None,
        _number(
            "The share of windows that get the auxiliary's terms, at first. [default: 0.3]",
            section="The auxiliary language",
        ),
    ] = None,
    final_aux_share: Annotated[float | None, _number("The same at the end. [default: 0, from half-way on]")] = None,
    mkl_weight: Annotated[float | None, _number("Of both KL directions together. [default: 1]")] = None,
    mkl_teacher: Annotated[
        MklTeacher | None, Option(help="Which view of a token the other one learns from. [default: better]")
    ] = None,
    switch_rate: Annotated[
        float | None, _number("The share of sentences that are code-switched. [default: 0.5]")
    ] = None,
    switch_languages: Annotated[int | None, _count("The most auxiliaries in one switched source. [default: 1]")] = None,
    memory_side: Annotated[
        MemorySide | None,
        Option(
            rich_help_panel="With --context memory",
            help="Remember the source, or also its draft translation. [default: encoder]",
        ),
    ] = None,
    memory_attention: Annotated[
        MemoryAttention | None, Option(help="Flat over sentences or words, or hierarchical. [default: sparse-soft]")
    ] = None,
    memory_scope: Annotated[
        MemoryScope | None, Option(help="Read past and future sentences, or only past ones. [default: both]")
    ] = None,
    memory_reach: Annotated[int | None, _count("The most sentences read in each direction. [default: 64]")] = None,
    memory_gate: Annotated[
        MemoryGate | None, Option(help="Start as the sentence model, or with half context. [default: closed]")
    ] = None,
    validate_every: Annotated[
        int | None,
        _count("Updates between dev losses. [default: about an eighth of the run]", section="Validating and saving"),
    ] = None,
    patience: Annotated[int | None, _count("Stop after this many validations without a gain. [default: 5]")] = None,
    save_every: Annotated[int | None, _count("Updates between checkpoints. [default: as --validate-every]")] = None,
    devices: Annotated[
        int | None, _count("Processes to start on this machine. [default: one per GPU]", section="Devices")
    ] = None,
    ds_config: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="zero1, zero2, zero3, zero2-offload, zero3-offload or a JSON file. [default: the lightest that fits]",
        ),
    ] = None,
    precision: Annotated[Precision | None, Option(help="[default: the fastest that is safe here]")] = None,
    micro_batch_tokens: Annotated[
        int | None, _count("Target tokens in one pass on one rank; bounds memory. [default: what fits]")
    ] = None,
    checkpoint_activations: Annotated[
        bool | None,
        Option("--checkpoint-activations/--no-checkpoint-activations", help="Save memory by running each layer twice."),
    ] = None,
) -> None:
    """Fine-tune a model on a dataset, under DeepSpeed."""
    from docmt.corpus.dataset import Dataset
    from docmt.progress import waiting
    from docmt.training.recipe import with_recipe
    from docmt.training.settings import Settings

    flags = {name: value for name, value in invocation.params.items() if name in Settings.model_fields}
    requested = with_recipe(recipe, {name: value for name, value in flags.items() if value is not None})
    dataset = Dataset(data)
    # Only now, so that a wrong path is refused before torch loads.
    with waiting("Loading torch"):
        from docmt.training.cluster import join_cluster, local_ranks
        from docmt.training.launch import run_local_ranks
        from docmt.training.loop import train
        from docmt.training.stopping import Stopped
        from docmt.training.verdict import judge

    if (ranks := local_ranks(devices)) > 1:
        raise typer.Exit(run_local_ranks(ranks, sys.argv[1:]))
    gc.freeze()  # Training collects garbage when it ends, and need not search the libraries then.
    try:
        with redirect_stdout(sys.stderr):  # DeepSpeed prints.
            standing = train(dataset, out, requested)
    except Stopped as stop:
        join_cluster().leave()
        raise typer.Exit(128 + stop.signal_number) from None
    join_cluster().leave()
    if join_cluster().is_first:
        _print_trials(judge(dataset, out, standing), standing, int(dataset.dev.bounds[-1]))


def _print_trials(card: "ModelCard", standing: "Standing", dev_segments: int) -> None:
    figures = {"starting": (0, standing.starting_loss), "trained": (standing.best_update, standing.best_loss)}
    rows = [
        [
            trial.model,
            f"{figures[trial.model][0]:,}",
            f"{figures[trial.model][1]:.4f}",
            trial.way,
            f"{trial.d_bleu:.2f}",
            "kept" * trial.is_kept,
        ]
        for trial in card.trials
    ]
    judged = card.trials[0].segments or dev_segments
    notes = [f"d-BLEU is on {judged:,} of dev's {dev_segments:,} segments."] * (judged < dev_segments)
    print_table(["Model", "Update", "Dev loss", "Context", "Dev d-BLEU", ""], rows, notes)
