"""The per-family table that configures the one Transformer."""

from dataclasses import dataclass, replace
from typing import Any, Literal


@dataclass(frozen=True)
class StackShape:
    layers: int
    heads: int
    head_width: int
    inner_width: int


@dataclass(frozen=True, kw_only=True)
class Architecture:
    vocabulary_size: int
    width: int
    encoder: StackShape
    decoder: StackShape
    activation: str
    gated: bool = False
    biased: bool = True
    # A decoder layer also has a feed-forward block between its two attentions.
    interleaved: bool = False

    norm: Literal["layer", "rms"] = "layer"
    norm_epsilon: float = 1e-5
    # A pre-norm stack also ends in a norm.
    pre_norm: bool = True
    embedding_norm: bool = False

    positions: Literal["fairseq-sinusoid", "marian-sinusoid", "learned", "relative"]
    position_offset: int = 0
    max_positions: int | None = None
    relative_buckets: int = 0
    relative_distance: int = 0

    embedding_scale: float = 1.0
    scaled_attention: bool = True
    # The query weights are held at their size divided by this, which the attention's scale undoes.
    # Adam's steps do not depend on a weight's size, so they move the queries by this share of the learning rate.
    query_rate: float = 1.0
    output_scale: float = 1.0
    tied_head: bool = True
    logits_bias: bool = False
    # An embedding row that training leaves as it is.
    frozen_row: int | None = None

    dropout: float
    attention_dropout: float
    activation_dropout: float
    output_dropout: float = 0.0

    def with_dropout(self, rate: float) -> "Architecture":
        """The same model with `rate` wherever it has dropout, and on its residual branches in any case."""
        others = ("attention_dropout", "activation_dropout", "output_dropout")
        rates: dict[str, Any] = {name: rate for name in others if getattr(self, name)}
        return replace(self, dropout=rate, **rates)


_BART_VARIANTS: dict[str, dict[str, Any]] = {
    "m2m_100": {"positions": "fairseq-sinusoid", "position_offset": 2},
    "mbart": {"positions": "learned", "position_offset": 2, "embedding_norm": True, "logits_bias": True},
    "marian": {"positions": "marian-sinusoid", "pre_norm": False, "logits_bias": True},
}


def read_architecture(config: Any, tied_head: bool) -> Architecture:
    """From a transformers config. T5's `tie_word_embeddings` always reads True, hence `tied_head`."""
    if config.model_type in _BART_VARIANTS:
        return _bart_architecture(config)
    return Architecture(
        vocabulary_size=config.vocab_size,
        width=config.d_model,
        encoder=StackShape(config.num_layers, config.num_heads, config.d_kv, config.d_ff),
        decoder=StackShape(config.num_decoder_layers, config.num_heads, config.d_kv, config.d_ff),
        activation=config.dense_act_fn,
        gated=config.is_gated_act,
        biased=False,
        norm="rms",
        norm_epsilon=config.layer_norm_epsilon,
        positions="relative",
        relative_buckets=config.relative_attention_num_buckets,
        relative_distance=config.relative_attention_max_distance,
        scaled_attention=False,
        output_scale=config.d_model**-0.5 if config.model_type == "t5" and config.scale_decoder_outputs else 1,
        tied_head=tied_head,
        dropout=config.dropout_rate,
        attention_dropout=config.dropout_rate,
        activation_dropout=config.dropout_rate,
        output_dropout=config.dropout_rate,
    )


def _bart_architecture(config: Any) -> Architecture:
    def shape(layers: int, heads: int, inner_width: int) -> StackShape:
        return StackShape(layers, heads, config.d_model // heads, inner_width)

    return Architecture(
        vocabulary_size=config.vocab_size,
        width=config.d_model,
        encoder=shape(config.encoder_layers, config.encoder_attention_heads, config.encoder_ffn_dim),
        decoder=shape(config.decoder_layers, config.decoder_attention_heads, config.decoder_ffn_dim),
        activation=config.activation_function,
        max_positions=config.max_position_embeddings,
        embedding_scale=config.d_model**0.5 if config.scale_embedding else 1,
        dropout=config.dropout,
        attention_dropout=config.attention_dropout,
        activation_dropout=config.activation_dropout,
        **_BART_VARIANTS[config.model_type],
    )
