"""Estimating a device's memory in training, to choose a ZeRO stage and a micro-batch that fit."""

from dataclasses import dataclass

import torch

from docmt.choices import Precision
from docmt.models.architecture import Architecture
from docmt.models.precision import DTYPES
from docmt.models.transformer import Transformer

# The shipped configs, lightest first: whether each keeps a whole copy, a share or none of the weights, of the
# summed gradients, and of the optimiser's state on a device.
_WHOLE, _SHARED, _NONE = "whole", "shared", "none"
_PLACES = {
    "zero1": (_WHOLE, _WHOLE, _SHARED),
    "zero2": (_WHOLE, _SHARED, _SHARED),
    "zero3": (_SHARED, _SHARED, _SHARED),
    "zero2-offload": (_WHOLE, _NONE, _NONE),
    "zero3-offload": (_NONE, _NONE, _NONE),
}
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

    @property
    def weights(self) -> int:
        with torch.device("meta"):
            return sum(weight.numel() for weight in Transformer(self.architecture).parameters())

    def fixed_bytes(self, config: str, ranks: int) -> float:
        """What a device holds before any text."""
        size, share = DTYPES[self.precision].itemsize, {_WHOLE: 1, _SHARED: 1 / ranks, _NONE: 0}
        places = (share[place] for place in _PLACES[config])
        per_weight = sum(part * place for part, place in zip((size, size + 4, _OPTIMIZER_BYTES), places, strict=True))
        # The loss sums the output weight's gradient in fp32, and scales a copy.
        head = self.architecture.vocabulary_size * self.architecture.width * (8 + 2 * size)
        return self.weights * per_weight + head + _WORKSPACE_BYTES

    @property
    def token_bytes(self) -> float:
        """What the backward pass keeps for one decoder token and the source token that comes with it."""
        architecture, values = self.architecture, 0.0
        for shape, attentions in ((architecture.encoder, 1), (architecture.decoder, 2)):
            attention = 3 * architecture.width + 5 * shape.heads * shape.head_width
            feed_forward = 3 * architecture.width + (5 if architecture.gated else 3) * shape.inner_width
            layer = attentions * attention + feed_forward
            # With checkpoints, a layer keeps its input and the source's keys, and one at a time keeps it all.
            kept = (2 * attentions - 1) * architecture.width
            values += layer + shape.layers * kept if self.checkpoint_activations else shape.layers * layer
        return values * DTYPES[self.precision].itemsize * _MARGIN

    def pass_tokens(self, config: str, ranks: int, device_bytes: int) -> int:
        """The decoder tokens that fit in a pass. A user's own config is taken to be the heaviest."""
        room = device_bytes - self.fixed_bytes(config if config in _PLACES else "zero1", ranks)
        return max(int(room / self.token_bytes), 0)

    def lightest_config(self, ranks: int, device_bytes: int) -> str:
        fitting = (name for name in _PLACES if self.pass_tokens(name, ranks, device_bytes) >= _FEWEST_PASS_TOKENS)
        return next(fitting, "zero3-offload")
