"""Attention over packed sequences.

Shapes: T packed tokens, H heads, D head width; in a padded group, B sequences of Q queries and K keys.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from docmt.kernels.choice import uses_kernels
from docmt.kernels.dropout import dropout
from docmt.models.packing import length_classes, padded_slots, to_device
from docmt.windows import Integers, offsets_of

# Takes queries, keys and values as they were projected: [T, 3, H, D], or queries [T, 1, H, D] and the others
# [·, 2, H, D]. Returns what the queries read [T, H, D].
Attend = Callable[..., Tensor]

# Sequences are padded together when their lengths are within this ratio, or are all short.
_GROUP_RATIO = 1.4
_SHORT_TOKENS = 24

# cuDNN plans anew for every shape, which makes batches of varying length several times slower.
torch.backends.cuda.enable_cudnn_sdp(False)


@dataclass(frozen=True)
class Pattern:
    """Who reads whom: query sequence i reads key sequence i."""

    query_lengths: Integers
    key_lengths: Integers
    causal: bool
    # [H, Q, K] for the longest sequence, added to the scores.
    bias: Tensor | None
    scale: float
    dropout: float


def plan_attention(pattern: Pattern, head_width: int, like: Tensor) -> Attend:
    """Prepare attention once for all the layers of a pass, on the device and in the dtype of `like`."""
    fused = is_fused(head_width, like.device, like.dtype)
    return _fused_attention(pattern, like.device) if fused else _PaddedAttention(pattern, like)


def is_fused(head_width: int, device: torch.device, dtype: torch.dtype) -> bool:
    """The kernel's tiles are sized for 16-bit products on NVIDIA's Ampere and later GPUs."""
    fits = uses_kernels(device) and dtype.itemsize == 2 and head_width <= 128 and not torch.version.hip
    return fits and (device.type != "cuda" or torch.cuda.get_device_capability(device) >= (8, 0))


def hide(visible: Tensor, bias: Tensor | None, dtype: torch.dtype) -> Tensor:
    """The additive mask that shows only the `visible` keys."""
    shown = visible.new_zeros((), dtype=dtype) if bias is None else bias
    return torch.where(visible, shown, -torch.inf)


def masked_attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, rate: float, scale: float) -> Tensor:
    """On padded tensors [B, H, ·, D], with an additive mask and dropout at `rate`."""
    if not (rate and query.is_cpu):
        return F.scaled_dot_product_attention(query, key, value, mask, rate, scale=scale)
    # torch has no fused CPU attention with dropout, and its fallback draws the mask slowly.
    scores = torch.add(mask, query.float() @ key.float().mT, alpha=scale)  # [B, H, Q, K]
    return dropout(scores.softmax(3).to(value.dtype), rate) @ value


def _fused_attention(pattern: Pattern, device: torch.device) -> Attend:
    from docmt.kernels.attention_triton import LONGEST_BLOCK, Attention, Sequences

    sides, bias = (pattern.query_lengths, pattern.key_lengths), pattern.bias
    offsets = to_device(np.stack([*map(offsets_of, sides)]), device)
    most_queries, most_keys = (int(lengths.max()) for lengths in sides)
    if bias is not None:
        bias = F.pad(bias, (0, -most_keys % LONGEST_BLOCK) * 2).contiguous()
    sequences = Sequences(offsets, most_queries, most_keys, pattern.causal, pattern.scale, pattern.dropout)
    return partial(Attention.apply, sequences, bias)


class _Group(NamedTuple):
    sequences: int
    queries: int
    keys: int
    mask: Tensor


class _PaddedAttention:
    """Pads sequences of similar length together, so that one long window does not widen the others."""

    def __init__(self, pattern: Pattern, like: Tensor) -> None:
        self.pattern = pattern
        self.groups: list[_Group] = []
        size_classes = length_classes(
            np.maximum(pattern.query_lengths, pattern.key_lengths), _SHORT_TOKENS, _GROUP_RATIO
        )
        has_queries = pattern.query_lengths > 0
        query_slots, key_slots, filled_slots = [], [], []
        for size_class in np.unique(size_classes[has_queries]):
            rows = np.flatnonzero((size_classes == size_class) & has_queries)
            query_index, query_filled = padded_slots(pattern.query_lengths, rows)
            key_index, key_filled = padded_slots(pattern.key_lengths, rows)
            queries, keys = query_index.shape[1], key_index.shape[1]
            # Padding follows the text, so a causal mask hides it too.
            visible = np.tri(queries, dtype=bool)[None, None] if pattern.causal else key_filled[:, None, None]
            bias = None if pattern.bias is None else pattern.bias[:, :queries, :keys]
            mask = hide(to_device(visible, like.device), bias, like.dtype)  # broadcasts to [B, H, Q, K]
            self.groups.append(_Group(len(rows), queries, keys, mask))
            query_slots.append(query_index.ravel())
            key_slots.append(key_index.ravel())
            filled_slots.append(query_filled.ravel())
        query_index, filled = np.concatenate(query_slots), np.flatnonzero(np.concatenate(filled_slots))
        self.query_index = to_device(query_index, like.device)
        self.key_index = to_device(np.concatenate(key_slots), like.device)
        self.output_index = to_device(filled[np.argsort(query_index[filled])], like.device)

    def __call__(self, *projections: Tensor) -> Tensor:
        query, key, value = (part for projection in projections for part in projection.unbind(1))
        query_sizes = [group.sequences * group.queries for group in self.groups]
        key_sizes = [group.sequences * group.keys for group in self.groups]
        queries = query.index_select(0, self.query_index).split(query_sizes)
        keys = key.index_select(0, self.key_index).split(key_sizes)
        values = value.index_select(0, self.key_index).split(key_sizes)
        outputs = []
        for group, *parts in zip(self.groups, queries, keys, values, strict=True):
            q, k, v = (part.unflatten(0, (group.sequences, -1)).transpose(1, 2) for part in parts)  # [B, H, ·, D]
            read = masked_attention(q, k, v, group.mask, self.pattern.dropout, self.pattern.scale)
            outputs.append(read.transpose(1, 2).flatten(0, 1))  # [B·Q, H, D]
        return torch.cat(outputs).index_select(0, self.output_index)
