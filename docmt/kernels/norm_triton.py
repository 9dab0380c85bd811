"""The Triton kernels for `Norm`. Each way is one pass over the states, and only their sum is kept between the two.

Shapes: T tokens, d width.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from docmt.kernels.dropout_triton import draw_codes, drop

# Backward, a program sums the weights' gradients over so many tokens.
_TOKENS_PER_SUM = 32
_VALUES_PER_WARP = 256
_ROWS = 1


class AddAndNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, states: Tensor, branch: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float, rate: float
    ) -> tuple[Tensor, Tensor]:
        tokens, width = states.shape
        total, normed = states.new_empty(tokens, width), states.new_empty(tokens, width)
        codes, columns = draw_codes(width + tokens, rate, states.device), triton.next_power_of_2(width)
        ctx.settings = {"tokens": tokens, "epsilon": epsilon, "rate": float(rate), "CENTRED": bias is not None}
        ctx.settings |= {
            "WIDTH": width,
            "COLUMNS": columns,
            "ROWS": _ROWS,
            "num_warps": max(columns // _VALUES_PER_WARP, 1),
        }
        inputs = states.contiguous(), branch.contiguous(), weight, bias, codes
        _add_and_norm[(triton.cdiv(tokens, _ROWS),)](*inputs, total, normed, **ctx.settings)
        ctx.save_for_backward(total, weight, codes)
        ctx.set_materialize_grads(False)
        return total, normed

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        total, weight, codes = ctx.saved_tensors
        of_total, of_normed = (None if gradient is None else gradient.contiguous() for gradient in incoming)
        of_states = torch.empty_like(total)
        of_branch = of_states if codes is None else torch.empty_like(total)
        sums = total.new_empty(triton.cdiv(len(total), _TOKENS_PER_SUM), 2, total.size(1), dtype=torch.float32)
        inputs = total, weight, codes, of_total, of_normed
        _add_and_norm_backward[(len(sums),)](
            *inputs, of_states, of_branch, sums, TOKENS=_TOKENS_PER_SUM, **ctx.settings
        )
        of_weight, of_bias = sums.sum(0).to(weight.dtype)
        return of_states, of_branch, of_weight, of_bias if ctx.settings["CENTRED"] else None, None, None


@triton.jit
def _standardise(
    values: tl.tensor, inside: tl.tensor, epsilon: tl.tensor, CENTRED: tl.constexpr, WIDTH: tl.constexpr
) -> tuple:
    """The rows with unit spread, and the factor that gives it."""
    if CENTRED:
        values = tl.where(inside, values - tl.sum(values, 1)[:, None] / WIDTH, 0.0)
    factor = tl.rsqrt(tl.sum(values * values, 1) / WIDTH + epsilon)[:, None]
    return values * factor, factor


@triton.jit(do_not_specialize=["tokens"])
def _add_and_norm(
    states: tl.tensor,
    branch: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    codes: tl.tensor,
    total: tl.tensor,
    normed: tl.tensor,
    tokens: tl.tensor,
    epsilon: tl.tensor,
    rate: tl.tensor,
    CENTRED: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
    ROWS: tl.constexpr,
) -> None:
    rows, columns = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS), tl.arange(0, COLUMNS)
    at, inside = rows[:, None] * WIDTH + columns[None, :], (rows < tokens)[:, None] & (columns < WIDTH)[None, :]
    added = drop(tl.load(branch + at, inside, 0.0).to(tl.float32), codes, rows, columns, tokens, rate, WIDTH)
    values = (tl.load(states + at, inside, 0.0).to(tl.float32) + added).to(total.dtype.element_ty)
    tl.store(total + at, values, inside)
    values, _ = _standardise(values.to(tl.float32), inside, epsilon, CENTRED, WIDTH)
    values *= tl.load(weight + columns, columns < WIDTH).to(tl.float32)[None, :]
    if CENTRED:
        values += tl.load(bias + columns, columns < WIDTH).to(tl.float32)[None, :]
    tl.store(normed + at, values, inside)


@triton.jit(do_not_specialize=["tokens"])
def _add_and_norm_backward(
    total: tl.tensor,
    weight: tl.tensor,
    codes: tl.tensor,
    of_total: tl.tensor,
    of_normed: tl.tensor,
    of_states: tl.tensor,
    of_branch: tl.tensor,
    sums: tl.tensor,
    tokens: tl.tensor,
    epsilon: tl.tensor,
    rate: tl.tensor,
    CENTRED: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
    ROWS: tl.constexpr,
    TOKENS: tl.constexpr,
) -> None:
    program, columns = tl.program_id(0).to(tl.int64), tl.arange(0, COLUMNS)
    weights = tl.load(weight + columns, columns < WIDTH, 0.0).to(tl.float32)[None, :]
    of_weight, of_bias = tl.zeros((ROWS, COLUMNS), tl.float32), tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, TOKENS, ROWS):
        rows = program * TOKENS + start + tl.arange(0, ROWS)
        at, inside = rows[:, None] * WIDTH + columns[None, :], (rows < tokens)[:, None] & (columns < WIDTH)[None, :]
        values = tl.load(total + at, inside, 0.0).to(tl.float32)
        incoming = tl.load(of_normed + at, inside, 0.0).to(tl.float32)
        direct = 0.0 if of_total is None else tl.load(of_total + at, inside, 0.0).to(tl.float32)
        values, factor = _standardise(values, inside, epsilon, CENTRED, WIDTH)
        of_weight += incoming * values
        of_bias += incoming
        incoming *= weights
        gradient = incoming - values * (tl.sum(incoming * values, 1)[:, None] / WIDTH)
        if CENTRED:
            gradient -= tl.sum(incoming, 1)[:, None] / WIDTH
        gradient = gradient * factor + direct
        tl.store(of_states + at, gradient, inside)
        if codes is not None:
            tl.store(of_branch + at, drop(gradient, codes, rows, columns, tokens, rate, WIDTH), inside)
    sums += program * 2 * WIDTH + columns
    tl.store(sums, tl.sum(of_weight, 0), columns < WIDTH)
    tl.store(sums + WIDTH, tl.sum(of_bias, 0), columns < WIDTH)
