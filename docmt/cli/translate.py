"""`docmt translate`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from docmt.choices import Context, Format


def translate(
    model: Annotated[str, Argument(metavar="MODEL", help="A RUN, a transformers folder or a hub name.")],
    inputs: Annotated[
        list[Path] | None, Argument(metavar="[INPUT]...", help="Plain text, JSONL or IWSLT XML. [default: stdin]")
    ] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="PATH", help="A file, or a folder for several inputs. [default: stdout]"),
    ] = None,
    src: Annotated[str | None, Option(metavar="LANG", help="Source language. [default: the model's]")] = None,
    tgt: Annotated[str | None, Option(metavar="LANG", help="Target language. [default: the model's]")] = None,
    context: Annotated[Context | None, Option(help="What a sentence is read with. [default: as trained]")] = None,
    context_sentences: Annotated[
        int | None, Option(metavar="N", min=1, help="Earlier sentences in a window. [default: 1]")
    ] = None,
    beam: Annotated[int | None, Option(metavar="N", min=1, max=64, help="Beam size; 1 is greedy. [default: 4]")] = None,
    docs: Annotated[
        Path | None, Option(metavar="FILE", help="For plain text: a document id per line, or start offsets.")
    ] = None,
    file_format: Annotated[
        Format | None, Option("--format", help="The input's format. [default: by its ending, else text]")
    ] = None,
    any_direction: Annotated[
        bool, Option("--any-direction", help="Try a direction that the RUN was not trained on.")
    ] = False,
) -> None:
    """Translate documents, keeping their format and structure."""
    from docmt.files import write_bytes
    from docmt.formats import READERS, read_file, share_boundaries
    from docmt.formats.content import output_bytes
    from docmt.translation.files import output_paths, translate_file
    from docmt.translation.translator import Translator

    destinations = output_paths(inputs or [], output)
    files = [read_file(path, file_format) for path in inputs or []]
    translator = Translator(
        model, src, tgt, context=context, context_sentences=context_sentences, beam=beam, any_direction=any_direction
    )
    files = files or [READERS[file_format or "text"]("<stdin>", sys.stdin.buffer.read())]
    for file, destination in zip(files, destinations, strict=True):
        share_boundaries([file], docs)
        data = output_bytes(translate_file(translator, file), destination)
        if destination is None:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        else:
            write_bytes(destination, data)
