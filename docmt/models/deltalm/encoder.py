"""Initialising both sides of DeltaLM from an XLM-R style encoder."""

import transformers
from torch import Tensor

from docmt.errors import UserError
from docmt.models.pretrained import load_pretrained

# A module of an encoder layer; then what it becomes in DeltaLM's encoder, and in its decoder if the layer is an
# even one, or an odd one.
_MODULES = [
    ("attention.self.query", "self_attn.q_proj", "self_attn.q_proj", "encoder_attn.q_proj"),
    ("attention.self.key", "self_attn.k_proj", "self_attn.k_proj", "encoder_attn.k_proj"),
    ("attention.self.value", "self_attn.v_proj", "self_attn.v_proj", "encoder_attn.v_proj"),
    ("attention.output.dense", "self_attn.out_proj", "self_attn.out_proj", "encoder_attn.out_proj"),
    ("attention.output.LayerNorm", "self_attn_layer_norm", "self_attn_layer_norm", "encoder_attn_layer_norm"),
    ("intermediate.dense", "fc1", "fc3", "fc1"),
    ("output.dense", "fc2", "fc4", "fc2"),
    ("output.LayerNorm", "final_layer_norm", "ffn_layer_norm", "final_layer_norm"),
]


def weights_from_encoder(name: str) -> dict[str, Tensor]:
    encoder = load_pretrained(transformers.AutoModel, name, add_pooling_layer=False)
    layers, theirs = encoder.config.num_hidden_layers, encoder.state_dict()
    if layers % 2:
        raise UserError(f"{name} has {layers} layers, and a decoder layer takes two. Use an even number of them.")
    weights = {"model.shared.weight": theirs["embeddings.word_embeddings.weight"]}
    # Every token has the first token type, so the positions can carry that vector.
    positions = theirs["embeddings.position_embeddings.weight"] + theirs["embeddings.token_type_embeddings.weight"][0]
    copies = {}
    for stack in ("encoder", "decoder"):
        weights[f"model.{stack}.embed_positions.weight"] = positions
        copies[f"model.{stack}.layernorm_embedding"] = "embeddings.LayerNorm"
    for layer in range(layers):
        for module, in_encoder, *in_decoder in _MODULES:
            for copy in (
                f"encoder.layers.{layer}.{in_encoder}",
                f"decoder.layers.{layer // 2}.{in_decoder[layer % 2]}",
            ):
                copies[f"model.{copy}"] = f"encoder.layer.{layer}.{module}"
    for kind in ("weight", "bias"):
        weights |= {f"{copy}.{kind}": theirs[f"{module}.{kind}"] for copy, module in copies.items()}
    return weights
