"""DeltaLM (Ma et al., 2021), which transformers lacks.

Whatever they come from, its weights get the names that transformers gives BART's, with fairseq's fc3, fc4 and
ffn_layer_norm for the decoder's first feed-forward block. A trained model is stored under those names too.
"""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from docmt.errors import UserError
from docmt.models.architecture import Architecture, StackShape
from docmt.models.deltalm.encoder import weights_from_encoder
from docmt.models.deltalm.fairseq import weights_from_fairseq
from docmt.models.pretrained import WEIGHTS_FILE, unloadable
from docmt.vocabulary.deltalm import POSITIONS, PREFIX
from docmt.vocabulary.location import ModelLocation

# Of both released sizes. A fairseq file's weights do not show how many heads it has.
_HEAD_WIDTH = 64
_FIRST_POSITION = 2


def read_deltalm(location: ModelLocation) -> tuple[Architecture, dict[str, Tensor]]:
    source = location.name.removeprefix(PREFIX)
    try:
        if source == location.name:
            weights = load_file(location.folder / WEIGHTS_FILE)
        else:
            weights = weights_from_fairseq(Path(source)) if Path(source).is_file() else weights_from_encoder(source)
        architecture = _architecture(weights, location)
        for name in (f"model.{stack}.embed_positions.weight" for stack in ("encoder", "decoder")):
            weights[name] = weights[name][: _FIRST_POSITION + POSITIONS]  # fairseq may have added untrained rows.
    except KeyError as error:
        raise UserError(f"{location.name} lacks the weight {error.args[0]}. Give a DeltaLM checkpoint.") from error
    except (OSError, SafetensorError) as error:
        raise unloadable(location.name, error) from error
    return architecture, {name: weight.float() for name, weight in weights.items()}


def _architecture(weights: dict[str, Tensor], location: ModelLocation) -> Architecture:
    rows, width = weights["model.shared.weight"].shape
    heads = location.config.get("num_attention_heads", max(width // _HEAD_WIDTH, 1))

    def shape(stack: str) -> StackShape:
        layers = {name.split(".")[3] for name in weights if name.startswith(f"model.{stack}.layers.")}
        return StackShape(len(layers), heads, width // heads, len(weights[f"model.{stack}.layers.0.fc1.weight"]))

    return Architecture(
        vocabulary_size=rows,
        width=width,
        encoder=shape("encoder"),
        decoder=shape("decoder"),
        activation="gelu",
        interleaved=True,
        norm_epsilon=location.config.get("layer_norm_eps", 1e-5),
        pre_norm=False,
        # The base model has it, and the large one does not.
        embedding_norm="model.encoder.layernorm_embedding.weight" in weights,
        positions="learned",
        position_offset=_FIRST_POSITION,
        max_positions=POSITIONS,
        dropout=0.1,
        attention_dropout=0.0,
        activation_dropout=0.0,
    )
