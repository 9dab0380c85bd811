"""Beam search, constrained to a given number of sentences. One beam is greedy search.

Shapes: B requests still in the batch, K beams, F finalists, N steps, V vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Protocol

import torch
from torch import Tensor

from docmt.engines.graphs import Graphs
from docmt.engines.requests import Hypothesis, Request, best_of, finalists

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
    best_has_ended: Tensor  # [B], whether an ending has been a step's best candidate
    # The likeliest hypotheses that have ended, best first.
    ended_scores: Tensor  # [B, F]
    ended_tokens: Tensor  # [B, F, N]
    ended_lengths: Tensor  # [B, F]

    def select(self, rows: Tensor) -> "_Beams":
        return _Beams(*(getattr(self, field.name)[rows] for field in fields(self)))


def beam_search(
    decoder: Decoder, requests: Sequence[Request], special: SpecialTokens, width: int, device: torch.device
) -> list[Hypothesis]:
    """Each request's best hypothesis. It stops and chooses as CTranslate2 does: see `finalists`."""
    beams = _start(requests, width, device)
    pace, prepare = (_REPLAYED, Graphs().replayed) if decoder.replayable else (_EAGER, lambda step: step)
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
    kept = finalists(width)
    scores, ended_scores = (torch.full((len(requests), count), -torch.inf, device=device) for count in (width, kept))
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
        best_has_ended=zeros() == 1,
        ended_scores=ended_scores,
        ended_tokens=zeros(kept, max(limits)),
        ended_lengths=zeros(kept),
    )


def _step(decoder: Decoder, beams: _Beams, special: SpecialTokens) -> None:
    width = beams.scores.size(1)
    log_probabilities = decoder.step(beams.latest)
    ending = beams.scores + _take_endings(log_probabilities, beams, special)  # [B, K]
    top, top_tokens = top_k(log_probabilities, min(width, log_probabilities.size(2)))  # [B, K, K]
    scores, chosen = (beams.scores[..., None] + top).flatten(1).topk(width)

    # An ending counts if it is among the K best of all candidates.
    leaders = torch.cat([scores, ending], dim=1).topk(width).values
    counted = (ending >= leaders[:, -1:]) & beams.searching[:, None]
    _note_ended(beams, ending.masked_fill(~counted, -torch.inf))
    beams.best_has_ended |= leaders[:, 0] > scores[:, 0]

    parents = chosen // top.size(2)
    decoder.follow(parents)
    _advance(beams, parents, top_tokens.flatten(1).gather(1, chosen), scores, special)
    is_settled = beams.best_has_ended & ~beams.ended_scores[:, -1].isneginf()
    beams.searching &= (beams.length < beams.max_tokens) & ~is_settled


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
    log_probabilities[..., special.end].fill_(-torch.inf)
    is_last = beams.separators_left == 0
    if special.separator is not None:
        log_probabilities[..., special.separator] = stop.masked_fill(is_last, -torch.inf)
    return stop.masked_fill(~is_last, -torch.inf)


def _advance(beams: _Beams, parents: Tensor, tokens: Tensor, scores: Tensor, special: SpecialTokens) -> None:
    is_separator, is_space = (
        tokens == (-1 if token is None else token) for token in (special.separator, special.space)
    )
    # A request that idles in the batch keeps its order, since its best open beam may be its result.
    stay = torch.arange(parents.size(1), device=parents.device)
    rows = torch.where(beams.searching[:, None], parents, stay)
    beams.tokens.copy_(beams.tokens.gather(1, rows[..., None].expand_as(beams.tokens)))
    beams.tokens.scatter_(2, beams.length[:, None].expand_as(tokens)[..., None], tokens[..., None])
    beams.length += 1
    beams.latest.copy_(tokens)
    beams.scores.copy_(scores)
    torch.sub(beams.separators_left.gather(1, parents), is_separator.long(), out=beams.separators_left)
    torch.logical_and(beams.may_end.gather(1, parents) | ~is_space, ~is_separator, out=beams.may_end)


def _note_ended(beams: _Beams, scores: Tensor) -> None:
    """`scores` [B, K] are those of the beams' ending here."""
    best, rows = torch.cat([beams.ended_scores, scores], dim=1).topk(beams.ended_scores.size(1))
    tokens = torch.cat([beams.ended_tokens, beams.tokens], dim=1)
    lengths = torch.cat([beams.ended_lengths, beams.length[:, None].expand_as(scores)], dim=1)
    beams.ended_scores.copy_(best)
    beams.ended_tokens.copy_(tokens.gather(1, rows[..., None].expand_as(beams.ended_tokens)))
    beams.ended_lengths.copy_(lengths.gather(1, rows))


def _results(beams: _Beams) -> dict[int, Hypothesis]:
    columns = beams.request, beams.tokens[:, 0], beams.max_tokens
    columns_of_ended = beams.ended_scores, beams.ended_tokens, beams.ended_lengths
    found = {}
    for request, best_open, limit, *ended in zip(*map(Tensor.tolist, columns + columns_of_ended), strict=True):
        scored = [(score, tokens[:length]) for score, tokens, length in zip(*ended, strict=True) if score > -torch.inf]
        found[request] = best_of(scored) or Hypothesis(best_open[:limit], complete=False)
    return found
