"""The training step: one encoder pass, one decoder pass and one fused loss for all pairs."""

import torch
from torch import Tensor, nn

from docmt.choices import MklTeacher
from docmt.kernels.logit_loss import LossWeights
from docmt.kernels.projected_loss import projected_loss
from docmt.models.memory.layer import ContextLayer
from docmt.models.transformer import NO_MEMORY, Transformer
from docmt.training.batches import Batch
from docmt.training.objectives import DIVERGENCES, PAIRS, Objective

TERMS = PAIRS + DIVERGENCES


def loss_weights(objective: Objective, smoothing: float, mkl_weight: float, teacher: MklTeacher) -> LossWeights:
    """MKL is the mean of the two directions, and a lone direction keeps its half."""
    forward, reverse = (mkl_weight / 2 * (name in objective.divergences) for name in DIVERGENCES)
    return LossWeights(smoothing, forward, reverse, better_teaches=teacher == "better")


class Step(nn.Module):
    """The loss is inside the module that DeepSpeed wraps, since ZeRO-3 gathers weights only there."""

    def __init__(self, model: Transformer, context: ContextLayer | None = None) -> None:
        super().__init__()
        self.model, self.context = model, context

    def forward(self, batch: Batch, weights: LossWeights) -> tuple[Tensor, Tensor]:
        """The summed loss, and the unweighted sum of each of TERMS."""
        mixes = NO_MEMORY
        if self.context and batch.memory:
            mixes = self.context.recall(*batch.memory).mixes(batch.sources.lengths, batch.decoder_inputs.lengths)
        states = self.model(batch.sources, batch.decoder_inputs, batch.reader_lengths, mixes)
        losses = projected_loss(
            states.index_select(0, batch.scored),
            self.model.output_weight,
            self.model.logits_bias,
            batch.targets,
            weights,
            frozen_row=self.model.architecture.frozen_row,
        )
        by_pair = losses.total.new_zeros(len(PAIRS)).index_add(0, batch.pair_of_token, losses.cross_entropy)
        return losses.total, torch.cat([by_pair, losses.divergence.sum(1)])
