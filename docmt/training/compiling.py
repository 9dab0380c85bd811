"""Compiling the layers for training, which fuses their norms, activations, dropout and residuals.

Attention stays outside. What is left sees only packed tokens, so a handful of graphs serve every layer and batch.
"""

import torch

from docmt.models.transformer import Block, Transformer

# Per rank: some ten minutes of a large GPU, so that saving a tenth repays a minute of compiling.
_OPERATIONS_THAT_REPAY = 1e17
_OPERATIONS_PER_WEIGHT_AND_TOKEN = 6


def repays_compiling(weights: int, tokens_per_rank: float) -> bool:
    return _OPERATIONS_PER_WEIGHT_AND_TOKEN * weights * tokens_per_rank >= _OPERATIONS_THAT_REPAY


def compile_layers(model: Transformer) -> None:
    """Without `fullgraph`, under which one recompilation too many would end a long run instead of running eagerly."""
    for block in model.modules():
        if isinstance(block, Block):
            for name in ("project", "join"):
                setattr(block, name, torch.compile(getattr(block, name), dynamic=True))
