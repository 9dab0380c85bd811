"""Dropout inside a kernel, with no mask in memory.

Each row and each column draws a random 32-bit code, and an element is kept if the product of its two codes,
wrapped round, is high enough. A row's products are independent and uniform, and so are a column's. That takes one
multiplication where a generator takes dozens, and the backward pass gets the same mask from the same codes.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor


def draw_codes(count: int, rate: float, device: torch.device) -> Tensor | None:
    """From torch's generator. None stands for no dropout."""
    return torch.empty(count, dtype=torch.int32, device=device).random_(-(2**31), 2**31) if rate else None


@triton.jit
def is_kept(row_codes: tl.tensor, column_codes: tl.tensor, rate: tl.tensor) -> tl.tensor:
    return row_codes[:, None] * column_codes[None, :] >= tl.cast((rate - 0.5) * 2.0**32, tl.int32)


@triton.jit
def drop(
    values: tl.tensor,
    codes: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    tokens: tl.tensor,
    rate: tl.tensor,
    WIDTH: tl.constexpr,
) -> tl.tensor:
    """A tile of a matrix [tokens, WIDTH]. `codes` has the columns' and then the rows'."""
    if codes is not None:
        kept = is_kept(
            tl.load(codes + WIDTH + rows, rows < tokens, 0), tl.load(codes + columns, columns < WIDTH, 0), rate
        )
        values = tl.where(kept, values * (1 / (1 - rate)), 0.0)
    return values
