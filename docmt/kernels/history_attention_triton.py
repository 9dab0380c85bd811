"""The Triton kernel for `history_attention_torch`, whose module gives the shapes and the contract.

One program serves one head of one beam. It reads only that beam's slots, and takes their number from the
device, so that a CUDA graph can replay it as the history grows.
"""

from functools import partial

import triton
import triton.language as tl
from torch import Tensor

from docmt.kernels.history_attention import AttendHistory, History

_POSITIONS_PER_WARP = 32
# So few programs leave most of a GPU idle, and each takes more warps to be done sooner.
_FEW_PROGRAMS = 256


def history_attention_triton(history: History) -> AttendHistory:
    return partial(_attend, history)


def _attend(history: History, layer: Tensor, projected: Tensor) -> Tensor:
    query, key, value = projected.unbind(1)
    rows, heads, width = query.shape
    output = query.new_empty(rows, heads, width)
    warps = 8 if rows * heads <= _FEW_PROGRAMS else 2
    _history_attention[(rows, heads)](
        query,
        key,
        value,
        output,
        layer[0],
        layer[1],
        history.slots,
        history.positions,
        history.bias,
        query.stride(0),
        layer.size(3),
        history.slots.size(2),
        float(history.scale),
        BEAMS=history.slots.size(1),
        WIDTH=width,
        COLUMNS=triton.next_power_of_2(width),
        BLOCK=_POSITIONS_PER_WARP * warps,
        num_warps=warps,
    )
    return output


@triton.jit(do_not_specialize=["capacity", "table_length"])
def _history_attention(
    query: tl.tensor,
    key: tl.tensor,
    value: tl.tensor,
    output: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    slots: tl.tensor,
    positions: tl.tensor,
    bias: tl.tensor,
    row_stride: tl.tensor,
    capacity: tl.tensor,
    table_length: tl.tensor,
    scale: tl.tensor,
    BEAMS: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    row, head, heads = tl.program_id(0).to(tl.int64), tl.program_id(1), tl.num_programs(1)
    source = row // BEAMS
    position = tl.load(positions + source)
    slots += row * table_length
    columns = tl.arange(0, COLUMNS)
    inside = columns < WIDTH
    in_cache = (source * heads + head) * capacity * WIDTH + columns

    in_step = row * row_stride + head * WIDTH + columns
    scaled = tl.load(query + in_step, inside, 0.0).to(tl.float32) * scale
    own_key, own_value = tl.load(key + in_step, inside, 0.0), tl.load(value + in_step, inside, 0.0)
    own_slot = in_cache + tl.load(slots + position) * WIDTH
    tl.store(keys + own_slot, own_key, inside)
    tl.store(values + own_slot, own_value, inside)

    # A running softmax, which starts from the step's own token: its top score, its mass and what it has read.
    top = tl.sum(scaled * own_key.to(tl.float32))
    if bias is not None:
        top += tl.load(bias + head * table_length).to(tl.float32)
    mass, read = 1.0, own_value.to(tl.float32)
    for start in range(0, position, BLOCK):
        earlier = start + tl.arange(0, BLOCK)
        past = earlier < position
        block = tl.load(slots + earlier, past, 0)[:, None] * WIDTH + in_cache[None, :]  # [BLOCK, COLUMNS]
        filled = past[:, None] & inside[None, :]
        scores = tl.sum(tl.load(keys + block, filled, 0.0).to(tl.float32) * scaled[None, :], 1)
        if bias is not None:
            scores += tl.load(bias + head * table_length + position - earlier, past, 0.0).to(tl.float32)
        scores = tl.where(past, scores, -float("inf"))
        new_top = tl.maximum(top, tl.max(scores))
        decay, weights = tl.exp(top - new_top), tl.exp(scores - new_top)
        mass = mass * decay + tl.sum(weights)
        read = read * decay + tl.sum(weights[:, None] * tl.load(values + block, filled, 0.0).to(tl.float32), 0)
        top = new_top
    tl.store(output + (row * heads + head) * WIDTH + columns, (read / mass).to(output.dtype.element_ty), inside)
