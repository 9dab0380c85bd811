"""The `docmt` command. Each subcommand parses, calls the library and renders, and imports it late."""

import gc
import os
import sys
from typing import Annotated

import typer

from docmt.cli.contrast import contrast
from docmt.cli.export import export
from docmt.cli.help import SectionedCommand
from docmt.cli.notices import print_error, set_up_notices
from docmt.cli.prepare import prepare
from docmt.cli.score import score
from docmt.cli.study import study
from docmt.cli.train import train
from docmt.cli.translate import translate
from docmt.errors import UserError, explain

_FIRST_STEPS = """\b
A first run, from a translation memory to a translated folder:
  docmt prepare --out data --src en --tgt fr --train memory.tmx
  docmt train data --out run
  docmt translate run docs/ -o docs-fr/

`docmt COMMAND --help` lists a command's options."""

app = typer.Typer(
    epilog=_FIRST_STEPS,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (prepare, train, translate, score, contrast, study, export):
    app.command(cls=SectionedCommand)(command)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print("docmt", version("docmt"))
        raise typer.Exit


@app.callback()
def _docmt(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    """Adapt a translation model to your documents, and translate with their context."""


def main() -> None:
    gc.set_threshold(20_000)  # At the usual one, it searches torch's modules again and again while they load.
    if sys.argv[1:2] and sys.argv[1].startswith("--local_rank="):
        del sys.argv[1]  # `deepspeed` puts it before the subcommand, and sets LOCAL_RANK too.
    if sys.argv[1:2] == ["train"]:
        _run_as_rank()
    else:
        _run()


def _run_as_rank() -> None:
    """Ends without Python's teardown, during which a collective's thread may still run and abort the process."""
    from docmt.training.launch import slurm_variables

    os.environ.update(slurm_variables(os.environ))
    # docmt compiles nothing with torch, and DeepSpeed would take two seconds to load that compiler.
    os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")
    try:
        _run()
    except SystemExit as end:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(end.code or 0))


def _run() -> None:
    set_up_notices()
    try:
        app(prog_name="docmt")
    except (UserError, OSError) as error:
        if isinstance(error, OSError) and error.filename is None and error.errno is None:
            raise
        print_error(explain(error))
        sys.exit(2)
