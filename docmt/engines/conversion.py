"""Writing the Transformer as a CTranslate2 model.

The two stack their projections alike, so one mapping serves every family, and no token moves or is dropped.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2 import specs
from torch import Tensor, nn

from docmt.choices import Quantization
from docmt.models.positions import sinusoids
from docmt.models.transformer import Stack, Transformer
from docmt.vocabulary.vocabulary import Vocabulary

_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_new": "GELUTanh", "silu": "SWISH", "swish": "SWISH"}


def write_ctranslate2(model: Transformer, vocabulary: Vocabulary, folder: Path, quantization: Quantization) -> None:
    architecture = model.architecture
    spec = specs.TransformerSpec(
        _stack(specs.TransformerEncoderSpec, model.encoder), _stack(specs.TransformerDecoderSpec, model.decoder)
    )
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = _copy(model.embedding.weight)
    _fill_linear(spec.decoder.projection, model.output_weight, model.logits_bias)
    spec.decoder.scale_outputs = float(architecture.output_scale)

    pieces = [f"<unused {row}>" for row in range(architecture.vocabulary_size)]
    for piece, row in vocabulary.ids.items():
        pieces[row] = piece
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.bos_token = spec.config.decoder_start_token = pieces[vocabulary.start]
    spec.config.eos_token, spec.config.unk_token = pieces[vocabulary.end], pieces[vocabulary.unknown]
    spec.config.layer_norm_epsilon = architecture.norm_epsilon
    spec.validate()
    spec.optimize(quantization)
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))


def _stack(kind: Any, stack: Stack) -> Any:
    architecture = stack.architecture
    spec = kind(
        stack.shape.layers,
        stack.shape.heads,
        pre_norm=architecture.pre_norm,
        activation=specs.Activation[_ACTIVATIONS[architecture.activation]],
        layernorm_embedding=architecture.embedding_norm,
        relative_attention_bias=stack.relative_bias is not None,
        ffn_glu=architecture.gated,
        rms_norm=architecture.norm == "rms",
    )
    spec.scale_embeddings = architecture.embedding_scale != 1
    if architecture.max_positions:
        if architecture.positions == "learned":
            table = stack.positions.weight[architecture.position_offset :]
        else:
            table = sinusoids(architecture, torch.device("cpu"), torch.float32)
        spec.position_encodings.encodings = _copy(table)
    if architecture.embedding_norm:
        _fill_norm(spec.layernorm_embedding, stack.embedding_norm)
    if architecture.pre_norm:
        _fill_norm(spec.layer_norm, stack.final_norm)
    for layer_spec, layer in zip(spec.layer, stack.layers, strict=True):
        _fill_layer(layer_spec, layer, stack)
    return spec


def _fill_layer(spec: Any, layer: Any, stack: Stack) -> None:
    own = layer.self_attention
    _fill_attention(spec.self_attention, own.norm, [own.query_key_value, own.output], stack.attention_scale)
    if stack.relative_bias is not None:
        spec.self_attention.relative_attention_bias = _copy(stack.relative_bias.table.weight)
        spec.self_attention.relative_attention_max_distance = np.int32(stack.relative_bias.farthest)
    if stack.is_decoder:
        cross = layer.source_attention
        _fill_attention(spec.attention, cross.norm, [cross.query, cross.key_value, cross.output], stack.attention_scale)
    forward = layer.feed_forward
    _fill_norm(spec.ffn.layer_norm, forward.norm)
    if forward.expand.gated:
        gate, linear = forward.expand.weight.chunk(2)
        _fill_linear(spec.ffn.linear_0, gate)
        _fill_linear(spec.ffn.linear_0_noact, linear)
    else:
        _fill_linear(spec.ffn.linear_0, forward.expand.weight, forward.expand.bias)
    _fill_linear(spec.ffn.linear_1, forward.output.weight, forward.output.bias)


def _fill_attention(spec: Any, norm: nn.Module, projections: Sequence[nn.Linear], scale: float) -> None:
    spec.queries_scale = scale
    _fill_norm(spec.layer_norm, norm)
    for linear_spec, projection in zip(spec.linear, projections, strict=True):
        _fill_linear(linear_spec, projection.weight, projection.bias)


def _fill_linear(spec: Any, weight: Tensor, bias: Tensor | None = None) -> None:
    spec.weight = _copy(weight)
    if bias is not None:
        spec.bias = _copy(bias)


def _fill_norm(spec: Any, norm: Any) -> None:
    spec.gamma = _copy(norm.weight)
    if norm.bias is not None:
        spec.beta = _copy(norm.bias)


def _copy(weight: Tensor) -> Tensor:
    return weight.detach().clone()  # CTranslate2 quantises in place.
