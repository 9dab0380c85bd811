"""A head start for the separator, which a pretrained model has never seen.

Left as an unused row, it starts at a loss of 27 nats in t5-small, and the first updates bend the whole model
towards that one token. Its row alone can learn it in a moment.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from docmt.models.transformer import Transformer
from docmt.training.batches import collate
from docmt.training.examples import Examples
from docmt.training.sampling import UpdatePlan
from docmt.windows import Integers

_SAMPLE_TOKENS, _TOKENS_AT_ONCE = 4096, 256
# A model whose loss on the separator is below this, in nats, has been trained with it.
_FAMILIAR_LOSS, _WINDOWS_TO_TELL = 2.0, 8
# The prior on the output row's change, as a share of the table's usual size.
_SPREAD = 0.5


def place_separator(model: Transformer, separator: int, rows: tuple[Tensor, Tensor]) -> None:
    """`rows` are its input and its output row. In a model that ties the two, the second stands."""
    model.embedding.weight.data[separator], model.output_weight.data[separator] = rows


@torch.no_grad()
def fit_separator(model: Transformer, separator: int, examples: Examples, plan: UpdatePlan) -> tuple[Tensor, Tensor]:
    """Its input and output rows, from a sample of the training windows. `model` is on the CPU, without dropout."""
    tables = model.embedding.weight, model.output_weight
    windows = plan.sampler.shard_windows(plan.seed, 0, 0)
    windows = windows[windows[:, 1] - windows[:, 0] > 1]
    windows = windows[: np.searchsorted(np.cumsum(plan.sampler.target_tokens(windows)), _SAMPLE_TOKENS) + 1]
    if not len(windows) or _is_familiar(model, separator, examples, windows[:_WINDOWS_TO_TELL]):
        return tables[0][separator].clone(), tables[1][separator].clone()

    # It stands where the model expects a sentence's first token, so it starts as the average of those.
    firsts = [examples.main_columns[1][stop - 1][0] for stop in windows[:, 1]]
    input_row, output_row = (table[firsts].mean(0) for table in tables)
    place_separator(model, separator, (input_row, output_row))
    states, odds, labels = _read(model, separator, examples, windows)
    spread = _SPREAD * tables[1].std()
    return input_row, output_row + spread * _logistic_regression(states * spread, odds, labels == separator)


def _is_familiar(model: Transformer, separator: int, examples: Examples, windows: Integers) -> bool:
    _, odds, labels = _read(model, separator, examples, windows)
    return bool(-F.logsigmoid(odds[labels == separator]).mean() < _FAMILIAR_LOSS)


def _read(model: Transformer, separator: int, examples: Examples, windows: Integers) -> tuple[Tensor, Tensor, Tensor]:
    """For each target token: the state that predicts it [N, d], the separator's log-odds there, and the token."""
    main_pairs = [examples.example(start, stop, "", with_aux=False) for start, stop in windows.tolist()]
    batch = collate(main_pairs, examples, torch.device("cpu"))
    states, odds = model(batch.sources, batch.decoder_inputs, batch.reader_lengths)[batch.scored], []
    for logits in map(model.logits, states.split(_TOKENS_AT_ONCE)):
        others = logits.index_fill(1, torch.tensor([separator]), -torch.inf)
        odds.append(logits[:, separator] - others.logsumexp(1))
    return states, torch.cat(odds), batch.targets.labels


def _logistic_regression(inputs: Tensor, offsets: Tensor, wanted: Tensor) -> Tensor:
    """The likeliest weights [d] under a standard normal prior."""
    inputs, offsets, wanted = inputs.double(), offsets.double(), wanted.double()
    weights = inputs.new_zeros(inputs.size(1), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        misfit = F.binary_cross_entropy_with_logits(inputs @ weights + offsets, wanted, reduction="sum")
        total = misfit + weights.square().sum() / 2
        total.backward()
        return total

    optimizer.step(loss)
    return weights.detach().float()
