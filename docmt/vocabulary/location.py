"""Finding the files of a MODEL: a hub name, a transformers folder, a RUN or deltalm:SOURCE."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docmt.errors import UserError, first_line
from docmt.files import read_bytes
from docmt.progress import waiting
from docmt.vocabulary import deltalm
from docmt.vocabulary.card import CARD_FILE, SENTENCE_FOLDER, MemoryDesign, ModelCard
from docmt.vocabulary.families import Family, find_family

_TRANSLATION_TASK = re.compile(r"translation_(\w\w)_to_(\w\w)")
_LONGEST_TIMEOUT_SECONDS = 86_400
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


@dataclass(frozen=True)
class ModelLocation:
    # What `from_pretrained` takes: a hub name or an absolute path. For deltalm:SOURCE, the prefix stays.
    name: str
    # Holds the config and the tokenizer. A hub model's weights are fetched only when they are loaded.
    folder: Path
    config: dict[str, Any]
    family: Family
    card: ModelCard | None

    @property
    def positions(self) -> int:
        """The longest sequence that the model takes."""
        return self.config.get("max_position_embeddings", sys.maxsize)

    @property
    def was_pretrained_with_dropout(self) -> bool:
        """T5 1.1 and its descendants were not, whatever their configs say. They are the ones with gated blocks."""
        return not self.config.get("feed_forward_proj", "").startswith("gated")

    @property
    def directions(self) -> list[tuple[str, str]] | None:
        """Those that it has learnt, if it says. The first T5 answers in German when it is asked for any other."""
        if self.card:
            return self.card.directions
        # Later T5s have copied this list into their configs, and know more.
        tasks = self.config.get("task_specific_params") or () if self.was_pretrained_with_dropout else ()
        return [(found[1], found[2]) for task in tasks if (found := _TRANSLATION_TASK.fullmatch(task))] or None

    @property
    def memory(self) -> MemoryDesign | None:
        return self.card.memory if self.card else None

    def files(self, suffixes: tuple[str, ...]) -> list[Path]:
        """In order, and without docmt's card, which changes neither the weights nor the tokenizer."""
        found = (path for path in self.folder.iterdir() if path.suffix in suffixes and path.is_file())
        return sorted(path for path in found if path.name != CARD_FILE)

    def without_memory(self) -> "ModelLocation":
        """Itself or, if it has a memory, the sentence model that it was trained from."""
        return locate_model(str(self.folder / SENTENCE_FOLDER)) if self.memory else self


def locate_model(model: str) -> ModelLocation:
    """Refuses an unreachable model or an unknown architecture before any weights are read."""
    name, folder = _find_deltalm(model) if model.startswith(deltalm.PREFIX) else _find_folder(model)
    # First, since a newer format may have changed everything else.
    card = ModelCard.read(folder / CARD_FILE) if (folder / CARD_FILE).exists() else None
    config = read_settings(folder, "config.json")
    if not config:
        raise UserError(
            f"{model} holds no model: config.json is missing. "
            "Give a RUN, a transformers folder or a hub name. A RUN has a model from its first validation on."
        )
    if "model_type" not in config and (folder / "model.bin").exists():
        raise UserError(
            f"{model} is a CTranslate2 model. Give the RUN or the transformers model that it was made from."
        )
    tokenizer_class = (config | read_settings(folder, "tokenizer_config.json")).get("tokenizer_class")
    family = find_family(model, config.get("model_type", "unknown"), tokenizer_class or "")
    return ModelLocation(name, folder, config, family, card)


def read_settings(folder: Path, name: str) -> dict[str, Any]:
    """One of a checkpoint's JSON files, or nothing where it has none."""
    try:
        return dict(json.loads(read_bytes(folder / name))) if (folder / name).exists() else {}
    except (ValueError, TypeError) as error:
        raise UserError(f"{folder / name} is damaged ({error}). Copy or download the model again.") from error


def _find_folder(model: str) -> tuple[str, Path]:
    folder = Path(model).expanduser()
    if folder.is_dir():
        folder = (folder / "model" if (folder / "model/config.json").exists() else folder).resolve()
        return str(folder), folder
    if folder.exists() or not _HUB_NAME.fullmatch(model):
        raise UserError(f"{model} is not a folder. Give a RUN, a transformers folder or a hub name.")
    return model, _download_settings(model)


def _find_deltalm(model: str) -> tuple[str, Path]:
    source = model.removeprefix(deltalm.PREFIX)
    path = Path(source).expanduser().absolute()
    if path.suffix == ".pt" or (path.exists() and not (path / "config.json").exists()):
        checkpoint = deltalm.find_checkpoint(path)
        return f"{deltalm.PREFIX}{checkpoint}", deltalm.checkpoint_folder(checkpoint)
    name, folder = _find_folder(source)
    return deltalm.PREFIX + name, deltalm.encoder_folder(name, folder, read_settings(folder, "config.json"))


def _download_settings(model: str) -> Path:
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    # Some mirrors ask for a timeout of decades, which overflows as the hub's client connects.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT_SECONDS)
    try:
        # These files are small, and usually cached. The hub is still asked, which a firewall can make slow.
        with disable_progress_bars(), waiting(f"Asking the hub for {model}"):
            return Path(snapshot_download(model, allow_patterns=["*.json", "*.model", "*.spm"], ignore_patterns="*/*"))
    except Exception as error:  # The hub client passes on the errors of whichever HTTP library it uses.
        cause = first_line(error)
        raise UserError(
            f'Cannot reach the model "{model}": there is no such folder, and the hub did not deliver it '
            f"({cause}). Check the name, the network and `hf auth login`, or give a local folder. "
            "HF_HUB_OFFLINE=1 uses an earlier download without asking."
        ) from error
