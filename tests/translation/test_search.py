"""The search against a slow, simple one, on made-up models."""

import math
import random

import pytest
import torch

from docmt.translation.requests import Hypothesis, Request
from docmt.translation.search import SpecialTokens, beam_search

START, END, SEPARATOR, SPACE, BANNED, SIZE = 0, 1, 2, 3, 4, 9
SPECIAL = SpecialTokens(END, SEPARATOR, SPACE, torch.tensor([START, END, SEPARATOR, BANNED]))


def next_token_scores(source, history):
    draw = random.Random(str((source, history)))
    return torch.tensor([draw.gauss(0, 1.5) for _ in range(SIZE)]).log_softmax(0)


class MadeUpDecoder:
    def __init__(self, requests, width):
        self.rows = [(request.source, [request.prefix[:-1]] * width) for request in requests]

    def step(self, tokens):
        for (_, histories), latest in zip(self.rows, tokens.tolist(), strict=True):
            histories[:] = [[*history, token] for history, token in zip(histories, latest, strict=True)]
        return torch.stack([torch.stack([next_token_scores(source, h) for h in beams]) for source, beams in self.rows])

    def follow(self, parents):
        for (_, histories), chosen in zip(self.rows, parents.tolist(), strict=True):
            histories[:] = [histories[parent] for parent in chosen]

    def keep(self, rows):
        self.rows = [self.rows[row] for row in rows]


def continuations(request, tokens):
    scores = next_token_scores(request.source, request.prefix + tokens).tolist()
    allowed = {token: scores[token] for token in (SPACE, *range(BANNED + 1, SIZE))}
    last_sentence = tokens[max((at + 1 for at, token in enumerate(tokens) if token == SEPARATOR), default=0) :]
    if set(last_sentence) - {SPACE} or request.may_be_empty:
        stop = END if tokens.count(SEPARATOR) == request.sentences - 1 else SEPARATOR
        allowed[stop] = math.log(math.exp(scores[END]) + math.exp(scores[SEPARATOR]))
    return allowed.items()


def simple_search(request, width):
    beams, ended = [(0.0, [])], []
    for length in range(1, request.max_tokens + 1):
        grown = [
            (score + step, [*tokens, token])
            for score, tokens in beams
            for token, step in continuations(request, tokens)
        ]
        grown.sort(reverse=True)
        ended += [(score / length, tokens[:-1]) for score, tokens in grown[:width] if tokens[-1] == END]
        ended = sorted(ended, reverse=True)[:width]
        beams = [(score, tokens) for score, tokens in grown if tokens[-1] != END][:width]
        if len(ended) == width and beams[0][0] / length <= ended[-1][0]:
            break
    return Hypothesis(ended[0][1], True) if ended else Hypothesis(beams[0][1], False)


@pytest.mark.parametrize("width", [1, 2, 4, 12])
@pytest.mark.parametrize("seed", range(5))
def test_equals_the_simple_search(seed, width):
    draw = random.Random(seed)
    requests = []
    for number in range(10):
        sentences, prefix = draw.choice([1, 1, 2, 4]), [START, *draw.choices(range(5, SIZE), k=draw.randrange(3))]
        may_be_empty = sentences == 1 and draw.random() < 0.4
        requests.append(Request([seed, number], prefix, sentences, draw.choice([1, 4, 12, 25]), may_be_empty))
    found = beam_search(MadeUpDecoder(requests, width), requests, SPECIAL, width)
    assert found == [simple_search(request, width) for request in requests]
    for request, hypothesis in zip(requests, found, strict=True):
        assert not hypothesis.complete or hypothesis.tokens.count(SEPARATOR) == request.sentences - 1
