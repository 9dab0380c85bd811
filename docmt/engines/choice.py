"""Which engine serves a job. The others' libraries are never imported."""

from collections.abc import Sequence
from pathlib import Path

from docmt.choices import Context, EngineName
from docmt.engines.requests import Engine
from docmt.progress import log, waiting
from docmt.vocabulary.families import DELTALM
from docmt.vocabulary.vocabulary import Vocabulary

# CTranslate2 cannot count the sentences of a chunk.
_CTRANSLATE2_CONTEXTS = ("none", "window")


def load_engine(asked: EngineName, vocabularies: Sequence[Vocabulary], context: Context) -> Engine:
    """For the vocabularies' models. Several are an ensemble."""
    obstacle = _obstacle_to_ctranslate2(vocabularies, context)
    if obstacle and asked == "ctranslate2":
        log.warning("CTranslate2 cannot run %s, so the torch engine does.", obstacle)
    if not obstacle and (asked == "ctranslate2" or (asked == "auto" and not _has_gpu())):
        from docmt.engines.converted import converted_model
        from docmt.engines.ctranslate2_engine import CTranslate2Engine

        try:
            return CTranslate2Engine(converted_model(vocabularies[0]), vocabularies[0])
        except OSError as error:
            log.warning("The cache cannot be used (%s), so the slower torch engine runs. Set XDG_CACHE_HOME.", error)
    with waiting("Loading the model"):
        from docmt.engines.torch_engine import TorchEngine
        from docmt.models.checkpoint import load_model

        return TorchEngine([*map(load_model, vocabularies)], vocabularies[0])


def _obstacle_to_ctranslate2(vocabularies: Sequence[Vocabulary], context: Context) -> str | None:
    if len(vocabularies) > 1:
        return "an ensemble"
    if vocabularies[0].family is DELTALM:
        return "DeltaLM"
    return None if context in _CTRANSLATE2_CONTEXTS else f"--context {context}"


def _has_gpu() -> bool:
    """torch takes seconds to import, so it is asked only where NVIDIA's or AMD's driver shows a device."""
    import ctranslate2

    if not (ctranslate2.get_cuda_device_count() or Path("/dev/kfd").exists()):
        return False
    import torch

    return torch.cuda.is_available()
