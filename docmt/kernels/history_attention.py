"""Attention of each beam to its own history, in a cache that is never reordered. This is the plain torch twin.

Shapes: B sources, K beams, H heads, D head width, L positions, C slots of the cache.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from docmt.kernels.choice import uses_kernels

# Takes a layer's keys and values [2, B, H, C, D] and the step's query, key and value [B·K, 3, H, D]. It stores
# the key and the value in the step's slot, and returns what the query reads [B·K, H, D].
AttendHistory = Callable[[Tensor, Tensor], Tensor]


class History(NamedTuple):
    # [B, K, L]: the slot that holds each position of each beam. A step's own slots are the highest, in order.
    slots: Tensor
    # [B]: the step's position.
    positions: Tensor
    # [H, L], added to the scores by distance.
    bias: Tensor | None
    scale: float


def history_attention_torch(history: History) -> AttendHistory:
    """A source's beams are one sequence of queries, and a mask shows each the slots of its history."""
    sources, beams, _ = history.slots.shape
    distances = history.positions[:, None] - torch.arange(int(history.positions.max()) + 1).to(history.positions)
    slots = history.slots[..., : distances.size(1)].masked_fill(distances[:, None] < 0, 0)  # [B, K, l]
    used = int(slots.max()) + 1
    slots.masked_fill_(distances[:, None] < 0, used)  # A spare column takes what lies ahead.
    bias = slots.new_zeros(1, 1, 1, dtype=torch.float32) if history.bias is None else history.bias[:, distances]
    shape = sources, len(bias), beams, distances.size(1)  # [B, 1 or H, K, l]
    mask = bias.new_full((*shape[:3], used + 1), -torch.inf)
    mask = mask.scatter_(3, slots[:, None].expand(shape), bias.transpose(0, 1)[:, :, None].expand(shape))[..., :used]

    def attend(layer: Tensor, projected: Tensor) -> Tensor:
        layer[..., used - beams : used, :] = projected[:, 1:].unflatten(0, (-1, beams)).permute(2, 0, 3, 1, 4)
        return attend_by_source(layer[..., :used, :], mask.to(layer.dtype), history.scale, projected[:, :1])

    return attend


def attend_by_source(keys_and_values: Tensor, mask: Tensor, scale: float, query: Tensor) -> Tensor:
    """What the queries [B·K, 1, H, D] read in keys and values [2, B, H, ·, D] that a source's beams share."""
    query = query[:, 0].unflatten(0, (len(mask), -1)).transpose(1, 2)  # [B, H, K, D]
    key, value = keys_and_values
    return F.scaled_dot_product_attention(query, key, value, mask, scale=scale).transpose(1, 2).flatten(0, 1)


def history_attention(history: History) -> AttendHistory:
    if not uses_kernels(history.slots.device):
        return history_attention_torch(history)
    from docmt.kernels.history_attention_triton import history_attention_triton

    return history_attention_triton(history)
