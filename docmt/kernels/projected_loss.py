"""The output projection, smoothed cross-entropies and both KL directions as one operator.

It works through the tokens in slices. Each slice's logits are turned in place into their own gradient and
multiplied back at once, so the full logits never exist and the backward pass only scales what is stored.

Shapes: N scored tokens, the first 2·P of them in two views of P; d width; V vocabulary.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from docmt.kernels.choice import uses_kernels
from docmt.kernels.logit_loss import LossWeights, logit_loss_torch

# Without this, fp16 would round most of a logit gradient to zero.
_FP16_GRADIENT_SCALE = 1024.0
# A GPU's matrix products are fastest when the vocabulary is a multiple of this.
_GPU_ALIGNMENT = 64
_LOGITS_PER_SLICE = {"cpu": 2**25, "cuda": 2**29}

LogitLoss = Callable[[Tensor, Tensor, Tensor, LossWeights, float], tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Targets:
    labels: Tensor  # [N]
    weights: Tensor  # [N], of each token's cross-entropy
    # Tokens i and `pairs + i` are the views p and q of one position, for i < `pairs`.
    pairs: int


class Losses(NamedTuple):
    total: Tensor  # the weighted sum, in fp32, and the only one with a gradient
    cross_entropy: Tensor  # [N]
    divergence: Tensor  # [2, P]: KL(p‖q) and KL(q‖p)


def projected_loss(
    states: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    targets: Targets,
    weights: LossWeights,
    *,
    frozen_row: int | None = None,
    slice_tokens: int | None = None,
    logit_loss: LogitLoss | None = None,
) -> Losses:
    """The loss of `states` [N, d] under `weight` [V, d] and a constant `bias` [V].

    `frozen_row` of the weight gets no gradient. The device decides `slice_tokens` and `logit_loss`.
    """
    plan = _Plan(
        logit_loss or _logit_loss_for(states),
        slice_tokens or _slice_tokens(len(weight), states.device),
        frozen_row,
        needs_gradient=torch.is_grad_enabled(),
    )
    return Losses(*_ProjectedLoss.apply(states, weight, bias, targets, weights, plan))


def _slice_tokens(vocabulary: int, device: torch.device) -> int:
    tokens = max(_LOGITS_PER_SLICE[device.type] // vocabulary, 2)
    # A power of two fills the tiles of a GPU's products.
    return 2 ** (tokens.bit_length() - 1) if device.type == "cuda" else tokens


def _logit_loss_for(states: Tensor) -> LogitLoss:
    if not uses_kernels(states.device):
        return logit_loss_torch
    from docmt.kernels.logit_loss_triton import logit_loss_triton

    return logit_loss_triton


class _Plan(NamedTuple):
    logit_loss: LogitLoss
    slice_tokens: int
    frozen_row: int | None
    needs_gradient: bool


class _ProjectedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        targets: Targets,
        weights: LossWeights,
        plan: _Plan,
    ) -> tuple[Tensor, Tensor, Tensor]:
        vocabulary = len(weight)
        ctx.scale = _FP16_GRADIENT_SCALE if states.dtype == torch.float16 else 1.0
        if padding := -vocabulary % _GPU_ALIGNMENT if states.is_cuda else 0:
            weight = F.pad(weight, (0, 0, 0, padding))  # Their logits are zero, and so is their gradient.
        if bias is not None:
            bias = F.pad(bias.to(weight.dtype), (0, padding))
        cross_entropy = states.new_empty(len(states), dtype=torch.float32)
        divergence = cross_entropy.new_empty(2, targets.pairs)
        state_gradient = torch.empty_like(states)
        weight_gradient = cross_entropy.new_zeros(weight.shape if plan.needs_gradient else 0)

        for rows, span in _slices(len(states), targets.pairs, plan.slice_tokens, states.device):
            inputs = states[rows.flatten()]
            logits = F.linear(inputs, weight, bias)  # [views·n, V]
            views = logits.unflatten(0, rows.shape)[..., :vocabulary]
            cross_entropy[rows], divergence[:, span] = plan.logit_loss(
                views, targets.labels[rows[0]], targets.weights[rows], weights, ctx.scale
            )
            if plan.needs_gradient:
                state_gradient[rows.flatten()] = logits @ weight
                _accumulate(weight_gradient, logits.T, inputs)

        if plan.needs_gradient and plan.frozen_row is not None:
            weight_gradient[plan.frozen_row] = 0
        ctx.save_for_backward(state_gradient, weight_gradient[:vocabulary])
        ctx.mark_non_differentiable(cross_entropy, divergence)
        forward, reverse = divergence.sum(1)
        total = cross_entropy @ targets.weights + weights.forward_kl * forward + weights.reverse_kl * reverse
        return total, cross_entropy, divergence

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        # The incoming gradient carries the loss scale, which may itself be past fp16's range.
        factor = incoming[0] / ctx.scale
        dtype = ctx.saved_tensors[0].dtype
        gradients = [(stored.float() * factor).to(dtype) for stored in ctx.saved_tensors]
        return *gradients, None, None, None, None


def _slices(tokens: int, pairs: int, size: int, device: torch.device) -> list[tuple[Tensor, slice]]:
    """Each slice's token indices [views, n], and which of the pairs they are."""
    indices = torch.arange(tokens, device=device)
    paired, single = indices[: 2 * pairs].view(2, pairs), indices[None, 2 * pairs :]
    spans = [slice(start, start + size // 2) for start in range(0, pairs, size // 2)]
    singles = [(single[:, start : start + size], slice(0)) for start in range(0, single.numel(), size)]
    return [(paired[:, span], span) for span in spans] + singles


def _accumulate(total: Tensor, left: Tensor, right: Tensor) -> None:
    """Add a product to an fp32 total."""
    if left.dtype == total.dtype:
        total.addmm_(left, right)
    elif left.is_cuda:
        total += torch.mm(left, right, out_dtype=total.dtype)
    else:  # The CPU has no product with a wider output.
        total += left @ right
