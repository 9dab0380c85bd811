"""Flash attention over packed sequences, with dropout and T5's bias. Its twin is in `models/attention.py`.

torch's own takes no bias, runs a generator for each weight that it may drop, and uses none of an H100's own
instructions. Here one program serves a block of one head's queries or keys in one sequence.
Scores are in bits, since a GPU's exponential has base 2.

Shapes: B sequences, T packed queries, H heads, D head width.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from docmt.kernels.dropout_triton import draw_codes, is_kept

# No block is longer. A bias is padded to a multiple of it.
LONGEST_BLOCK = 128
# They change with every batch, and must cause no compilation.
_SIZES = ["count", "blocks", "tokens"]
_BITS_PER_NAT = tl.constexpr(1.4426950408889634)


class Sequences(NamedTuple):
    # [2, B + 1]: where each sequence's queries start, and where its keys do.
    offsets: Tensor
    most_queries: int
    most_keys: int
    causal: bool
    scale: float
    dropout: float


class _Tiling(NamedTuple):
    QUERIES: int
    KEYS: int
    num_warps: int
    num_stages: int


# _OF_KEYS.QUERIES must not exceed _OF_QUERIES.QUERIES: it reads the figures that the latter writes in whole blocks.
_FORWARD, _OF_QUERIES, _OF_KEYS = _Tiling(64, 64, 4, 3), _Tiling(64, 64, 4, 3), _Tiling(64, 64, 4, 3)
# A search step has a few beams to a source.
_FEW_QUERIES = _Tiling(16, 128, 4, 2)


class Attention(torch.autograd.Function):
    """It takes the projections [·, n, H, D] whole, so that their gradients need not be put together again."""

    @staticmethod
    def forward(ctx: Any, sequences: Sequences, bias: Tensor | None, *projections: Tensor) -> Tensor:
        query, key, value = _parts(projections)
        tokens, heads, _ = query.shape
        output, log_masses = query.new_empty(query.shape), query.new_empty(heads, tokens, dtype=torch.float32)
        # Keys share their codes across heads and sequences, by position.
        codes = draw_codes(_padded(sequences.most_keys) + heads * tokens, sequences.dropout, query.device)
        tiling = _FEW_QUERIES if sequences.most_queries <= _FEW_QUERIES.QUERIES else _FORWARD
        _launch(_attention, tiling, sequences, query, key, value, bias, codes, output, log_masses)
        ctx.sequences = sequences
        ctx.save_for_backward(bias, codes, output, log_masses, *projections)
        return output

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        bias, codes, output, log_masses, *projections = ctx.saved_tensors
        gradients = [*map(torch.empty_like, projections)]
        of_query, of_key, of_value = _parts(gradients)
        of_bias = torch.zeros_like(bias, dtype=torch.float32) if ctx.needs_input_grad[1] else None
        # The first kernel leaves the second three figures for each query, padded so that they load in one piece.
        shape = ctx.sequences.offsets.size(1) - 1, output.size(1), 3, _padded(ctx.sequences.most_queries)
        shared = *_parts(projections), bias, codes, incoming[0].contiguous(), log_masses.new_empty(shape)
        _launch(_attention_backward_queries, _OF_QUERIES, ctx.sequences, *shared, output, log_masses, of_query, of_bias)
        _launch(_attention_backward_keys, _OF_KEYS, ctx.sequences, *shared, of_key, of_value)
        return None, None if of_bias is None else of_bias.to(bias.dtype), *gradients


def _parts(projections: Sequence[Tensor]) -> list[Tensor]:
    return [part for projection in projections for part in projection.unbind(1)]


def _padded(length: int) -> int:
    return length + -length % LONGEST_BLOCK


def _launch(kernel: Any, tiling: _Tiling, sequences: Sequences, query: Tensor, key: Tensor, *others: Any) -> None:
    tokens, heads, width = query.shape
    count = sequences.offsets.size(1) - 1
    if kernel is _attention_backward_keys:
        blocks = triton.cdiv(sequences.most_keys, tiling.KEYS)
    else:
        blocks = triton.cdiv(sequences.most_queries, tiling.QUERIES)
    kernel[(count * heads * blocks,)](
        *(query, key, *others, sequences.offsets, count, blocks, tokens),
        *(_padded(sequences.most_queries), _padded(sequences.most_keys)),
        *(float(sequences.scale), float(sequences.dropout), sequences.causal, heads, width),
        *(max(triton.next_power_of_2(width), 16), query.stride(0), key.stride(0), *tiling[:2]),
        num_warps=tiling.num_warps,
        num_stages=tiling.num_stages if width <= 64 else 2,  # So that wide heads fit a small GPU's shared memory.
    )


@triton.jit
def _locate(offsets: tl.tensor, count: tl.tensor, blocks: tl.tensor, HEADS: tl.constexpr) -> tuple:
    """A program's block and head; its sequence's first query and their number; the same for its keys."""
    program = tl.program_id(0)
    offsets += program // blocks // HEADS
    first_query, first_key = tl.load(offsets), tl.load(offsets + count + 1)
    queries, keys = tl.load(offsets + 1) - first_query, tl.load(offsets + count + 2) - first_key
    return program % blocks, program // blocks % HEADS, first_query, queries.to(tl.int32), first_key, keys.to(tl.int32)


@triton.jit
def _tile(
    first: tl.tensor,
    rows: tl.tensor,
    count: tl.tensor,
    STRIDE: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> tuple:
    """The addresses of one head in some rows, and which of them exist."""
    columns = tl.arange(0, COLUMNS)
    return first + rows[:, None] * STRIDE + columns[None, :], (rows < count)[:, None] & (columns < WIDTH)[None, :]


@triton.jit
def _load(
    first: tl.tensor,
    rows: tl.tensor,
    count: tl.tensor,
    STRIDE: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> tl.tensor:
    at, inside = _tile(first, rows, count, STRIDE, WIDTH, COLUMNS)
    return tl.load(at, inside, 0.0)


@triton.jit
def _scores(
    products: tl.tensor,
    bias: tl.tensor,
    head: tl.tensor,
    query_at: tl.tensor,
    key_at: tl.tensor,
    keys: tl.tensor,
    padded: tl.tensor,
    scale: tl.tensor,
    CAUSAL: tl.constexpr,
) -> tl.tensor:
    """Still to be multiplied by `scale`."""
    if bias is not None:
        products += tl.load(bias + (head * padded + query_at) * padded + key_at).to(tl.float32) * (1 / scale)
    if CAUSAL:
        products = tl.where(key_at <= query_at, products, -float("inf"))
    elif keys is not None:
        products += tl.where(key_at < keys, 0.0, -float("inf"))
    return products


@triton.jit(do_not_specialize=_SIZES)
def _attention(
    query: tl.tensor,
    key: tl.tensor,
    value: tl.tensor,
    bias: tl.tensor,
    codes: tl.tensor,
    output: tl.tensor,
    log_masses: tl.tensor,
    offsets: tl.tensor,
    count: tl.tensor,
    blocks: tl.tensor,
    tokens: tl.tensor,
    padded_queries: tl.tensor,
    padded: tl.tensor,
    scale: tl.tensor,
    rate: tl.tensor,
    CAUSAL: tl.constexpr,
    HEADS: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
    QUERY_STRIDE: tl.constexpr,
    KEY_STRIDE: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
) -> None:
    block, head, first_query, queries, first_key, keys = _locate(offsets, count, blocks, HEADS)
    if block * QUERIES >= queries:
        return
    rows, in_bits = block * QUERIES + tl.arange(0, QUERIES), scale * _BITS_PER_NAT
    of_rows, in_keys = head * tokens + first_query + rows, first_key * KEY_STRIDE + head * WIDTH
    q = _load(query + first_query * QUERY_STRIDE + head * WIDTH, rows, queries, QUERY_STRIDE, WIDTH, COLUMNS)
    if codes is not None:
        row_codes = tl.load(codes + padded + of_rows, rows < queries, 0)

    # A running softmax: each query's top score, its mass and what it has read.
    top, mass = tl.full((QUERIES,), -float("inf"), tl.float32), tl.zeros((QUERIES,), tl.float32)
    read = tl.zeros((QUERIES, COLUMNS), tl.float32)
    for start in range(0, tl.minimum(keys, (block + 1) * QUERIES) if CAUSAL else keys, KEYS):
        columns = start + tl.arange(0, KEYS)
        k = _load(key + in_keys, columns, keys, KEY_STRIDE, WIDTH, COLUMNS)
        v = _load(value + in_keys, columns, keys, KEY_STRIDE, WIDTH, COLUMNS)
        scores = _scores(tl.dot(q, k.T), bias, head, rows[:, None], columns[None, :], keys, padded, scale, CAUSAL)
        new_top = tl.maximum(top, tl.max(scores, 1) * in_bits)
        decay, weights = tl.exp2(top - new_top), tl.exp2(scores * in_bits - new_top[:, None])
        top, mass = new_top, mass * decay + tl.sum(weights, 1)
        if codes is not None:
            weights = tl.where(is_kept(row_codes, tl.load(codes + columns), rate), weights, 0.0)
        read = tl.dot(weights.to(v.dtype), v, read * decay[:, None])

    at, inside = _tile(output + (first_query * HEADS + head) * WIDTH, rows, queries, HEADS * WIDTH, WIDTH, COLUMNS)
    tl.store(at, read * (1 / (mass * (1 - rate)))[:, None], inside)
    tl.store(log_masses + of_rows, top + tl.log2(mass), rows < queries)


@triton.jit(do_not_specialize=_SIZES)
def _attention_backward_queries(
    query: tl.tensor,
    key: tl.tensor,
    value: tl.tensor,
    bias: tl.tensor,
    codes: tl.tensor,
    of_output: tl.tensor,
    figures: tl.tensor,
    output: tl.tensor,
    log_masses: tl.tensor,
    of_query: tl.tensor,
    of_bias: tl.tensor,
    offsets: tl.tensor,
    count: tl.tensor,
    blocks: tl.tensor,
    tokens: tl.tensor,
    padded_queries: tl.tensor,
    padded: tl.tensor,
    scale: tl.tensor,
    rate: tl.tensor,
    CAUSAL: tl.constexpr,
    HEADS: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
    QUERY_STRIDE: tl.constexpr,
    KEY_STRIDE: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
) -> None:
    block, head, first_query, queries, first_key, keys = _locate(offsets, count, blocks, HEADS)
    if block * QUERIES >= queries:
        return
    rows, in_bits = block * QUERIES + tl.arange(0, QUERIES), scale * _BITS_PER_NAT
    of_rows, in_keys = head * tokens + first_query + rows, first_key * KEY_STRIDE + head * WIDTH
    in_queries, in_output = first_query * QUERY_STRIDE + head * WIDTH, (first_query * HEADS + head) * WIDTH
    q = _load(query + in_queries, rows, queries, QUERY_STRIDE, WIDTH, COLUMNS)
    incoming = _load(of_output + in_output, rows, queries, HEADS * WIDTH, WIDTH, COLUMNS)
    read = _load(output + in_output, rows, queries, HEADS * WIDTH, WIDTH, COLUMNS)
    # Dropout's factor is left out here, and so applied once at the end.
    mean = tl.sum(read.to(tl.float32) * incoming.to(tl.float32), 1) * (1 - rate)
    log_mass = tl.load(log_masses + of_rows, rows < queries, float("inf"))  # A query past the end has no weights.
    figures += (tl.program_id(0) // blocks).to(tl.int64) * 3 * padded_queries + rows
    tl.store(figures, log_mass)
    tl.store(figures + padded_queries, mean)
    if codes is not None:
        row_codes = tl.load(codes + padded + of_rows, rows < queries, 0)
        tl.store(figures + 2 * padded_queries, row_codes.to(tl.float32, bitcast=True))

    gradient = tl.zeros((QUERIES, COLUMNS), tl.float32)
    for start in range(0, tl.minimum(keys, (block + 1) * QUERIES) if CAUSAL else keys, KEYS):
        columns = start + tl.arange(0, KEYS)
        k = _load(key + in_keys, columns, keys, KEY_STRIDE, WIDTH, COLUMNS)
        v = _load(value + in_keys, columns, keys, KEY_STRIDE, WIDTH, COLUMNS)
        products, of_weights = tl.dot(q, k.T), tl.dot(incoming, v.T)
        scores = _scores(products, bias, head, rows[:, None], columns[None, :], keys, padded, scale, CAUSAL)
        if codes is not None:
            of_weights = tl.where(is_kept(row_codes, tl.load(codes + columns), rate), of_weights, 0.0)
        of_scores = tl.exp2(scores * in_bits - log_mass[:, None]) * (of_weights - mean[:, None])
        gradient = tl.dot(of_scores.to(k.dtype), k, gradient)
        if of_bias is not None:
            in_bias = of_bias + (head * padded + rows[:, None]) * padded + columns[None, :]
            tl.atomic_add(in_bias, of_scores * (1 / (1 - rate)), (rows < queries)[:, None], sem="relaxed")

    at, inside = _tile(of_query + in_queries, rows, queries, QUERY_STRIDE, WIDTH, COLUMNS)
    tl.store(at, gradient * (scale / (1 - rate)), inside)


@triton.jit(do_not_specialize=_SIZES)
def _attention_backward_keys(
    query: tl.tensor,
    key: tl.tensor,
    value: tl.tensor,
    bias: tl.tensor,
    codes: tl.tensor,
    of_output: tl.tensor,
    figures: tl.tensor,
    of_key: tl.tensor,
    of_value: tl.tensor,
    offsets: tl.tensor,
    count: tl.tensor,
    blocks: tl.tensor,
    tokens: tl.tensor,
    padded_queries: tl.tensor,
    padded: tl.tensor,
    scale: tl.tensor,
    rate: tl.tensor,
    CAUSAL: tl.constexpr,
    HEADS: tl.constexpr,
    WIDTH: tl.constexpr,
    COLUMNS: tl.constexpr,
    QUERY_STRIDE: tl.constexpr,
    KEY_STRIDE: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
) -> None:
    """Its tiles are transposed: keys in the rows, and queries in the columns."""
    block, head, first_query, queries, first_key, keys = _locate(offsets, count, blocks, HEADS)
    if block * KEYS >= keys:
        return
    rows, in_bits = block * KEYS + tl.arange(0, KEYS), scale * _BITS_PER_NAT
    in_queries, in_output = first_query * QUERY_STRIDE + head * WIDTH, (first_query * HEADS + head) * WIDTH
    in_keys = first_key * KEY_STRIDE + head * WIDTH
    k = _load(key + in_keys, rows, keys, KEY_STRIDE, WIDTH, COLUMNS)
    v = _load(value + in_keys, rows, keys, KEY_STRIDE, WIDTH, COLUMNS)
    if codes is not None:
        row_codes = tl.load(codes + rows)
    figures += (tl.program_id(0) // blocks).to(tl.int64) * 3 * padded_queries

    key_gradient, value_gradient = tl.zeros((KEYS, COLUMNS), tl.float32), tl.zeros((KEYS, COLUMNS), tl.float32)
    for start in range(block * KEYS // QUERIES * QUERIES if CAUSAL else 0, queries, QUERIES):
        columns = start + tl.arange(0, QUERIES)
        q = _load(query + in_queries, columns, queries, QUERY_STRIDE, WIDTH, COLUMNS)
        incoming = _load(of_output + in_output, columns, queries, HEADS * WIDTH, WIDTH, COLUMNS)
        log_mass, mean = tl.load(figures + columns), tl.load(figures + padded_queries + columns)
        products, of_weights = tl.dot(k, q.T), tl.dot(v, incoming.T)
        # A key past the end spoils only its own row, which is not stored.
        scores = _scores(products, bias, head, columns[None, :], rows[:, None], None, padded, scale, CAUSAL)
        weights = tl.exp2(scores * in_bits - log_mass[None, :])
        kept_weights = weights
        if codes is not None:
            kept = is_kept(row_codes, tl.load(figures + 2 * padded_queries + columns).to(tl.int32, bitcast=True), rate)
            kept_weights = tl.where(kept, weights, 0.0)
        value_gradient = tl.dot(kept_weights.to(q.dtype), incoming, value_gradient)
        key_gradient = tl.dot((kept_weights * of_weights - weights * mean[None, :]).to(q.dtype), q, key_gradient)

    at, inside = _tile(of_key + in_keys, rows, keys, KEY_STRIDE, WIDTH, COLUMNS)
    tl.store(at, key_gradient * (scale / (1 - rate)), inside)
    at, inside = _tile(of_value + in_keys, rows, keys, KEY_STRIDE, WIDTH, COLUMNS)
    tl.store(at, value_gradient * (1 / (1 - rate)), inside)
