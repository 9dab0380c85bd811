"""Reading a released DeltaLM checkpoint, or one that fairseq has fine-tuned."""

import zipfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from docmt.errors import UserError
from docmt.models.pretrained import unloadable
from docmt.vocabulary.deltalm import LANGUAGES_FILE

# From a released file's names to a fine-tuned one's.
_RENAMED = {
    "src_embedding.": "encoder.",
    "tgt_embedding.": "decoder.",
    "emb_layer_norm": "layernorm_embedding",
    "ffn_1.fc1": "fc3",
    "ffn_1.fc2": "fc4",
    "ffn_2.": "",
    "ffn.": "",
}


def weights_from_fairseq(path: Path) -> dict[str, Tensor]:
    content = _unpickle(path)
    stored = content.get("weights", content.get("model")) if isinstance(content, dict) else None
    if not isinstance(stored, dict):
        raise UserError(f'{path} has neither "weights" nor "model" in it. Give a DeltaLM checkpoint.')
    weights = {}
    for name, weight in stored.items():
        for old, new in _RENAMED.items():
            name = name.replace(old, new)
        if name.startswith(("encoder.", "decoder.")) and not name.endswith(".version"):
            weights[f"model.{name}"] = weight
    # fairseq loads the decoder's copy last, so that is the one which a released model ends up sharing.
    shared = weights["model.shared.weight"] = weights.pop("model.decoder.embed_tokens.weight")
    copies = [
        weights.pop(f"model.{name}.weight", shared) for name in ("encoder.embed_tokens", "decoder.output_projection")
    ]
    if "weights" not in content:
        _check_fine_tuned(path, shared, copies)
    return weights


def _check_fine_tuned(path: Path, shared: Tensor, copies: list[Tensor]) -> None:
    if not all(torch.equal(copy, shared) for copy in copies):
        raise UserError(f"{path} has separate embeddings for source and target. Use a model that shares them.")
    if not path.with_name(LANGUAGES_FILE).exists():  # A guess at their order would be silently wrong.
        raise UserError(
            f"{path} is fine-tuned, and its language tags are unknown. Write the languages that fairseq was given "
            f"into {path.with_name(LANGUAGES_FILE)}, in that order. For a bilingual model, leave that file empty."
        )


class _Inert:
    """Stands in for every class and function that a checkpoint names, such as those of fairseq's settings."""

    def __init__(self, *arguments: Any) -> None: ...

    def __setstate__(self, state: Any) -> None: ...


def _unpickle(path: Path) -> Any:
    if not zipfile.is_zipfile(path):
        raise UserError(
            f"{path} is cut short, or in torch's format from before 1.6, which cannot be read safely. Download it "
            "again or, if you trust it, convert it with torch.save(torch.load(OLD, weights_only=False), NEW)."
        )
    try:
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals([(_Inert, name) for name in named]):
            return torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except Exception as error:  # The unpickler raises whatever a damaged file leads it to.
        raise unloadable(str(path), error) from error
