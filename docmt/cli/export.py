"""`docmt export`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from docmt.choices import ExportFormat, Quantization
from docmt.cli.options import ModelArgument


def export(
    model: ModelArgument,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder.")],
    to: Annotated[ExportFormat, Option(metavar="transformers|ctranslate2", help="The library that is to load it.")],
    quantization: Annotated[Quantization | None, Option(help="CTranslate2's number format. [default: int8]")] = None,
) -> None:
    """Write a model for transformers or CTranslate2."""
    from docmt.engines.export import export_model

    export_model(model, out, to, quantization)
