from itertools import pairwise

import numpy as np
import pytest

from docmt.windows import chunks, offsets_of, sliding_windows


def random_corpus(seed):
    draw = np.random.default_rng(seed)
    bounds = offsets_of(draw.integers(0, 9, draw.integers(1, 6)))
    return draw.integers(1, 30, bounds[-1]), bounds, int(draw.integers(10, 70)), draw


@pytest.mark.parametrize("seed", range(50))
def test_sliding_windows_take_what_context_fits(seed):
    costs, bounds, budget, draw = random_corpus(seed)
    earlier = draw.integers(0, 4, len(costs))
    expected = []
    for first, end in pairwise(bounds):
        for current in range(first, end):
            starts = range(max(first, current - earlier[current]), current + 1)
            expected += [[start, current + 1] for start in starts if costs[start : current + 1].sum() <= budget][:1]
    assert sliding_windows(costs, bounds, earlier, budget).tolist() == expected


@pytest.mark.parametrize("seed", range(50))
def test_chunks_are_full_and_hold_each_sentence_once(seed):
    costs, bounds, budget, draw = random_corpus(seed)
    most = [None, 1, 3, draw.integers(1, 5, len(costs))][seed % 4]
    limits = np.broadcast_to(len(costs) if most is None else most, len(costs))
    windows = chunks(costs, bounds, budget, most).tolist()
    assert [row for start, stop in windows for row in range(start, stop)] == list(range(len(costs)))
    for start, stop in windows:
        assert not any(start < bound < stop for bound in bounds)
        assert stop - start == 1 or costs[start:stop].sum() <= budget
        assert stop - start <= limits[start]
        assert stop in bounds or stop - start == limits[start] or costs[start : stop + 1].sum() > budget
