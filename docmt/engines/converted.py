"""CTranslate2 models in the user's cache, converted once for each set of weights."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from docmt.cache import cache_path, digest, remembered_digest
from docmt.progress import log, waiting
from docmt.staging import staged
from docmt.vocabulary import deltalm
from docmt.vocabulary.location import ModelLocation
from docmt.vocabulary.vocabulary import Vocabulary

# Raised when a conversion comes out differently, so that earlier ones are not used.
_FORMAT = 1
_MODEL_FILES = (".safetensors", ".bin", ".json", ".model", ".spm")
_SECONDS_KEPT_UNUSED = 30 * 24 * 3600


def model_digest(location: ModelLocation) -> str:
    """Changes with the weights, the config and the tokenizer, and not with the folder's name."""
    if location.name.startswith(deltalm.PREFIX):  # Its folder holds only the vocabulary.
        source = Path(location.name.removeprefix(deltalm.PREFIX))
        return digest([location.folder.name, remembered_digest(source) if source.is_file() else source])
    if location.name != str(location.folder):
        return location.folder.name  # A hub model's commit.
    return digest([(path.name, remembered_digest(path)) for path in location.files(_MODEL_FILES)])


def converted_model(vocabulary: Vocabulary) -> Path:
    """The folder of the vocabulary's model in int8."""
    folder = cache_path("ctranslate2", [_FORMAT, model_digest(vocabulary.location), vocabulary.separator])
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():  # Another process may have been first.
                _remove_unused(folder.parent)
                _convert(vocabulary, folder)
    with suppress(OSError):  # A cache that was filled beforehand may be read-only.
        folder.touch()
    return folder


def _convert(vocabulary: Vocabulary, folder: Path) -> None:
    log.info("Converting %s for the CPU, once, into %s", vocabulary.location.name, folder.parent)
    with waiting("Converting"), staged(folder) as draft:
        from docmt.engines.conversion import write_ctranslate2
        from docmt.models.checkpoint import load_model

        write_ctranslate2(load_model(vocabulary), vocabulary, draft, "int8")


def _remove_unused(cache: Path) -> None:
    for folder in filter(Path.is_dir, cache.iterdir()):
        if time.time() - folder.stat().st_mtime > _SECONDS_KEPT_UNUSED:
            shutil.rmtree(folder, ignore_errors=True)
