"""Estimating a device's memory in training, to choose a ZeRO stage and a micro-batch that fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from docmt.choices import Precision
from docmt.models.architecture import Architecture
from docmt.models.precision import DTYPES
from docmt.models.transformer import Transformer
from docmt.training.ds_config import device_shares, read_ds_config

_LIGHTEST_FIRST = ("zero1", "zero2", "zero3", "zero2-offload", "zero3-offload")
# Per weight: its fp32 copy, Adam's two moments, and its fp32 gradient during the step.
_OPTIMIZER_BYTES = 16
# The loss's slice of logits, DeepSpeed's buckets and the device's own context.
_WORKSPACE_BYTES = 3 * 2**30
# Activations are estimated, and sources may be longer than their targets.
_MARGIN = 1.5
# A config is too tight unless a pass has room for this many decoder tokens: a long window's four pairs.
_FEWEST_PASS_TOKENS = 2048


@dataclass(frozen=True)
class Footprint:
    architecture: Architecture
    precision: Precision
    checkpoint_activations: bool = False
    # Whether the Triton kernels run. They keep no dropout masks and no padded copies.
    fused: bool = False

    @cached_property
    def weights(self) -> int:
        with torch.device("meta"):
            return sum(weight.numel() for weight in Transformer(self.architecture).parameters())

    def fixed_bytes(self, config: dict[str, Any], ranks: int) -> float:
        """What a device holds before any text."""
        size, (weights, gradients, state) = DTYPES[self.precision].itemsize, device_shares(config, ranks)
        per_weight = size * weights + (size + 4) * gradients + _OPTIMIZER_BYTES * state
        # The loss sums the output weight's gradient in fp32, and scales a copy.
        head = self.architecture.vocabulary_size * self.architecture.width * (8 + 2 * size)
        return self.weights * per_weight + head + _WORKSPACE_BYTES

    @property
    def token_bytes(self) -> float:
        """What the backward pass keeps for one decoder token and the source token that comes with it."""
        architecture, values = self.architecture, 0.0
        # How many tensors of each width a block keeps.
        states, heads, inner = (2, 4, 2 + architecture.gated) if self.fused else (3, 5, 3 + 2 * architecture.gated)
        for shape, attentions in ((architecture.encoder, 1), (architecture.decoder, 2)):
            attention = states * architecture.width + heads * shape.heads * shape.head_width
            layer = attentions * attention + states * architecture.width + inner * shape.inner_width
            # With checkpoints, a layer keeps its two inputs and the source's keys, and one at a time keeps it all.
            kept = 2 * attentions * architecture.width
            values += layer + shape.layers * kept if self.checkpoint_activations else shape.layers * layer
        return values * DTYPES[self.precision].itemsize * _MARGIN

    def pass_tokens(self, config: dict[str, Any], ranks: int, device_bytes: int) -> int:
        """The decoder tokens that fit in a pass."""
        return max(int((device_bytes - self.fixed_bytes(config, ranks)) / self.token_bytes), 0)

    def lightest_config(self, ranks: int, device_bytes: int) -> str:
        """The name of a shipped one."""
        for name in _LIGHTEST_FIRST:
            if self.pass_tokens(read_ds_config(name), ranks, device_bytes) >= _FEWEST_PASS_TOKENS:
                break
        return name
