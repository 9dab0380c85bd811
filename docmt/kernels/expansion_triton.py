"""The Triton kernels for `Expansion`. They lie between the products, which stay with cuBLAS.

Shapes: T tokens, F inner width, G = 2·F if gated and else F.
"""

from typing import Any

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import Tensor

from docmt.kernels.dropout_triton import draw_codes, drop

_ROWS, _COLUMNS = 4, 512
# Backward, a program sums the bias's gradient over so many tokens.
_TOKENS_PER_SUM = 128


class Expand(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None, activation: str, gated: bool, rate: float
    ) -> Tensor:
        tokens, width = len(inputs), len(weight) // (1 + gated)
        codes = draw_codes(width + tokens, rate, inputs.device)
        ctx.settings = {"tokens": tokens, "rate": float(rate), "ACTIVATION": activation, "GATED": gated}
        ctx.settings |= {"WIDTH": width, "ROWS": _ROWS, "COLUMNS": _COLUMNS}
        # A ReLU's output tells its slope, so its input need not be kept.
        in_place = activation == "relu" and not gated
        if in_place and bias is not None and not rate:
            projected = output = torch._addmm_activation(bias, inputs, weight.T)
        else:
            projected = F.linear(inputs, weight, bias)  # [T, G]
            output = projected if in_place else inputs.new_empty(tokens, width)
            _activate[triton.cdiv(tokens, _ROWS), triton.cdiv(width, _COLUMNS)](
                projected, codes, output, **ctx.settings
            )
        ctx.save_for_backward(inputs, weight, projected, codes)
        return output

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, projected, codes = ctx.saved_tensors
        grid = triton.cdiv(len(inputs), _TOKENS_PER_SUM), triton.cdiv(ctx.settings["WIDTH"], _COLUMNS)
        gradient = torch.empty_like(projected)
        sums = inputs.new_empty(grid[0], len(weight), dtype=torch.float32) if ctx.needs_input_grad[2] else None
        _activate_backward[grid](
            projected, codes, incoming[0].contiguous(), gradient, sums, **ctx.settings, TOKENS=_TOKENS_PER_SUM
        )
        of_bias = None if sums is None else sums.sum(0).to(weight.dtype)
        return gradient @ weight, gradient.T @ inputs, of_bias, None, None, None


@triton.jit
def _activation(x: tl.tensor, ACTIVATION: tl.constexpr) -> tuple:
    """Each activation is x times a share between 0 and 1. Returns its value and its slope."""
    if ACTIVATION == "relu":
        share = tl.where(x > 0, 1.0, 0.0)
        slope = share
    elif ACTIVATION == "gelu":
        share = 0.5 + 0.5 * tl.erf(x * 0.7071067811865476)  # 1/√2
        slope = share + x * tl.exp(-0.5 * x * x) * 0.3989422804014327  # 1/√(2π)
    elif ACTIVATION == "gelu_new":
        share = tl.sigmoid(1.5957691216057308 * x * (1 + 0.044715 * x * x))  # √(8/π)
        slope = share + x * share * (1 - share) * 1.5957691216057308 * (1 + 3 * 0.044715 * x * x)
    else:
        tl.static_assert(ACTIVATION == "silu" or ACTIVATION == "swish")
        share = tl.sigmoid(x)
        slope = share + x * share * (1 - share)
    return x * share, slope


@triton.jit(do_not_specialize=["tokens"])
def _activate(
    projected: tl.tensor,
    codes: tl.tensor,
    output: tl.tensor,
    tokens: tl.tensor,
    rate: tl.tensor,
    ACTIVATION: tl.constexpr,
    GATED: tl.constexpr,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    inside = (rows < tokens)[:, None] & (columns < WIDTH)[None, :]
    projected += rows[:, None] * (WIDTH + GATED * WIDTH) + columns[None, :]
    values, _ = _activation(tl.load(projected, inside, 0.0).to(tl.float32), ACTIVATION)
    if GATED:
        values *= tl.load(projected + WIDTH, inside, 0.0).to(tl.float32)
    values = drop(values, codes, rows, columns, tokens, rate, WIDTH)
    tl.store(output + rows[:, None] * WIDTH + columns[None, :], values, inside)


@triton.jit(do_not_specialize=["tokens"])
def _activate_backward(
    projected: tl.tensor,
    codes: tl.tensor,
    of_output: tl.tensor,
    of_projected: tl.tensor,
    sums: tl.tensor,
    tokens: tl.tensor,
    rate: tl.tensor,
    ACTIVATION: tl.constexpr,
    GATED: tl.constexpr,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    TOKENS: tl.constexpr,
) -> None:
    program, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    first_sum, second_sum = tl.zeros((ROWS, COLUMNS), tl.float32), tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, TOKENS, ROWS):
        rows = program * TOKENS + start + tl.arange(0, ROWS)
        inside = (rows < tokens)[:, None] & (columns < WIDTH)[None, :]
        at = rows[:, None] * (WIDTH + GATED * WIDTH) + columns[None, :]
        incoming = tl.load(of_output + rows[:, None] * WIDTH + columns[None, :], inside, 0.0).to(tl.float32)
        values, slope = _activation(tl.load(projected + at, inside, 0.0).to(tl.float32), ACTIVATION)
        incoming = drop(incoming, codes, rows, columns, tokens, rate, WIDTH)
        if GATED:
            slope *= tl.load(projected + at + WIDTH, inside, 0.0).to(tl.float32)
            tl.store(of_projected + at + WIDTH, incoming * values, inside)
            second_sum += incoming * values
        tl.store(of_projected + at, incoming * slope, inside)
        first_sum += incoming * slope
    if sums is not None:
        sums += program * (WIDTH + GATED * WIDTH) + columns
        tl.store(sums, tl.sum(first_sum, 0), columns < WIDTH)
        if GATED:
            tl.store(sums + WIDTH, tl.sum(second_sum, 0), columns < WIDTH)
