"""`docmt translate`"""

import os
import signal
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, get_args

from typer import Argument, Exit, Option

from docmt.choices import Context, EngineName, InputFormat
from docmt.cli.options import AnyDirectionOption, ModelArgument

# What a shell reports for any program whose reader has left.
_CLOSED_PIPE = 141


def translate(
    model: ModelArgument,
    inputs: Annotated[
        list[Path] | None, Argument(metavar="[INPUT]...", help="Files or folders. [default: stdin]")
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="PATH", help="A file, or a folder for several inputs. [default: stdout]"),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace outputs that are done, edited or not docmt's.")
    ] = False,
    src: Annotated[str | None, Option(metavar="LANG", help="Source language. [default: the model's]")] = None,
    tgt: Annotated[str | None, Option(metavar="LANG", help="Target language. [default: the model's]")] = None,
    any_direction: AnyDirectionOption = False,
    context: Annotated[
        Context | None,
        Option(rich_help_panel="Decoding", help="What a sentence is read with. [default: the RUN's, or none]"),
    ] = None,
    context_sentences: Annotated[
        int | None, Option(metavar="N", min=1, help="Earlier sentences in a window. [default: the RUN's, or 1]")
    ] = None,
    beam: Annotated[
        int | None,
        Option(metavar="N", min=1, max=64, help="From 1 (greedy) to 64. [default: the RUN's, or 4]"),
    ] = None,
    engine: Annotated[EngineName, Option(help="auto is CTranslate2 on a CPU, and torch on a GPU.")] = "auto",
    ensemble: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Average the probabilities with this model's. Repeatable.")
    ] = None,
    average_memory: Annotated[
        bool, Option("--average-memory", help="An ensemble's models all read the mean of their memories.")
    ] = False,
    attention_map: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page that shows what each word read in the memory.")
    ] = None,
    report: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            rich_help_panel="Doubtful translations",
            help="List the doubtful translations there, as JSON Lines.",
        ),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if any translation is doubtful.")] = False,
    docs: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            rich_help_panel="Reading the input",
            help="For plain text: a document id per line, or start offsets.",
        ),
    ] = None,
    doc_id: Annotated[
        str | None, Option(metavar="FIELD[:REGEX]", help="For tables and TMX: the field that names the document.")
    ] = None,
    file_format: Annotated[
        InputFormat | None,
        Option("--format", metavar="NAME", help=f"One of {', '.join(get_args(InputFormat))}. [default: by the ending]"),
    ] = None,
) -> None:
    """Translate documents, keeping their format and structure.

    It takes plain text, Markdown, HTML, subtitles and the corpus formats. In a folder, other files are copied.
    """
    from docmt.errors import UserError
    from docmt.formats.fields import Regions
    from docmt.translation.files import FileTranslation
    from docmt.translation.findings import Findings
    from docmt.translation.outputs import Output
    from docmt.translation.reading import Reading
    from docmt.translation.tasks import plan_tasks
    from docmt.translation.translator import Translator

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwinds, which clears any draft.
    tasks = plan_tasks(inputs or [], output, docs, [report, attention_map])
    translator = Translator(
        model,
        src,
        tgt,
        context=context,
        context_sentences=context_sentences,
        beam=beam,
        engine=engine,
        ensemble=ensemble or (),
        average_memory=average_memory,
        attention_map=bool(attention_map),
        any_direction=any_direction,
    )
    reading = Reading(file_format, docs, doc_id, Regions.named_in(src, tgt))
    page = Output(attention_map, overwrite) if attention_map else None
    with Output(report, overwrite).open() if report else nullcontext() as listing:
        findings = Findings(listing)
        try:
            failures = FileTranslation(translator, reading, findings, overwrite).run(tasks)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit.
            raise Exit(_CLOSED_PIPE) from None
    if page and translator.attention_map:
        with page.open() as stream:
            stream.write(translator.attention_map.page().encode())
    findings.summarise()
    if failures:
        heading = [f"{len(failures):,} of {len(tasks):,} files failed; the others are done."] * (len(tasks) > 1)
        raise UserError("\n".join(heading + failures))
    if strict and findings.doubts:
        raise Exit(1)
