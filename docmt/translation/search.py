"""Beam search, constrained to a given number of sentences. One beam is greedy search.

Shapes: B requests still in the batch, K beams, V vocabulary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Protocol

import torch
from torch import Tensor

from docmt.translation.requests import Hypothesis, Request

# Finished requests leave the batch once they are this share of it, as leaving copies the others' cache.
_IDLE_SHARE = 0.15


class Decoder(Protocol):
    """The model as the search sees it; `CachedDecoder` describes the methods."""

    def step(self, tokens: Tensor) -> Tensor: ...
    def follow(self, parents: Tensor) -> None: ...
    def keep(self, rows: Tensor) -> None: ...


@dataclass(frozen=True)
class SpecialTokens:
    end: int
    separator: int | None
    # Spells nothing, so it does not make a sentence non-empty.
    space: int | None
    # Ids that are never written.
    banned: Tensor


@dataclass
class _Beams:
    request: Tensor  # [B], its index among all requests
    max_tokens: Tensor  # [B]
    searching: Tensor  # [B]
    ended_scores: Tensor  # [B, K], of the best hypotheses that have ended, per token, best first
    scores: Tensor  # [B, K], summed log-probabilities
    tokens: Tensor  # [B, K, 1 + length]: the prefix's last token, then the output
    separators_left: Tensor  # [B, K]
    may_end: Tensor  # [B, K], whether the current sentence may end here

    def select(self, rows: Tensor) -> "_Beams":
        return _Beams(*(getattr(self, field.name)[rows] for field in fields(self)))


def beam_search(decoder: Decoder, requests: Sequence[Request], special: SpecialTokens, width: int) -> list[Hypothesis]:
    """Each request's hypothesis with the best log-probability per token.

    A request is done when `width` hypotheses have ended and no open one scores better per token than the
    worst of them.
    """
    beams = _start(requests, width, special.banned.device)
    best: dict[int, Hypothesis] = {}
    for length in range(1, max(request.max_tokens for request in requests) + 1):
        log_probabilities = decoder.step(beams.tokens[..., -1])
        ending = beams.scores + _take_endings(log_probabilities, beams, special)  # [B, K]
        top, top_tokens = log_probabilities.topk(min(width, log_probabilities.size(2)), dim=2)  # [B, K, K]
        scores, chosen = (beams.scores[..., None] + top).flatten(1).topk(width)

        # An ending counts if it is among the K best of all candidates.
        cutoff = torch.cat([scores, ending], dim=1).topk(width).values[:, -1:]
        ending = ending.where((ending >= cutoff) & beams.searching[:, None], -torch.inf) / length
        best_ending, beam = ending.max(1)
        improved = (best_ending > beams.ended_scores[:, 0]).nonzero()[:, 0]
        _record(best, beams.request[improved], beams.tokens[improved, beam[improved]], complete=True)
        beams.ended_scores = torch.cat([beams.ended_scores, ending], dim=1).topk(width).values

        parents = chosen // top.size(2)
        decoder.follow(parents)
        _advance(beams, parents, top_tokens.flatten(1).gather(1, chosen), scores, special)
        cut_off = beams.searching & (beams.max_tokens == length)
        never_ended = cut_off & beams.ended_scores[:, 0].isinf()
        _record(best, beams.request[never_ended], beams.tokens[never_ended, 0], complete=False)
        beams.searching &= ~cut_off & (scores[:, 0] / length > beams.ended_scores[:, -1])

        rows = beams.searching.nonzero()[:, 0]
        if len(rows) == 0:
            break
        if len(rows) <= len(beams.searching) * (1 - _IDLE_SHARE):
            beams = beams.select(rows)
            decoder.keep(rows)
    return [best.get(index, Hypothesis([], complete=False)) for index in range(len(requests))]


def _start(requests: Sequence[Request], width: int, device: torch.device) -> _Beams:
    def per_beam(values: list[int] | list[bool]) -> Tensor:
        return torch.tensor(values, device=device)[:, None].repeat(1, width)

    nothing = torch.full((len(requests), width), -torch.inf, device=device)
    scores = nothing.clone()
    scores[:, 0] = 0  # The beams are alike at first, so only one may be continued.
    return _Beams(
        request=torch.arange(len(requests), device=device),
        max_tokens=torch.tensor([request.max_tokens for request in requests], device=device),
        searching=torch.ones(len(requests), dtype=torch.bool, device=device),
        ended_scores=nothing,
        scores=scores,
        tokens=per_beam([request.prefix[-1] for request in requests])[..., None],
        separators_left=per_beam([request.sentences - 1 for request in requests]),
        may_end=per_beam([request.may_be_empty for request in requests]),
    )


def _take_endings(log_probabilities: Tensor, beams: _Beams, special: SpecialTokens) -> Tensor:
    """The log-probability [B, K] that the output ends; what stays in [B, K, V] is what may continue it.

    The model decides when a sentence ends and the count decides with which token, so the separator and the
    end token pool their probability. Banning the wrong one instead makes the model ramble past the end.
    """
    stop = log_probabilities[..., special.end]
    if special.separator is not None:
        stop = stop.logaddexp(log_probabilities[..., special.separator])
    stop = stop.where(beams.may_end, -torch.inf)
    log_probabilities.index_fill_(2, special.banned, -torch.inf)
    log_probabilities[..., special.end] = -torch.inf
    if special.separator is not None:
        log_probabilities[..., special.separator] = stop.where(beams.separators_left > 0, -torch.inf)
    return stop.where(beams.separators_left == 0, -torch.inf)


def _advance(beams: _Beams, parents: Tensor, tokens: Tensor, scores: Tensor, special: SpecialTokens) -> None:
    is_separator, is_space = (
        tokens == (-1 if token is None else token) for token in (special.separator, special.space)
    )
    history = beams.tokens.gather(1, parents[..., None].expand_as(beams.tokens))
    beams.tokens = torch.cat([history, tokens[..., None]], dim=2)
    beams.scores = scores
    beams.separators_left = beams.separators_left.gather(1, parents) - is_separator.long()
    beams.may_end = (beams.may_end.gather(1, parents) | ~is_space) & ~is_separator


def _record(best: dict[int, Hypothesis], requests: Tensor, tokens: Tensor, complete: bool) -> None:
    for request, row in zip(requests.tolist(), tokens.tolist(), strict=True):
        best[request] = Hypothesis(row[1:], complete)
