"""Where each of the Transformer's weights stands in a transformers checkpoint."""

import re

# Our module, then the checkpoint's modules that it stacks along its first dimension.
_BART = {
    "embedding": ["model.shared"],
    "{stack}.positions": ["model.{stack}.embed_positions"],
    "{stack}.embedding_norm": ["model.{stack}.layernorm_embedding"],
    "{stack}.final_norm": ["model.{stack}.layer_norm"],
    "self_attention.norm": ["{layer}.self_attn_layer_norm"],
    "self_attention.query_key_value": [f"{{layer}}.self_attn.{part}_proj" for part in "qkv"],
    "self_attention.output": ["{layer}.self_attn.out_proj"],
    "first_feed_forward.norm": ["{layer}.ffn_layer_norm"],
    "first_feed_forward.expand": ["{layer}.fc3"],
    "first_feed_forward.output": ["{layer}.fc4"],
    "source_attention.norm": ["{layer}.encoder_attn_layer_norm"],
    "source_attention.query": ["{layer}.encoder_attn.q_proj"],
    "source_attention.key_value": [f"{{layer}}.encoder_attn.{part}_proj" for part in "kv"],
    "source_attention.output": ["{layer}.encoder_attn.out_proj"],
    "feed_forward.norm": ["{layer}.final_layer_norm"],
    "feed_forward.expand": ["{layer}.fc1"],
    "feed_forward.output": ["{layer}.fc2"],
    "{layer}": ["model.{stack}.layers.{index}"],
}
_T5 = {
    "embedding": ["shared"],
    "head": ["lm_head"],
    "{stack}.relative_bias.table": ["{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"],
    "{stack}.final_norm": ["{stack}.final_layer_norm"],
    "self_attention.norm": ["{layer}.0.layer_norm"],
    "self_attention.query_key_value": [f"{{layer}}.0.SelfAttention.{part}" for part in "qkv"],
    "self_attention.output": ["{layer}.0.SelfAttention.o"],
    "source_attention.norm": ["{layer}.1.layer_norm"],
    "source_attention.query": ["{layer}.1.EncDecAttention.q"],
    "source_attention.key_value": [f"{{layer}}.1.EncDecAttention.{part}" for part in "kv"],
    "source_attention.output": ["{layer}.1.EncDecAttention.o"],
    "feed_forward.norm": ["{layer}.{last}.layer_norm"],
    "feed_forward.expand": ["{layer}.{last}.DenseReluDense.wi"],
    "feed_forward.output": ["{layer}.{last}.DenseReluDense.wo"],
    "{layer}": ["{stack}.block.{index}.layer"],
}
_GATED_T5 = _T5 | {"feed_forward.expand": [f"{{layer}}.{{last}}.DenseReluDense.wi_{part}" for part in "01"]}

_NAME = re.compile(r"(?:(encoder|decoder)\.)?(?:layers\.(\d+)\.)?(.+)\.(weight|bias)")


def checkpoint_names(name: str, model_type: str, gated: bool) -> list[str]:
    if name == "logits_bias":
        return ["final_logits_bias"]
    table = (_GATED_T5 if gated else _T5) if model_type in ("t5", "mt5") else _BART
    stack, index, module, kind = _NAME.findall(name)[0]
    places = {"stack": stack, "index": index, "last": 2 if stack == "decoder" else 1}
    layer = table["{layer}"][0].format(**places)
    row = f"{{stack}}.{module}" if stack and not index else module
    return [f"{theirs.format(layer=layer, **places)}.{kind}" for theirs in table[row]]
