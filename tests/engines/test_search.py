"""The search against a slow, simple one, on made-up models."""

import random

import pytest
import torch

from docmt.engines.requests import Request, plan_batches
from docmt.engines.search import SpecialTokens, beam_search, top_k
from tests.engines.reference import simple_search

START, END, SEPARATOR, SPACE, SIZE = 0, 1, 2, 3, 7
SPECIAL = SpecialTokens(END, SEPARATOR, SPACE)


def next_token_scores(source, history):
    draw = random.Random(str((source, history)))
    return torch.tensor([draw.gauss(0, 1.5) for _ in range(SIZE)]).log_softmax(0)


class MadeUpDecoder:
    replayable = False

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


@pytest.mark.parametrize("width", [1, 2, 4, 12])
@pytest.mark.parametrize("seed", range(5))
def test_equals_the_simple_search(seed, width):
    draw = random.Random(seed)
    requests = []
    for number in range(10):
        sentences, prefix = draw.choice([1, 1, 2, 4]), [START, *draw.choices(range(5, SIZE), k=draw.randrange(3))]
        may_be_empty = sentences == 1 and draw.random() < 0.4
        requests.append(Request([seed, number], prefix, sentences, draw.choice([1, 4, 12, 25]), may_be_empty))
    found = beam_search(MadeUpDecoder(requests, width), requests, SPECIAL, width, torch.device("cpu"))
    assert found == [simple_search(request, width, SPECIAL, next_token_scores) for request in requests]
    for request, hypothesis in zip(requests, found, strict=True):
        assert not hypothesis.complete or hypothesis.tokens.count(SEPARATOR) == request.sentences - 1


@pytest.mark.parametrize(("size", "count"), [(64, 1), (640, 1), (640, 5), (641, 5), (6400, 12)])
def test_the_top_values_are_found_in_one_block_or_in_many(size, count):
    values = torch.randn(3, 2, size, generator=torch.Generator().manual_seed(size))
    values[0, 0, :20] += 10
    torch.testing.assert_close(top_k(values, count), tuple(values.topk(count)))


@pytest.mark.parametrize("seed", range(20))
def test_batches_hold_each_request_once_and_keep_to_the_budget(seed):
    draw = random.Random(seed)
    requests = [Request([0] * draw.randint(1, 60), [START], 1, draw.randint(1, 30)) for _ in range(seed * 5)]
    batches = [*plan_batches(requests, lambda request: request.max_tokens, lambda request: len(request.source), 50)]
    assert sorted(index for batch in batches for index in batch) == [*range(len(requests))]
    assert all(len(batch) == 1 or len(batch) * max(len(requests[n].source) for n in batch) <= 50 for batch in batches)
