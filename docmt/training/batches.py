"""Packing the examples of a pass for the step."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from docmt.kernels.projected_loss import Targets
from docmt.models.memory.reach import Readers
from docmt.models.memory.states import Memory
from docmt.models.packing import Packed, pack, to_device
from docmt.training.examples import Example, Examples
from docmt.training.objectives import PAIRS
from docmt.vocabulary.layout import Tokens
from docmt.windows import Integers, ranges


@dataclass(frozen=True)
class Batch:
    """Every pair of some windows, for one encoder pass and one decoder pass. N tokens are scored."""

    sources: Packed
    decoder_inputs: Packed
    # How many decoder tokens read each source.
    reader_lengths: Integers
    scored: Tensor  # [N], indices into the decoder's tokens
    targets: Targets
    pair_of_token: Tensor  # [N], indices into PAIRS
    tokens_per_pair: Integers
    # What the sentences can reach in their documents, and each one's place in that.
    memory: tuple[Memory, Readers] | None = None


def collate(examples: list[Example], origin: Examples, device: torch.device) -> Batch:
    sources: list[Tokens] = []
    reader_lengths: list[int] = []
    targets: list[Tokens] = []
    row_pairs, row_views = [], []
    for example in examples:
        for pair, (source, target) in example.items():
            # Only within a window: equal sentences of two windows have different memories.
            if pair == "main" or source != sources[-1]:
                sources.append(source)
                reader_lengths.append(0)
            reader_lengths[-1] += len(target) - 1
            targets.append(target)
            row_pairs.append(PAIRS.index(pair))
            # The loss wants the first views of all KL pairs, then their second views, then the rest.
            row_views.append({"main": 0, "switched": 1}.get(pair, 2) if "switched" in example else 2)

    inputs = pack([target[:-1] for target in targets], device)
    labels = np.concatenate([target[1:] for target in targets])
    # A forced tag is never predicted, and <unk> never should be.
    scored = np.flatnonzero((ranges(0, inputs.lengths) >= origin.forced_tokens - 1) & (labels != origin.unknown))
    views = np.repeat(row_views, inputs.lengths)[scored]
    scored = scored[np.argsort(views, kind="stable")]
    pairs = np.repeat(row_pairs, inputs.lengths)[scored]
    weights = np.array([pair in origin.objective.cross_entropies for pair in PAIRS], dtype=np.float32)[pairs]
    return Batch(
        sources=pack(sources, device),
        decoder_inputs=inputs,
        reader_lengths=np.array(reader_lengths),
        scored=to_device(scored, device),
        targets=Targets(to_device(labels[scored], device), to_device(weights, device), int((views == 0).sum())),
        pair_of_token=to_device(pairs, device),
        tokens_per_pair=np.bincount(pairs, minlength=len(PAIRS)),
    )
