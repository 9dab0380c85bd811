"""The `docmt` command. Each subcommand parses, calls the library and renders, and imports it late."""

import logging
import os
import sys

import typer

from docmt.cli.contrast import contrast
from docmt.cli.export import export
from docmt.cli.prepare import prepare
from docmt.cli.score import score
from docmt.cli.study import study
from docmt.cli.train import train
from docmt.cli.translate import translate
from docmt.errors import UserError, explain

app = typer.Typer(
    help="Adapt a translation model to your documents, and translate with their context.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (prepare, train, translate, score, contrast, study, export):
    app.command()(command)


def main() -> None:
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
    try:
        _run()
    except SystemExit as end:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(end.code or 0))


def _run() -> None:
    _set_up_notices()
    try:
        app(prog_name="docmt")
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        if error.filename is None and error.errno is None:
            raise
        _fail(explain(error))


def _set_up_notices() -> None:
    """docmt's own go to standard error, from the first rank alone. The libraries' are turned down."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    log = logging.getLogger("docmt")
    log.addHandler(_NoticeHandler())
    log.propagate = False
    log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)


class _NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from docmt.progress import console  # It prints above a live progress bar.

        console.print(record.getMessage(), style="yellow" if record.levelno > logging.INFO else None)


def _fail(message: str) -> None:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {message}", err=True)
    sys.exit(2)
