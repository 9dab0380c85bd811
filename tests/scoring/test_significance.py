import random
from itertools import product

import numpy as np
import pytest
from sacrebleu import corpus_bleu

from docmt.scoring.measures import Measure
from docmt.scoring.scoreboard import compare
from docmt.scoring.significance import SEED
from tests.scoring.texts import board_of, comparison_of

TESTS = ("bootstrap", "randomisation")


def noisy_texts(documents, *error_rates):
    draw = random.Random(0)
    reference = [[[f"w{draw.randrange(50)}" for _ in range(12)] for _ in range(2)] for _ in range(documents)]
    return [
        [[" ".join(word if draw.random() >= rate else "x" for word in words) for words in lines] for lines in reference]
        for rate in error_rates
    ]


def mean_measure(values):
    """Scores the mean of values [runs, documents]."""
    statistics = np.stack([values, np.ones_like(values)], axis=-1)
    return Measure("mean", "", statistics, lambda totals: totals[..., 0] / totals[..., 1], lower_is_better=False)


@pytest.mark.parametrize("test", TESTS)
def test_identical_systems_give_p_1_and_a_clear_gain_the_least_p(test):
    reference, worse, better = noisy_texts(30, 0, 0.3, 0.05)
    comparison = comparison_of([worse, worse, better], [reference])
    first, same, gain = board_of(comparison, ["d-bleu", "chrf", "ter"], test=test).scores.values()
    assert all(score.p is None for score in first.values())
    assert all((score.p, score.interval) == (1, (0, 0)) for score in same.values())
    assert all(score.p == 1 / {"bootstrap": 1001, "randomisation": 10_001}[test] for score in gain.values())
    assert gain["ter"].interval[1] < 0 < gain["d-bleu"].interval[0] < gain["d-bleu"].difference


def test_the_bootstrap_equals_rescoring_each_draw_of_documents(monkeypatch):
    monkeypatch.setattr("docmt.scoring.significance.DRAWS", {"bootstrap": 50})
    reference, *systems = noisy_texts(12, 0, 0.2, 0.19)

    def difference(rows):
        theirs, *outputs = ([line for row in rows for line in text[row]] for text in (reference, *systems))
        return corpus_bleu(outputs[1], [theirs]).score - corpus_bleu(outputs[0], [theirs]).score

    drawn = np.array([difference(rows) for rows in np.random.default_rng(SEED).integers(12, size=(50, 12))])
    score = board_of(comparison_of(systems, [reference]), ["s-bleu"]).scores["system 2"]["s-bleu"]
    assert score.interval == pytest.approx(np.percentile(drawn, [2.5, 97.5]))
    assert score.p == (np.sum(abs(drawn) - abs(drawn).mean() >= abs(difference(range(12)))) + 1) / 51


def test_randomisation_approaches_the_exact_test():
    gaps = np.random.default_rng(0).normal(0.3, 1, 12)
    exact = np.mean([abs(gaps @ signs) >= abs(gaps.sum()) - 1e-9 for signs in product((1, -1), repeat=12)])
    board = compare([mean_measure(np.stack([gaps * 0, gaps]))], {"a": [0], "b": [1]}, "randomisation")
    assert 0.05 < exact < 0.95 and board.scores["b"]["mean"].p == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize(("documents", "least"), [(1, 1), (3, 0.25)])
def test_a_few_documents_prove_nothing(documents, least, caplog):
    reference, worse = noisy_texts(documents, 0, 0.3)
    score = board_of(comparison_of([worse, reference], [reference])).scores["system 2"]["d-bleu"]
    assert score.p == pytest.approx(least, abs=0.02)
    assert (score.interval is None) == (documents == 1)
    assert f"only {documents} document" in caplog.text


def test_a_gain_that_rests_on_one_seed_is_not_significant():
    by_run = np.array([0, 0, 0, 1, 1, 1, 5, -1, -1.0])
    systems = {"base": [0, 1, 2], "steady": [3, 4, 5], "lucky": [6, 7, 8]}
    scores = compare([mean_measure(by_run[:, None].repeat(20, axis=1))], systems).scores
    steady, lucky = scores["steady"]["mean"], scores["lucky"]["mean"]
    assert (steady.difference, steady.spread, steady.is_significant) == (1, 0, True)
    assert (lucky.difference, lucky.spread, lucky.is_significant) == (1, pytest.approx(12**0.5), False)


def chance_differences(documents, trials):
    """Between two systems that are equally good."""
    draw = np.random.default_rng(0)
    for _ in range(trials):
        yield compare([mean_measure(draw.normal(50, 5, (2, documents)))], {"a": [0], "b": [1]}).scores["b"]["mean"]


@pytest.mark.parametrize("documents", [3, 5])
def test_the_interval_of_few_documents_holds_the_true_difference(documents):
    # The percentiles alone miss it in about 23% and 16% of the trials.
    assert np.mean([score.interval[0] * score.interval[1] > 0 for score in chance_differences(documents, 300)]) < 0.09


def test_about_one_chance_difference_in_twenty_is_starred():
    assert 0.03 < np.mean([score.is_significant for score in chance_differences(60, 600)]) < 0.075


def test_the_tables_and_the_json_give_the_same_verdict():
    noise = np.random.default_rng(0).normal(50, 5, 40)
    board = compare([mean_measure(np.stack([noise, noise[::-1], noise + 1]))], {"a": [0], "b": [1], "c": [2]})
    assert [record["metrics"]["mean"].get("significant") for record in board.records()] == [None, False, True]
    assert [scores["mean"].shown("difference").count("*") for scores in board.scores.values()] == [0, 0, 1]
