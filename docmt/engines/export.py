"""Writing a model for other programs: a transformers folder or a CTranslate2 one."""

import shutil
from pathlib import Path

from docmt.choices import ExportFormat, Quantization
from docmt.errors import UserError
from docmt.progress import waiting
from docmt.staging import staged
from docmt.vocabulary.card import CARD_FILE, SENTENCE_FOLDER
from docmt.vocabulary.families import DELTALM
from docmt.vocabulary.location import ModelLocation, locate_model
from docmt.vocabulary.vocabulary import Vocabulary


def export_model(model: str, out: Path, to: ExportFormat, quantization: Quantization | None = None) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} exists, so it is left alone. Give --out a new folder.")
    if quantization and to == "transformers":
        raise UserError("A transformers folder is written in fp32. Leave out --quantization.")
    vocabulary = Vocabulary(locate_model(model))
    _check_portable(vocabulary.location)
    with waiting("Exporting"), staged(out) as folder:
        # Late, so that bad usage is refused before torch loads.
        from docmt.engines.conversion import write_ctranslate2
        from docmt.models.checkpoint import load_model, write_model

        weights = load_model(vocabulary)
        if to == "ctranslate2":
            write_ctranslate2(weights, vocabulary, folder, quantization or "int8")
            vocabulary.save(folder)
        else:
            write_model(folder, weights, vocabulary)
        if vocabulary.location.card:
            shutil.copy(vocabulary.location.folder / CARD_FILE, folder)


def _check_portable(location: ModelLocation) -> None:
    if location.family is DELTALM:
        raise UserError("Neither transformers nor CTranslate2 has DeltaLM's decoder. Run it with `docmt translate`.")
    if location.memory:
        raise UserError(
            f"Neither transformers nor CTranslate2 has a document memory. Run {location.name} with "
            f"`docmt translate`, or export its sentence model, {location.folder / SENTENCE_FOLDER}."
        )
