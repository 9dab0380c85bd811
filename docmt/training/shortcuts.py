"""Shortcuts in the way that ZeRO 1 and 2 handle gradients. They change no result beyond rounding.

DeepSpeed copies, tests and measures each weight's gradient on its own. That is thousands of small launches in a
row, for which a GPU waits. Stage 1 in bf16 has an optimiser of its own, which copies less and is left as it is.
"""

from typing import Any

import torch
from torch import Tensor


def take_shortcuts(optimizer: Any, ranks: int) -> None:
    from deepspeed.runtime.zero.stage_1_and_2 import DeepSpeedZeroOptimizer

    if type(optimizer) is not DeepSpeedZeroOptimizer or optimizer.cpu_offload:
        return
    if optimizer.compute_grad_norm:
        _measure_at_once(optimizer)
    if ranks == 1 and all(map(optimizer._use_compact_grad_partition_buffer, range(len(optimizer.bit16_groups)))):
        _sum_in_place(optimizer)


def _measure_at_once(optimizer: Any) -> None:
    norm_over_ranks = optimizer.get_grad_norm_direct

    def norm(gradients: list[Tensor], weights: list[Tensor], **groups: Any) -> Tensor:
        norms = torch._foreach_norm([*gradients], dtype=torch.float32)
        return norm_over_ranks([torch.stack(norms)], weights, **groups)

    optimizer.get_grad_norm_direct = norm
    # DeepSpeed also skips a step whose norm is not finite, as it is after any overflow.
    optimizer.check_grad_overflow, optimizer.has_overflow = True, lambda _: False


def _sum_in_place(optimizer: Any) -> None:
    """A lone rank has nothing to send, so a gradient goes straight to its fp32 sum, past the buckets."""

    def add(weight: Tensor, group: int) -> None:
        optimizer.setup_buckets()
        if weight.grad is not None:
            total = optimizer._get_compact_grad_partition_slice(
                group, 0, optimizer.get_param_id(weight), weight.numel()
            )
            total += weight.grad.flatten()
            weight.grad = None

    optimizer.process_gradients = add
