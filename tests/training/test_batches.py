import json

import numpy as np
import pytest

from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.prepare import prepare
from docmt.training import sampling
from docmt.training.examples import Examples
from docmt.training.objectives import OBJECTIVES
from docmt.training.sampling import UpdatePlan, share_passes
from tests.parity import vocabulary_of


def test_triplets_and_switches_hold_the_right_text(checkpoints, small_dataset):
    dataset, vocabulary = small_dataset(checkpoints["m2m100"]), vocabulary_of(checkpoints["m2m100"], add_separator=True)
    origin = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["tpd+mkl"])

    def text(language, side, rows):
        return " <sep> ".join(vocabulary.decode(dataset.train.columns[language, side][row]) for row in rows)

    def spelt(sequences):
        return [vocabulary.decode(tokens).replace(" ", "") for tokens in sequences]

    example = origin.example(0, 2, seed="")
    english, german, french = text("en", "source", (0, 1)), text("de", "target", (0, 1)), text("fr", "source", (0, 1))
    for pair, (source, target) in {
        "main": (f"__en__{english}</s>", f"</s>__de__{german}</s>"),
        "auxiliary": (f"__fr__{french}</s>", f"</s>__de__{german}</s>"),
        "transitive": (f"__en__{english}</s>", f"</s>__fr__{french}</s>"),
    }.items():
        assert spelt(example[pair]) == [source.replace(" ", ""), target.replace(" ", "")]

    # Of sentences 5 to 7, the middle one has no French.
    layout, patterns = vocabulary.layout("en", "de"), set()
    for seed in range(40):
        example = origin.example(5, 8, str(seed))
        assert list(example) == ["main", "switched"]
        assert example["switched"][0][0] == example["main"][0][0]
        sentences = layout.split(example["switched"][0][1:-1])
        versions = [[dataset.train.columns[language, "source"][row] for language in ("en", "fr")] for row in (5, 6, 7)]
        patterns.add(tuple(options.index(sentence) for options, sentence in zip(versions, sentences, strict=True)))
    assert patterns == {(1, 0, 0), (0, 0, 1), (1, 0, 1)}
    assert list(origin.example(8, 10, seed="")) == ["main"]


def test_an_auxiliary_that_is_too_long_counts_as_missing(checkpoints, tmp_path):
    sides = {"en": ["it is red .", "it is calm ."], "de": ["es ist rot .", "es ist ruhig ."]}
    sides["fr"] = ["il est rouge .", "il est calme , jeune et triste , il est rouge ."]
    (tmp_path / "train.jsonl").write_text(json.dumps(sides))
    (tmp_path / "dev.jsonl").write_text(json.dumps({"en": ["the dog waits ."], "de": ["der Hund wartet ."]}))
    files = {split: SplitFiles([str(tmp_path / f"{split}.jsonl")]) for split in ("train", "dev")}
    prepare(tmp_path / "data", files, Languages("en", "de", ["fr"]), str(checkpoints["m2m100"]), seed=1)
    dataset, vocabulary = Dataset(tmp_path / "data"), vocabulary_of(checkpoints["m2m100"], add_separator=True)
    longest = len(dataset.train.columns["fr", "source"][1])
    for window_tokens, pairs in [(512, 4), (longest, 1)]:
        origin = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["tpd+mkl"], window_tokens)
        assert origin.sampler("none").windows().tolist() == [[0, 1], [1, 2]]
        assert [len(origin.example(row, row + 1, seed="")) for row in (0, 1)] == [4, pairs]


def test_windows_with_a_whole_auxiliary_are_the_first_to_get_its_terms(checkpoints, small_dataset):
    dataset, vocabulary = small_dataset(checkpoints["m2m100"]), vocabulary_of(checkpoints["m2m100"], add_separator=True)
    origin = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["tpd+mkl"])
    windows = np.array([(8, 10), (0, 2), (5, 8), (12, 13)])

    def choices(share):
        return {tuple(np.flatnonzero(origin.choose_for_aux(windows, share, [seed]))) for seed in range(20)}

    assert [*map(choices, (0.01, 0.5, 0.75, 1))] == [{(1,), (3,)}, {(1, 3)}, {(0, 1, 3), (1, 2, 3)}, {(0, 1, 2, 3)}]


@pytest.mark.parametrize(("languages", "rate"), [(1, 0.5), (2, 0.5), (2, 0.9), (2, 0)])
def test_switching_among_several_auxiliaries(languages, rate, tmp_path):
    codes = ["en", "de", "fr", "it", "es"]
    for split, word in {"train": "one", "dev": "two"}.items():
        (tmp_path / f"{split}.jsonl").write_text(json.dumps({code: [f"{code} {word}"] * 20 for code in codes}))
    files = {split: SplitFiles([str(tmp_path / f"{split}.jsonl")]) for split in ("train", "dev")}
    prepare(tmp_path / "data", files, Languages("en", "de", codes[2:]), "scratch:tiny", 1)
    dataset, vocabulary = Dataset(tmp_path / "data"), vocabulary_of(tmp_path / "data/scratch")
    origin = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["tpd+mkl"], 512, rate, languages)

    def languages_in(tokens):
        return [vocabulary.decode(sentence)[:2] for sentence in vocabulary.layout("en", "de").split(tokens[1:-1])]

    examples = [origin.example(0, 20, str(seed)) for seed in range(100)]
    switches = [[code for code in languages_in(example["switched"][0]) if code != "en"] for example in examples]
    assert np.mean([*map(len, switches)]) / 20 == pytest.approx(max(rate, 1 / 20), abs=0.03)
    assert max(len(set(switched)) for switched in switches) == (languages if rate else 1)
    drawn = [
        (languages_in(example["auxiliary"][0])[0], languages_in(example["transitive"][1])[0]) for example in examples
    ]
    assert set(drawn) == {(code, code) for code in codes[2:]}


@pytest.mark.parametrize("shard_sentences", [400, 10_000])
@pytest.mark.parametrize("context", ["none", "window", "chunk", "memory"])
def test_an_epoch_covers_every_sentence_in_updates_of_the_asked_size(context, shard_sentences, toy_data, monkeypatch):
    monkeypatch.setattr(sampling, "_SHARD_SENTENCES", shard_sentences)
    monkeypatch.setattr(sampling, "_BLOCK_SENTENCES", 10)
    dataset, vocabulary = Dataset(toy_data), vocabulary_of(toy_data / "scratch")
    examples = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["main"]).sampler(context)
    plan = UpdatePlan(examples, batch_tokens=600, seed=3)
    per_epoch, orders = plan.updates_per_epoch, []
    for first in (1, per_epoch + 1):
        updates = [plan.windows(number)[0] for number in range(first, first + per_epoch)]
        assert all(500 < examples.target_tokens(windows).sum() < 700 for windows in updates)
        windows = np.concatenate(updates).tolist()
        trained = [row for start, stop in windows for row in range(start, stop)]
        assert all(start // 4 == (stop - 1) // 4 for start, stop in windows)  # Documents have four sentences.
        assert sorted(trained) == list(range(dataset.train.bounds[-1]))
        orders.append(trained)
    assert orders[0] != orders[1]


def test_where_windows_overlap_each_sentence_ends_one(toy_data):
    dataset, vocabulary = Dataset(toy_data), vocabulary_of(toy_data / "scratch")
    sampler = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["main"]).sampler("window", overlap=True)
    starts, stops = sampler.shard_windows(3, 0, 0).T
    assert sorted(stops - 1) == list(range(dataset.train.bounds[-1]))
    assert set(stops - starts) == {1, 2, 3, 4}


def test_windows_have_one_to_four_sentences_and_are_cut_anew_every_epoch(toy_data):
    dataset, vocabulary = Dataset(toy_data), vocabulary_of(toy_data / "scratch")
    sampler = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["main"]).sampler("window")
    first, second = ({*map(tuple, sampler.shard_windows(3, epoch, 0).tolist())} for epoch in (0, 1))
    assert {stop - start for start, stop in first} == {1, 2, 3, 4}
    assert len(first & second) < len(first) / 2


@pytest.mark.parametrize("context", ["none", "window", "memory"])
def test_an_update_may_be_whole_documents(context, toy_data):
    dataset, vocabulary = Dataset(toy_data), vocabulary_of(toy_data / "scratch")
    sampler = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["main"]).sampler(context)
    plan = UpdatePlan(sampler, batch_tokens=1, seed=3, batch_documents=5)
    planned = [plan.windows(number + 1)[0] for number in range(plan.updates_per_epoch)]
    updates = [np.concatenate([np.arange(*window) for window in windows]) for windows in planned]
    assert {(len(rows), len(set(rows // 4))) for rows in updates} == {(20, 5)}
    trained = np.concatenate(updates).tolist()
    assert trained != sorted(trained) == list(range(dataset.train.bounds[-1]))


@pytest.mark.parametrize("seed", range(40))
def test_ranks_get_equal_numbers_of_passes_and_each_window_once(seed):
    draw = np.random.default_rng(seed)
    count, ranks = draw.integers(1, 30), draw.integers(1, 6)
    tokens = draw.choice([1, 5, 40, 500], count)
    pass_tokens = draw.choice([10, 100, 10_000])
    shares = [share_passes(tokens, pass_tokens, rank, ranks, in_order=seed % 2) for rank in range(ranks)]
    assert len({len(share) for share in shares}) == 1
    assert sorted(window for share in shares for part in share for window in part.tolist()) == [*range(count)]
