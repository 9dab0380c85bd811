import pytest
import torch
import torch.nn.functional as F

from docmt.models.checkpoint import load_model
from docmt.training.batches import collate
from docmt.training.examples import Examples
from docmt.training.objectives import OBJECTIVES
from docmt.training.sampling import UpdatePlan
from docmt.training.separator import fit_separator, place_separator
from tests.parity import CPU, vocabulary_of


def fit_and_place(dataset, vocabulary, model):
    """The losses on dev's separators and on its other tokens, afterwards."""
    train, dev = (
        Examples(split, dataset.info, vocabulary, OBJECTIVES["main"]) for split in (dataset.train, dataset.dev)
    )
    rows = fit_separator(model, vocabulary.separator, train, UpdatePlan(train.sampler("window"), 100, seed=1))
    place_separator(model, vocabulary.separator, rows)
    return losses_on(dev, vocabulary, model)


@torch.no_grad()
def losses_on(dev, vocabulary, model):
    batch = collate([dev.example(0, 4, "")], dev, CPU)
    states = model(batch.sources, batch.decoder_inputs, batch.reader_lengths)[batch.scored]
    losses = F.cross_entropy(model.logits(states), batch.targets.labels, reduction="none")
    is_separator = batch.targets.labels == vocabulary.separator
    return losses[is_separator].mean(), losses[~is_separator].mean()


def test_only_the_separators_rows_change_and_it_gets_likelier(checkpoint, small_dataset):
    dataset, vocabulary = small_dataset(checkpoint), vocabulary_of(checkpoint, add_separator=True)
    original, model = load_model(vocabulary), load_model(vocabulary)
    before, _ = losses_on(Examples(dataset.dev, dataset.info, vocabulary, OBJECTIVES["main"]), vocabulary, original)
    after, _ = fit_and_place(dataset, vocabulary, model)
    assert after < before
    for (name, old), new in zip(original.named_parameters(), model.parameters(), strict=True):
        changed = (old != new).reshape(len(old), -1).any(1).nonzero().flatten().tolist()
        assert changed == [vocabulary.separator] * (name in ("embedding.weight", "head.weight"))


def test_a_real_model_expects_it_at_once_and_is_then_left_alone(hub, small_dataset):
    dataset = small_dataset("google-t5/t5-small")
    vocabulary = vocabulary_of("google-t5/t5-small", add_separator=True)
    model = load_model(vocabulary)
    before = losses_on(Examples(dataset.dev, dataset.info, vocabulary, OBJECTIVES["main"]), vocabulary, model)
    after = fit_and_place(dataset, vocabulary, model)
    assert after[0] < 2 < 15 < before[0]
    assert after[1] == pytest.approx(before[1], abs=0.5)
    row = model.output_weight[vocabulary.separator].clone()
    fit_and_place(dataset, vocabulary, model)
    assert torch.equal(model.output_weight[vocabulary.separator], row)
