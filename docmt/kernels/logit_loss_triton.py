"""The Triton kernel for `logit_loss_torch`, whose module gives the formulas and the contract.

One program serves one position. It reads the logits once for their running sums and once more to write
the gradient, and needs no memory of its own. A row may be padded with zeros, so that it can be read in wide loads.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from docmt.kernels.logit_loss import LossWeights

_MOST_COLUMNS = 8192


def logit_loss_triton(
    logits: Tensor, labels: Tensor, token_weights: Tensor, weights: LossWeights, scale: float
) -> tuple[Tensor, Tensor]:
    views, tokens, vocabulary = logits.shape
    cross_entropy = logits.new_empty(views, tokens, dtype=torch.float32)
    divergence = cross_entropy.new_empty(2, tokens)
    block = min(triton.next_power_of_2(vocabulary), _MOST_COLUMNS)
    _logit_loss[(tokens,)](
        logits[0],
        logits[-1],
        labels.contiguous(),
        token_weights.contiguous(),
        cross_entropy,
        divergence,
        tokens,
        *map(float, (*weights, scale)),
        PAIRED=views == 2,
        VOCABULARY=vocabulary,
        ROW=logits.stride(1),
        BLOCK=block,
        num_warps=max(block // 512, 1),
    )
    return cross_entropy, divergence if views == 2 else divergence[:, :0]


@triton.jit
def _fold(
    logits: tl.tensor, inside: tl.tensor, difference: tl.tensor, top: tl.tensor, mass: tl.tensor, moment: tl.tensor
) -> tuple:
    """Take a block into a running softmax: its largest logit, Σ exp(· − top) and Σ exp(· − top)·difference."""
    logits = tl.where(inside, logits, -float("inf"))
    new_top = tl.maximum(top, tl.max(logits))
    decay = tl.exp(top - new_top)
    exponentials = tl.exp(logits - new_top)
    return new_top, mass * decay + tl.sum(exponentials), moment * decay + tl.sum(exponentials * difference)


@triton.jit(do_not_specialize=["tokens"])
def _logit_loss(
    first: tl.tensor,
    second: tl.tensor,
    labels: tl.tensor,
    token_weights: tl.tensor,
    cross_entropy: tl.tensor,
    divergence: tl.tensor,
    tokens: tl.tensor,
    smoothing: tl.tensor,
    forward_weight: tl.tensor,
    reverse_weight: tl.tensor,
    better_teaches: tl.tensor,
    scale: tl.tensor,
    PAIRED: tl.constexpr,
    VOCABULARY: tl.constexpr,
    ROW: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    first += row * ROW
    second += row * ROW
    label = tl.load(labels + row)

    top_a, mass_a, moment_a, sum_a = -1e30, 0.0, 0.0, 0.0
    top_b, mass_b, moment_b, sum_b = -1e30, 0.0, 0.0, 0.0
    for start in range(0, VOCABULARY, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        inside, stored = columns < VOCABULARY, columns < ROW
        a = tl.load(first + columns, stored, 0.0).to(tl.float32)
        b = a
        if PAIRED:
            b = tl.load(second + columns, stored, 0.0).to(tl.float32)
            top_b, mass_b, moment_b = _fold(b, inside, a - b, top_b, mass_b, moment_b)
            sum_b += tl.sum(b)
        top_a, mass_a, moment_a = _fold(a, inside, a - b, top_a, mass_a, moment_a)
        sum_a += tl.sum(a)

    log_mass_a = top_a + tl.log(mass_a)
    weight_a = tl.load(token_weights + row)
    label_a = tl.load(first + label).to(tl.float32)
    tl.store(cross_entropy + row, log_mass_a - (1 - smoothing) * label_a - smoothing * sum_a / VOCABULARY)
    if PAIRED:
        log_mass_b = top_b + tl.log(mass_b)
        weight_b = tl.load(token_weights + tokens + row)
        label_b = tl.load(second + label).to(tl.float32)
        entropy_b = log_mass_b - (1 - smoothing) * label_b - smoothing * sum_b / VOCABULARY
        tl.store(cross_entropy + tokens + row, entropy_b)
        mean_a, mean_b = moment_a / mass_a, moment_b / mass_b  # of a − b, under p and under q
        tl.store(divergence + row, mean_a - log_mass_a + log_mass_b)
        tl.store(divergence + tokens + row, log_mass_a - log_mass_b - mean_b)
        a_is_worse = label_a - log_mass_a < label_b - log_mass_b
        learns_a = tl.where(a_is_worse, 1.0, 1 - better_teaches)
        learns_b = tl.where(a_is_worse, 1 - better_teaches, 1.0)
    # Every thread must have read the label's logit before any overwrites it.
    tl.debug_barrier()

    for start in range(0, VOCABULARY, BLOCK):
        # From the end, which is likeliest to be still in the cache.
        columns = (VOCABULARY - 1) // BLOCK * BLOCK - start + tl.arange(0, BLOCK)
        inside, stored = columns < VOCABULARY, columns < ROW
        wanted = tl.where(columns == label, 1 - smoothing, 0.0) + smoothing / VOCABULARY
        a = tl.load(first + columns, stored, 0.0).to(tl.float32)
        p = tl.exp(tl.where(inside, a - log_mass_a, 0.0))
        gradient = weight_a * (p - wanted)
        if PAIRED:
            b = tl.load(second + columns, stored, 0.0).to(tl.float32)
            q = tl.exp(tl.where(inside, b - log_mass_b, 0.0))
            gradient += learns_a * (forward_weight * p * (a - b - mean_a) + reverse_weight * (p - q))
            other = weight_b * (q - wanted)
            other += learns_b * (forward_weight * (q - p) - reverse_weight * q * (a - b - mean_b))
            tl.store(second + columns, tl.where(inside, other * scale, 0.0), stored)
        tl.store(first + columns, tl.where(inside, gradient * scale, 0.0), stored)
