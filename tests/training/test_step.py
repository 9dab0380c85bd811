"""A whole step's loss and gradients against plain transformers passes, one for each pair."""

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load

from docmt.models.checkpoint import WEIGHTS_FILE, load_model, serialize_weights, write_settings
from docmt.training.batches import collate
from docmt.training.examples import Examples
from docmt.training.objectives import OBJECTIVES
from docmt.training.step import TERMS, Step, loss_weights
from tests.checkpoints import FAMILIES, load_original
from tests.parity import CPU, original_logits, vocabulary_of

SMOOTHING, MKL_WEIGHT = 0.1, 0.7
# The paper's ablation table: the weight of each term beside x→y, with x̄ as "switched".
MKL, TPD = {"kl1": MKL_WEIGHT / 2, "kl2": MKL_WEIGHT / 2}, {"auxiliary": 1, "transitive": 1}
FORMULAS = {
    "main": {},
    "tpd": TPD,
    "mkl": MKL,
    "tpd+mkl": TPD | MKL,
    "td1": {"auxiliary": 1},
    "td2": {"transitive": 1},
    "td1+mkl": {"auxiliary": 1} | MKL,
    "td2+mkl": {"transitive": 1} | MKL,
    "tpd+kl1": TPD | {"kl1": MKL_WEIGHT / 2},
    "tpd+kl2": TPD | {"kl2": MKL_WEIGHT / 2},
    "csw": {"switched": 1},
    "tpd+csw": TPD | {"switched": 1},
}
CASES = [(family, "tpd+mkl") for family in FAMILIES if family not in ("marian-pair", "m2m100")]
CASES += [("marian-pair", "main")] + [("m2m100", objective) for objective in OBJECTIVES]


def plain_terms(original, examples, forced_tokens, unknown):
    terms = dict.fromkeys(TERMS, 0)
    for example in examples:
        views = {}
        for pair, (source, target) in example.items():
            labels = torch.tensor(target[forced_tokens:])
            logits = original_logits(original, source, target[:-1])[forced_tokens - 1 :][labels != unknown]
            terms[pair] += F.cross_entropy(
                logits, labels[labels != unknown], label_smoothing=SMOOTHING, reduction="sum"
            )
            views[pair] = logits.log_softmax(1)
        if "switched" in views:
            terms["kl1"] += F.kl_div(views["switched"], views["main"], log_target=True, reduction="sum")
            terms["kl2"] += F.kl_div(views["main"], views["switched"], log_target=True, reduction="sum")
    return terms


@pytest.mark.parametrize(("family", "objective"), CASES)
def test_step_equals_four_plain_passes(family, objective, checkpoints, small_dataset, tmp_path):
    dataset, vocabulary = small_dataset(checkpoints[family]), vocabulary_of(checkpoints[family], add_separator=True)
    model = load_model(vocabulary)
    folder = tmp_path / "with-separator"
    folder.mkdir()
    write_settings(folder, vocabulary, model.architecture)
    (folder / WEIGHTS_FILE).write_bytes(serialize_weights(model.state_dict(), vocabulary, model.architecture))
    original = load_original(folder)

    def examples_for(name):
        origin = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES[name])
        windows = [(0, 3), (5, 8), (6, 7), (8, 10), (12, 13), (16, 20)]
        return [origin.example(*window, seed="") for window in windows], origin

    examples, origin = examples_for(objective)
    weights = loss_weights(OBJECTIVES[objective], SMOOTHING, MKL_WEIGHT, "both")
    loss, terms = Step(model)(collate(examples, origin, CPU), weights)
    every_pair = examples_for("tpd+mkl")[0] if vocabulary.is_multilingual else examples
    forced_tokens = 2 if family in ("m2m100", "nllb", "mbart50") else 1
    plain = plain_terms(original, every_pair, forced_tokens, vocabulary.unknown)
    formula = {"main": 1} | FORMULAS[objective]
    expected = sum(weight * plain[term] for term, weight in formula.items())
    torch.testing.assert_close(loss, expected)
    for term in formula:
        torch.testing.assert_close(terms[TERMS.index(term)], plain[term], atol=1e-3, rtol=1e-5)

    (loss + expected).backward()
    if vocabulary.family.pad_is_last:
        original.get_input_embeddings().weight.grad[-1] = 0
    gradients = {name: weight.grad for name, weight in model.named_parameters()}
    gradients = load(serialize_weights(gradients, vocabulary, model.architecture))
    theirs = {name: weight.grad for name, weight in original.named_parameters()}
    assert all("embed_positions" in name for name in theirs.keys() - gradients.keys())
    largest = max(gradient.abs().max() for gradient in gradients.values())
    for name, gradient in gradients.items():
        torch.testing.assert_close(gradient, theirs[name], atol=1e-4 * largest.item(), rtol=1e-3, msg=name)


def test_the_source_is_encoded_once_for_both_of_its_pairs(checkpoints, small_dataset):
    dataset, vocabulary = small_dataset(checkpoints["nllb"]), vocabulary_of(checkpoints["nllb"], add_separator=True)
    origin = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["tpd+mkl"])
    batch = collate([origin.example(0, 3, seed="")], origin, CPU)
    assert (len(batch.sources.lengths), len(batch.decoder_inputs.lengths)) == (3, 4)
