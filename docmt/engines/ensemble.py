"""Several models as one, by the mean of their probabilities."""

import math
from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor

from docmt.engines.search import Decoder


class EnsembleDecoder:
    def __init__(self, members: Sequence[Decoder]) -> None:
        self.members = members
        self.replayable = all(member.replayable for member in members)

    def step(self, tokens: Tensor) -> Tensor:
        total = reduce(torch.logaddexp, (member.step(tokens) for member in self.members))
        return total.sub_(math.log(len(self.members)))

    def follow(self, parents: Tensor) -> None:
        for member in self.members:
            member.follow(parents)

    def keep(self, rows: Tensor) -> None:
        for member in self.members:
            member.keep(rows)
