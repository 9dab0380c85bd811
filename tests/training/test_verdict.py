import shutil

import pytest
import torch
from safetensors.torch import load_file

from docmt.corpus.dataset import Dataset
from docmt.training.loop import train
from docmt.training.verdict import choose_context, judge, no_worse_than, openings
from docmt.vocabulary.card import Trial


@pytest.mark.parametrize(
    ("one", "none", "three", "expected"),
    [(30, 30.2, 30.5, 0), (30, 30.4, 30.5, 1), (30, 29, 30.7, 2), (30, 30.4, 30.9, 1)],
)
def test_context_is_given_up_or_widened_only_for_a_clear_gain(one, none, three, expected):
    scores = {("window", 1): one, ("none", 1): none, ("window", 3): three}
    trials = [Trial(model="trained", context=way[0], sentences=way[1], d_bleu=score) for way, score in scores.items()]
    assert choose_context(trials, segments=2_000) is trials[expected]
    assert choose_context(trials, segments=100) is trials[0]


@pytest.mark.parametrize(
    ("window", "none", "loss_has_risen", "expected"),
    [(32.1, 32.3, True, 1), (31.9, 32.15, True, 2), (31.9, 31.8, False, 0), (32, 32, False, 1), (32, 32, True, 0)],
)
def test_the_starting_model_is_kept_only_if_it_beats_every_trained_one(window, none, loss_has_risen, expected):
    scores = [("starting", "none", 32), ("trained", "window", window), ("trained", "none", none)]
    trials = [Trial(model=model, context=context, sentences=1, d_bleu=score) for model, context, score in scores]
    assert choose_context(no_worse_than(trials[0], trials[1:], loss_has_risen), 2_000) is trials[expected]


def test_a_part_of_dev_comes_from_the_openings_of_many_documents():
    assert sorted(openings([500] * 3, 100)) == [32, 32, 36]
    assert sorted(openings([20] * 50, 40))[-4:] == [0, 8, 16, 16]
    assert openings([3, 70, 1], 100) == [3, 70, 1]


@pytest.fixture(scope="module")
def sentence_model(toy_data, tmp_path_factory):
    run = tmp_path_factory.mktemp("sound") / "run"
    train(Dataset(toy_data), run, {"context": "none", "objective": "main", "max_updates": 80, "batch_tokens": 250})
    return run


@pytest.mark.parametrize("keep_trained", [False, True])
def test_a_run_that_spoils_its_model_keeps_the_starting_one(keep_trained, sentence_model, toy_data, tmp_path):
    start, run, dataset = shutil.copytree(sentence_model, tmp_path / "start"), tmp_path / "run", Dataset(toy_data)
    settings = {"model": str(start), "objective": "main", "max_updates": 2, "learning_rate": 0.3, "beam": 1}
    card = judge(dataset, run, standing := train(dataset, run, settings | {"keep_trained": keep_trained}))
    starting, *trained = card.trials
    assert [(trial.context, trial.sentences) for trial in trained] == [("window", 1), ("none", 1)]
    assert starting.d_bleu > 20 + max(trial.d_bleu for trial in trained)

    before, after = (load_file(folder / "model/model.safetensors") for folder in (start, run))
    is_as_before = all(torch.equal(before[name], after[name]) for name in before)
    assert [is_as_before, starting.is_kept, card.update == 0, (run / "rejected").exists()] == [not keep_trained] * 4
    shutil.rmtree(start)  # The verdict stands, and is not sought again.
    assert judge(dataset, run, standing).model_dump_json() == card.model_dump_json()
