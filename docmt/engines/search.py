"""Beam search, constrained to a given number of sentences. One beam is greedy search.

Shapes: B requests still in the batch, K beams, N steps, V vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Protocol

import torch
from torch import Tensor

from docmt.engines.graphs import Replayed
from docmt.engines.requests import Hypothesis, Request, rank

# The search is fastest on a vocabulary that is a multiple of this.
VOCABULARY_BLOCK = 64


@dataclass(frozen=True)
class _Pace:
    """When finished requests leave the batch. That copies the others' cache, and ends a graph's life."""

    steps_between_looks: int
    idle_share: float
    idle_beams: int


_EAGER, _REPLAYED = _Pace(1, 0.15, 0), _Pace(4, 0.5, 128)


class Decoder(Protocol):
    """The model as the search sees it; `CachedDecoder` describes the methods."""

    # Whether a step has fixed shapes, changes its state in place and never waits for the device.
    replayable: bool

    def step(self, tokens: Tensor) -> Tensor: ...
    def follow(self, parents: Tensor) -> None: ...
    def keep(self, rows: Tensor) -> None: ...


@dataclass(frozen=True)
class SpecialTokens:
    end: int
    separator: int | None
    # Spells nothing, so it does not make a sentence non-empty.
    space: int | None
    # Ids that are never written as text, the end token among them.
    banned: Tensor


@dataclass
class _Beams:
    """A step changes these in place."""

    request: Tensor  # [B], its index among all requests
    max_tokens: Tensor  # [B]
    length: Tensor  # [B], the steps taken
    searching: Tensor  # [B]
    scores: Tensor  # [B, K], summed log-probabilities
    latest: Tensor  # [B, K], the token that the model reads next
    tokens: Tensor  # [B, K, N]
    separators_left: Tensor  # [B, K]
    may_end: Tensor  # [B, K], whether the current sentence may end here
    ended_ranks: Tensor  # [B, K], of the best hypotheses that have ended, best first
    # The best hypothesis that has ended or, until one has, the best open one.
    best_tokens: Tensor  # [B, N]
    best_length: Tensor  # [B]

    def select(self, rows: Tensor) -> "_Beams":
        return _Beams(*(getattr(self, field.name)[rows] for field in fields(self)))


def beam_search(decoder: Decoder, requests: Sequence[Request], special: SpecialTokens, width: int) -> list[Hypothesis]:
    """Each request's best hypothesis.

    A request is done when `width` hypotheses have ended and no open one ranks above the worst of them.
    """
    beams = _start(requests, width, special.banned.device)
    pace, prepare = (_REPLAYED, Replayed) if decoder.replayable else (_EAGER, lambda step: step)
    step = prepare(partial(_step, decoder, beams, special))
    found: dict[int, Hypothesis] = {}
    for length in range(1, beams.tokens.size(2) + 1):
        step()
        if length % pace.steps_between_looks:
            continue
        rows = beams.searching.nonzero()[:, 0]
        if len(rows) == 0:
            break
        idle = len(beams.searching) - len(rows)
        if idle >= max(pace.idle_share * len(beams.searching), pace.idle_beams / width):
            found |= _results(beams.select(~beams.searching))
            beams = beams.select(rows)
            decoder.keep(rows)
            step = prepare(partial(_step, decoder, beams, special))
    found |= _results(beams)
    return [found[index] for index in range(len(requests))]


def _start(requests: Sequence[Request], width: int, device: torch.device) -> _Beams:
    def per_beam(values: list[int] | list[bool]) -> Tensor:
        return torch.tensor(values, device=device)[:, None].repeat(1, width)

    def zeros(*shape: int) -> Tensor:
        return torch.zeros(len(requests), *shape, dtype=torch.int64, device=device)

    limits = [request.max_tokens for request in requests]
    nothing = torch.full((len(requests), width), -torch.inf, device=device)
    scores = nothing.clone()
    scores[:, 0] = 0  # The beams are alike at first, so only one may be continued.
    return _Beams(
        request=torch.arange(len(requests), device=device),
        max_tokens=torch.tensor(limits, device=device),
        length=zeros(),
        searching=zeros() == 0,
        scores=scores,
        latest=per_beam([request.prefix[-1] for request in requests]),
        tokens=zeros(width, max(limits)),
        separators_left=per_beam([request.sentences - 1 for request in requests]),
        may_end=per_beam([request.may_be_empty for request in requests]),
        ended_ranks=nothing,
        best_tokens=zeros(max(limits)),
        best_length=zeros(),
    )


def _step(decoder: Decoder, beams: _Beams, special: SpecialTokens) -> None:
    width = beams.scores.size(1)
    log_probabilities = decoder.step(beams.latest)
    ending = beams.scores + _take_endings(log_probabilities, beams, special)  # [B, K]
    top, top_tokens = top_k(log_probabilities, min(width, log_probabilities.size(2)))  # [B, K, K]
    scores, chosen = (beams.scores[..., None] + top).flatten(1).topk(width)

    # An ending counts if it is among the K best of all candidates.
    cutoff = torch.cat([scores, ending], dim=1).topk(width).values[:, -1:]
    counted = (ending >= cutoff) & beams.searching[:, None]
    ranks = rank(ending.masked_fill(~counted, -torch.inf), beams.length[:, None] + 1)
    best_rank, beam = ranks.max(1)
    ended = beams.tokens.gather(1, beam[:, None, None].expand_as(beams.tokens[:, :1]))[:, 0]
    _note_best(beams, best_rank > beams.ended_ranks[:, 0], ended)
    beams.ended_ranks.copy_(torch.cat([beams.ended_ranks, ranks], dim=1).topk(width).values)

    parents = chosen // top.size(2)
    decoder.follow(parents)
    _advance(beams, parents, top_tokens.flatten(1).gather(1, chosen), scores, special)
    _note_best(beams, beams.searching & beams.ended_ranks[:, 0].isneginf(), beams.tokens[:, 0])
    beams.searching &= (beams.length < beams.max_tokens) & (rank(scores[:, 0], beams.length) > beams.ended_ranks[:, -1])


def top_k(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of the last dimension in one cheap pass: the top values lie in the blocks with the top maxima."""
    if values.size(-1) % VOCABULARY_BLOCK or values.size(-1) <= count * VOCABULARY_BLOCK:
        return values.topk(count)
    blocks = values.unflatten(-1, (-1, VOCABULARY_BLOCK))
    chosen = blocks.amax(-1).topk(count, sorted=False).indices
    top, places = blocks.gather(-2, chosen[..., None].expand(*chosen.shape, VOCABULARY_BLOCK)).flatten(-2).topk(count)
    return top, chosen.gather(-1, places // VOCABULARY_BLOCK) * VOCABULARY_BLOCK + places % VOCABULARY_BLOCK


def _take_endings(log_probabilities: Tensor, beams: _Beams, special: SpecialTokens) -> Tensor:
    """The log-probability [B, K] that the output ends; what stays in [B, K, V] is what may continue it.

    The model decides when a sentence ends and the count decides with which token, so the separator and the
    end token pool their probability. Banning the wrong one instead makes the model ramble past the end.
    """
    stop = log_probabilities[..., special.end]
    if special.separator is not None:
        stop = stop.logaddexp(log_probabilities[..., special.separator])
    stop = stop.masked_fill(~beams.may_end, -torch.inf)
    log_probabilities.index_fill_(2, special.banned, -torch.inf)
    is_last = beams.separators_left == 0
    if special.separator is not None:
        log_probabilities[..., special.separator] = stop.masked_fill(is_last, -torch.inf)
    return stop.masked_fill(~is_last, -torch.inf)


def _advance(beams: _Beams, parents: Tensor, tokens: Tensor, scores: Tensor, special: SpecialTokens) -> None:
    is_separator, is_space = (
        tokens == (-1 if token is None else token) for token in (special.separator, special.space)
    )
    beams.tokens.copy_(beams.tokens.gather(1, parents[..., None].expand_as(beams.tokens)))
    beams.tokens.scatter_(2, beams.length[:, None].expand_as(tokens)[..., None], tokens[..., None])
    beams.length += 1
    beams.latest.copy_(tokens)
    beams.scores.copy_(scores)
    torch.sub(beams.separators_left.gather(1, parents), is_separator.long(), out=beams.separators_left)
    torch.logical_and(beams.may_end.gather(1, parents) | ~is_space, ~is_separator, out=beams.may_end)


def _note_best(beams: _Beams, better: Tensor, tokens: Tensor) -> None:
    torch.where(better[:, None], tokens, beams.best_tokens, out=beams.best_tokens)
    torch.where(better, beams.length, beams.best_length, out=beams.best_length)


def _results(beams: _Beams) -> dict[int, Hypothesis]:
    columns = beams.request, beams.best_tokens, beams.best_length, beams.ended_ranks[:, 0].isfinite()
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return {request: Hypothesis(tokens[:length], complete) for request, tokens, length, complete in rows}
