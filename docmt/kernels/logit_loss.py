"""Losses of a slice of logits, which it overwrites with their gradient. This is the plain torch twin.

With p = softmax(a), q = softmax(b), label y, smoothing ε and d = log p − log q:

    CE(a)   = −(1−ε)·log p[y] − ε·mean(log p)     ∂/∂a = p − (1−ε)·[y] − ε/V
    KL(p‖q) = Σ p·d                               ∂/∂a = p·(d − KL(p‖q))     ∂/∂b = q − p
    KL(q‖p) = −Σ q·d                              ∂/∂a = p − q               ∂/∂b = −q·(d + KL(q‖p))

With `better_teaches`, the view that gives y the higher probability is a constant in both divergences.
"""

from typing import NamedTuple

import torch
from torch import Tensor

# Rows are taken a few at a time, so that their fp32 temporaries stay small: on a CPU, within its cache.
_LOGITS_PER_BLOCK = {"cpu": 2**19, "cuda": 2**25}


class LossWeights(NamedTuple):
    smoothing: float
    forward_kl: float = 0.0
    reverse_kl: float = 0.0
    better_teaches: bool = False


def logit_loss_torch(
    logits: Tensor, labels: Tensor, token_weights: Tensor, weights: LossWeights, scale: float
) -> tuple[Tensor, Tensor]:
    """Cross-entropies [views, n], and both divergences: [2, n] for two views, [2, 0] for one.

    `logits` [views, n, V] becomes `scale` times the gradient of the loss that `token_weights` [views, n]
    and `weights` define. Both views have the `labels` [n].
    """
    size = max(_LOGITS_PER_BLOCK[logits.device.type] // logits[:, 0].numel(), 1)
    blocks = zip(logits.split(size, 1), labels.split(size), token_weights.split(size, 1), strict=True)
    entropies, divergences = zip(*(_block_loss(*block, weights, scale) for block in blocks), strict=True)
    return torch.cat(entropies, dim=1), torch.cat(divergences, dim=1)


def _block_loss(
    logits: Tensor, labels: Tensor, token_weights: Tensor, weights: LossWeights, scale: float
) -> tuple[Tensor, Tensor]:
    views, _, vocabulary = logits.shape
    smoothing = weights.smoothing
    log_probabilities = logits.log_softmax(2, dtype=torch.float32)
    probabilities = log_probabilities.exp()
    labels = labels[:, None].expand(views, -1, 1)
    at_label = log_probabilities.gather(2, labels)[..., 0]
    cross_entropy = -(1 - smoothing) * at_label - smoothing * log_probabilities.mean(2)

    factors = token_weights[..., None] * scale  # [views, n, 1]
    gradient = (probabilities - smoothing / vocabulary).mul_(factors)
    gradient.scatter_add_(2, labels, -(1 - smoothing) * factors)
    divergence = cross_entropy.new_empty(2, 0)
    if views == 2:
        p, q = probabilities
        difference = log_probabilities[0] - log_probabilities[1]
        forward, reverse = torch.linalg.vecdot(p, difference), -torch.linalg.vecdot(q, difference)
        is_worse = torch.stack([at_label[0] < at_label[1], at_label[0] >= at_label[1]])
        learns = scale * (is_worse | (not weights.better_teaches))[..., None]  # [2, n, 1]
        gap = p - q
        gradient[0].addcmul_(p.mul_(learns[0]), difference - forward[:, None], value=weights.forward_kl)
        gradient[0].addcmul_(gap, learns[0], value=weights.reverse_kl)
        gradient[1].addcmul_(q.mul_(learns[1]), difference + reverse[:, None], value=-weights.reverse_kl)
        gradient[1].addcmul_(gap, learns[1], value=-weights.forward_kl)
        divergence = torch.stack([forward, reverse])
    logits.copy_(gradient)
    return cross_entropy, divergence
