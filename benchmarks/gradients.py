"""What each part of the loss does to a starting model, before any update.

    python -m benchmarks.gradients DATA

It shows the separator's loss before and after it is fitted, and each term's gradient beside the main pair's.
"""

import argparse
from pathlib import Path

import torch
from torch import Tensor

from docmt.cli.tables import print_table
from docmt.corpus.dataset import Dataset
from docmt.kernels.logit_loss import LossWeights
from docmt.models.checkpoint import load_model
from docmt.training.batches import collate
from docmt.training.examples import Example, Examples
from docmt.training.objectives import OBJECTIVES, PAIRS
from docmt.training.sampling import UpdatePlan
from docmt.training.separator import fit_separator, place_separator
from docmt.training.step import Step
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.vocabulary import Vocabulary

CPU = torch.device("cpu")
# The pair beside the main one, whether its cross-entropy counts, and the loss's other weights.
TERMS = {
    "x→y": ("main", True, LossWeights(0)),
    "x→y, smoothed by 0.1": ("main", True, LossWeights(0.1)),
    "z→y": ("auxiliary", True, LossWeights(0)),
    "x→z": ("transitive", True, LossWeights(0)),
    "MKL, both views teach": ("switched", False, LossWeights(0, 0.5, 0.5)),
    "MKL, the better view teaches": ("switched", False, LossWeights(0, 0.5, 0.5, better_teaches=True)),
}


def gradient(step: Step, origin: Examples, examples: list[Example], term: str) -> tuple[float, Tensor]:
    """The term's loss per token of the main pair, and its gradient over all weights."""
    pair, is_scored, weights = TERMS[term]
    batch = collate([{name: example[name] for name in ("main", pair)} for example in examples], origin, CPU)
    batch.targets.weights.copy_((batch.pair_of_token == PAIRS.index(pair)) & is_scored)
    torch.manual_seed(1)
    loss = step.train()(batch, weights)[0] / batch.tokens_per_pair[0]
    return loss.item(), torch.cat([part.flatten() for part in torch.autograd.grad(loss, [*step.parameters()])]).double()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="prepared with an auxiliary language")
    parser.add_argument("--tokens", type=int, default=1024)
    arguments = parser.parse_args()
    dataset = Dataset(arguments.data)
    vocabulary = Vocabulary(locate_model(dataset.info.model), add_separator=True)
    origin = Examples(dataset.train, dataset.info, vocabulary, OBJECTIVES["tpd+mkl"])
    plan = UpdatePlan(origin.sampler("window"), arguments.tokens, seed=1)
    # From a later epoch's end, so that they are not the windows that the separator is fitted on.
    windows, seed = plan.windows(2 * plan.updates_per_epoch)
    examples = [example for window in windows.tolist() if "auxiliary" in (example := origin.example(*window, seed))]

    step = Step(model := load_model(vocabulary))
    rows = fit_separator(model, vocabulary.separator, origin, plan)
    untouched = Step(load_model(vocabulary))
    place_separator(model, vocabulary.separator, rows)
    measured = {term: gradient(step, origin, examples, term) for term in TERMS}
    measured["x→y, separator not fitted"] = gradient(untouched, origin, examples, "x→y")
    _, own = measured["x→y"]
    table = [
        [term, f"{loss:.2f}", f"{found.norm() / own.norm():.2f}", f"{torch.cosine_similarity(found, own, 0):.2f}"]
        for term, (loss, found) in measured.items()
    ]
    print_table(["Term", "Loss", "Size against x→y's", "Cosine"], table, [dataset.info.model])


if __name__ == "__main__":
    main()
