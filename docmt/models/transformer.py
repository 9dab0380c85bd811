"""The one encoder-decoder Transformer, on packed sequences.

Layers are handed their attention as a function, so the same code runs a training batch and a cached
search step. Shapes: S source tokens, T target tokens, d width, H heads, D head width, V vocabulary.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from docmt.kernels.dropout import Dropout
from docmt.kernels.expansion import Expansion
from docmt.kernels.norm import Norm
from docmt.models.architecture import Architecture, StackShape
from docmt.models.attention import Attend, Pattern, plan_attention
from docmt.models.packing import Packed
from docmt.models.positions import RelativeBias, sinusoids
from docmt.windows import Integers

# Where a memory joins a stack: its queries [T, d] and the stack's final states [T, d] to the states that go on.
Mix = Callable[[Tensor, Tensor], Tensor]


class Mixes(NamedTuple):
    encoder: Mix | None = None
    decoder: Mix | None = None


NO_MEMORY = Mixes()


def _norm(architecture: Architecture) -> Norm:
    return Norm(architecture.width, architecture.norm_epsilon, architecture.norm == "layer", architecture.dropout)


class Block(nn.Module):
    """A residual branch, with its norm before or after."""

    def __init__(self, architecture: Architecture, inner_width: int) -> None:
        super().__init__()
        self.pre_norm = architecture.pre_norm
        self.norm = _norm(architecture)
        self.output = nn.Linear(inner_width, architecture.width, architecture.biased)

    def forward(self, states: Tensor, branch: Tensor | None, *attend: Attend) -> tuple[Tensor, Tensor | None, Tensor]:
        """Takes and returns the states, and a branch that is still to be added. Also returns its own branch's input.

        The next norm adds a branch in its own pass over the states.
        """
        states, inputs = self.norm(states, branch) if self.pre_norm else (states, states)
        branch = self.output(self.inner(inputs, *attend))
        return (states, branch, inputs) if self.pre_norm else (self.norm(states, branch)[1], None, inputs)

    inner: Callable[..., Tensor]


class SelfAttention(Block):
    def __init__(self, architecture: Architecture, shape: StackShape) -> None:
        super().__init__(architecture, shape.heads * shape.head_width)
        self.heads = shape.heads
        self.query_key_value = nn.Linear(architecture.width, 3 * self.output.in_features, architecture.biased)

    def inner(self, inputs: Tensor, attend: Attend) -> Tensor:
        return attend(self.query_key_value(inputs).unflatten(1, (3, self.heads, -1))).flatten(1)


class SourceAttention(Block):
    def __init__(self, architecture: Architecture, shape: StackShape) -> None:
        super().__init__(architecture, shape.heads * shape.head_width)
        self.heads = shape.heads
        self.query = nn.Linear(architecture.width, self.output.in_features, architecture.biased)
        self.key_value = nn.Linear(architecture.width, 2 * self.output.in_features, architecture.biased)

    def read(self, encoded: Tensor) -> Tensor:
        """Keys and values [S, 2, H, D]."""
        return self.key_value(encoded).unflatten(1, (2, self.heads, -1))

    def inner(self, inputs: Tensor, attend: Attend) -> Tensor:
        return attend(self.query(inputs).unflatten(1, (1, self.heads, -1))).flatten(1)


class FeedForward(Block):
    def __init__(self, architecture: Architecture, shape: StackShape) -> None:
        super().__init__(architecture, shape.inner_width)
        self.expand = Expansion(
            *(architecture.width, shape.inner_width, architecture.biased),
            *(architecture.activation, architecture.gated, architecture.activation_dropout),
        )

    def inner(self, inputs: Tensor) -> Tensor:
        return self.expand(inputs)


class Layer(nn.Module):
    def __init__(self, architecture: Architecture, shape: StackShape, in_decoder: bool) -> None:
        super().__init__()
        self.self_attention = SelfAttention(architecture, shape)
        interleaved = in_decoder and architecture.interleaved
        self.first_feed_forward = FeedForward(architecture, shape) if interleaved else None
        if in_decoder:
            self.source_attention = SourceAttention(architecture, shape)
        self.feed_forward = FeedForward(architecture, shape)

    def forward(
        self, states: Tensor, branch: Tensor | None, attend: Attend, attend_source: Attend | None
    ) -> tuple[Tensor, Tensor | None, Tensor]:
        """As its last block."""
        states, branch, _ = self.self_attention(states, branch, attend)
        if self.first_feed_forward:
            states, branch, _ = self.first_feed_forward(states, branch)
        if attend_source is not None:
            states, branch, _ = self.source_attention(states, branch, attend_source)
        return self.feed_forward(states, branch)


class Stack(nn.Module):
    """The encoder or the decoder, from token embeddings to final states."""

    def __init__(self, architecture: Architecture, shape: StackShape, is_decoder: bool) -> None:
        super().__init__()
        self.architecture, self.shape, self.is_decoder = architecture, shape, is_decoder
        # Whether a layer keeps only its input for the backward pass, and runs again there.
        self.recompute = False
        self.attention_scale = architecture.query_rate * (
            shape.head_width**-0.5 if architecture.scaled_attention else 1
        )
        if architecture.positions == "learned":
            rows = (architecture.max_positions or 0) + architecture.position_offset
            self.positions = nn.Embedding(rows, architecture.width)
        relative = architecture.positions == "relative"
        self.relative_bias = RelativeBias(architecture, shape.heads, is_decoder) if relative else None
        self.embedding_norm = _norm(architecture) if architecture.embedding_norm else None
        self.dropout = Dropout(architecture.dropout)
        self.layers = nn.ModuleList(Layer(architecture, shape, is_decoder) for _ in range(shape.layers))
        self.final_norm = _norm(architecture) if architecture.pre_norm else None
        self.output_dropout = Dropout(architecture.output_dropout)

    def forward(
        self,
        embedded: Tensor,
        positions: Tensor,
        attend: Sequence[Attend],
        attend_source: Sequence[Attend] | None = None,
        mix: Mix | None = None,
    ) -> Tensor:
        """`attend` and `attend_source` hold a function for each layer."""
        if self.architecture.positions == "learned":
            embedded = embedded + self.positions(positions + self.architecture.position_offset)
        elif self.relative_bias is None:
            embedded = embedded + F.embedding(positions, sinusoids(self.architecture, embedded.device, embedded.dtype))
        states, branch = self.dropout(self.embedding_norm(embedded)[1] if self.embedding_norm else embedded), None
        for index, layer in enumerate(self.layers):
            run = partial(checkpoint, layer, use_reentrant=False) if self.recompute and self.training else layer
            states, branch, last_input = run(states, branch, attend[index], attend_source and attend_source[index])
        if self.final_norm:
            _, states = self.final_norm(states, branch)
        if mix:
            states = mix(last_input if self.is_decoder else states, states)
        return self.output_dropout(states)

    def plan(self, like: Tensor, lengths: Integers, source_lengths: Integers | None = None) -> Attend:
        """Attention of packed sequences to themselves or, given `source_lengths`, to their sources."""
        to_self, bias = source_lengths is None, None
        if to_self and self.relative_bias is not None:
            steps = torch.arange(int(lengths.max()), device=like.device)
            bias = self.relative_bias(steps - steps[:, None]).permute(2, 0, 1).contiguous()  # [H, L, L]
        pattern = Pattern(
            query_lengths=lengths,
            key_lengths=lengths if source_lengths is None else source_lengths,
            causal=to_self and self.is_decoder,
            bias=bias,
            scale=self.attention_scale,
            dropout=self.architecture.attention_dropout if self.training else 0.0,
        )
        return plan_attention(pattern, self.shape.head_width, like)


class Transformer(nn.Module):
    logits_bias: Tensor | None

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        rows = architecture.vocabulary_size
        self.embedding = nn.Embedding(rows, architecture.width, padding_idx=architecture.frozen_row)
        self.encoder = Stack(architecture, architecture.encoder, is_decoder=False)
        self.decoder = Stack(architecture, architecture.decoder, is_decoder=True)
        if not architecture.tied_head:
            self.head = nn.Linear(architecture.width, rows, bias=False)
        self.register_buffer("logits_bias", torch.zeros(rows) if architecture.logits_bias else None)

    @property
    def output_weight(self) -> Tensor:
        """[V, d]"""
        return self.embedding.weight if self.architecture.tied_head else self.head.weight

    def encoder_states(self, sources: Packed, mix: Mix | None = None) -> Tensor:
        """[S, d]"""
        embedded = self._embed(sources.tokens)
        attend = self.encoder.plan(embedded, sources.lengths)
        return self.encoder(embedded, sources.positions, [attend] * self.architecture.encoder.layers, None, mix)

    def encode(self, sources: Packed, mix: Mix | None = None) -> list[Tensor]:
        """The sources' keys and values [S, 2, H, D] for each decoder layer."""
        encoded = self.encoder_states(sources, mix)
        return [block.read(encoded) for block in self.decoder.modules() if isinstance(block, SourceAttention)]

    def decode(
        self,
        tokens: Tensor,
        positions: Tensor,
        attend: Sequence[Attend],
        attend_source: Sequence[Attend],
        mix: Mix | None = None,
    ) -> Tensor:
        """States [T, d], ready for the output projection."""
        states = self.decoder(self._embed(tokens), positions, attend, attend_source, mix)
        return states if self.architecture.output_scale == 1 else states * self.architecture.output_scale

    def plan_reading(self, encoded: list[Tensor], source_lengths: Integers, reader_lengths: Integers) -> list[Attend]:
        """Each layer's attention to the sources; source i is read by the next `reader_lengths[i]` tokens."""
        attend = self.decoder.plan(encoded[0], reader_lengths, source_lengths)
        return [partial(_read_source, attend, keys_and_values) for keys_and_values in encoded]

    def forward(self, sources: Packed, targets: Packed, reader_lengths: Integers, mixes: Mixes = NO_MEMORY) -> Tensor:
        """Teacher-forced states [T, d]. Neighbouring targets may read one source, which is encoded once."""
        encoded = self.encode(sources, mixes.encoder)
        attend = [self.decoder.plan(encoded[0], targets.lengths)] * len(encoded)
        attend_source = self.plan_reading(encoded, sources.lengths, reader_lengths)
        return self.decode(targets.tokens, targets.positions, attend, attend_source, mixes.decoder)

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.output_weight, self.logits_bias)

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.embedding(tokens) * self.architecture.embedding_scale


def _read_source(attend: Attend, source: Tensor, query: Tensor) -> Tensor:
    return attend(query, source)
