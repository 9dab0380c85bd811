import pytest
import torch

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.training.loop import train
from docmt.translation.likelihood import Likelihood
from docmt.translation.translator import Translator
from tests.checkpoints import load_original
from tests.commands import read_jsonl

EARLIER = (("the dog waits .", "der Hund wartet ."), ("the cat is here .", "die Katze ist hier ."))
CASES = [(EARLIER[start:], "it is red .", text) for start in (0, 1, 2) for text in ("sie ist rot .", "er ist jung")]
ONE_UPDATE = {"objective": "main", "max_updates": 1, "batch_tokens": 50, "precision": "fp32", "label_smoothing": 0}


@pytest.fixture(scope="module")
def sentence_run(toy_data, tmp_path_factory):
    run = tmp_path_factory.mktemp("likelihood") / "run"
    train(Dataset(toy_data), run, ONE_UPDATE | {"context": "none"})
    return run


def by_transformers(translator, folder, cases, most_earlier):
    model, layout, encode = load_original(folder), translator.layout, translator.vocabulary.encode
    for earlier, sentence, translation in cases:
        sources, targets = zip(*[*earlier, (sentence, translation)][-1 - most_earlier :], strict=True)
        source, target = layout.source(encode(sources, "source")), layout.target(encode(targets, "target"))
        logits = model(torch.tensor([source]), decoder_input_ids=torch.tensor([target[:-1]])).logits[0]
        each = logits.log_softmax(-1)[range(len(logits)), target[1:]]
        yield each[-1 - len(encode([translation], "target")[0]) :].sum().item()


@pytest.mark.parametrize("family", ["m2m100", "t5"])
def test_tags_and_prompts_are_read_and_not_scored(family, checkpoints):
    translator = Translator(checkpoints[family], "en", "de")
    expected = [*by_transformers(translator, checkpoints[family], CASES, 0)]
    scores = Likelihood(translator)(CASES)
    assert scores == pytest.approx(expected, abs=1e-3)
    assert scores[:2] == scores[2:4] == scores[4:]


@pytest.mark.parametrize(("context", "sentences", "read"), [("window", None, 1), ("window", 2, 2), ("chunk", None, 2)])
def test_each_context_matches_transformers(context, sentences, read, sentence_run):
    translator = Translator(sentence_run, context=context, context_sentences=sentences)
    expected = [*by_transformers(translator, sentence_run / "model", CASES, read)]
    assert Likelihood(translator)(CASES) == pytest.approx(expected, abs=1e-4)


def test_what_does_not_fit_is_left_out_or_refused(checkpoints):
    likelihood = Likelihood(Translator(checkpoints["marian"], "en", "de", context="chunk"))
    far, near = likelihood([(EARLIER * count, "it is red .", "sie ist rot .") for count in (100, 200)])
    assert far == near
    with pytest.raises(UserError, match="the limit is"):
        likelihood([((), "it is red . " * 200, "sie")])


def test_a_memory_gives_the_loss_that_training_saw(sentence_run, toy_data, tmp_path):
    design = {"model": str(sentence_run), "memory_scope": "past", "memory_gate": "open"}
    standing = train(Dataset(toy_data), tmp_path / "run", ONE_UPDATE | design)
    documents = [tuple(zip(record["en"], record["de"], strict=True)) for record in read_jsonl(toy_data / "dev.jsonl")]
    cases = [(pairs[:row], *pair) for pairs in documents for row, pair in enumerate(pairs)]
    translator = Translator(tmp_path / "run")
    tokens = sum(len(target) + 1 for target in translator.vocabulary.encode([case[2] for case in cases], "target"))
    assert -sum(Likelihood(translator)(cases)) / tokens == pytest.approx(standing.best_loss, abs=1e-4)
    without, before = (Likelihood(Translator(run, context="none"))(CASES) for run in (tmp_path / "run", sentence_run))
    assert without == before


def test_a_decoders_memory_reads_the_given_translations(sentence_run, toy_data, tmp_path):
    design = {"model": str(sentence_run), "memory_side": "decoder", "memory_gate": "open"}
    train(Dataset(toy_data), tmp_path / "run", ONE_UPDATE | design)
    cases = [((("the cat waits .", text),), "it is red .", "sie ist rot .") for text in ("die Katze", "der Hund")]
    likelihood = Likelihood(Translator(tmp_path / "run"))
    first, second = likelihood(cases)
    assert abs(first - second) > 1e-3 and likelihood(cases[1:]) == pytest.approx([second], abs=1e-4)
