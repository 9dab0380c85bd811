"""The step under DeepSpeed: updating, validating and gathering the weights."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from docmt.errors import UserError
from docmt.kernels.logit_loss import LossWeights
from docmt.progress import track
from docmt.training.batches import Batch, collate
from docmt.training.cluster import Cluster
from docmt.training.ds_config import ADAM_BETAS, complete_ds_config
from docmt.training.examples import Examples
from docmt.training.objectives import DIVERGENCES, PAIRS, Objective
from docmt.training.sampling import Sampler, UpdatePlan, share_passes
from docmt.training.settings import Settings
from docmt.training.shortcuts import take_shortcuts
from docmt.training.step import TERMS, Step, loss_weights
from docmt.windows import Integers

# A batch, and whether it counts.
Pass = tuple[Batch, bool]


class Engine:
    def __init__(self, step: Step, settings: Settings, ds_config: dict[str, Any], cluster: Cluster) -> None:
        self.step, self.settings, self.cluster = step, settings, cluster
        self.deepspeed = start_deepspeed(step, settings, ds_config)
        if cluster.device.type == "cuda":
            take_shortcuts(self.deepspeed.optimizer, cluster.ranks)
        # What the next update is likely to be asked for, and its passes.
        self._ahead: tuple[tuple, list[Pass]] = (), []

    def update(self, examples: Examples, plan: UpdatePlan, number: int) -> dict[str, Any]:
        """Apply an update, and return what to log: the loss, and each term's mean per token and weight."""
        objective, settings = examples.objective, self.settings
        weights = loss_weights(objective, settings.label_smoothing, settings.mkl_weight, settings.mkl_teacher)
        rate = settings.rate_at(number)
        for group in self.deepspeed.optimizer.param_groups:
            group["lr"] = rate
        if settings.precision == "fp16":  # The loop gives up with advice. A checkpoint brings a scaler of its own.
            self.deepspeed.optimizer.loss_scaler.raise_error_at_min_scale = False
        # Dropout follows from the update's number, so a checkpoint needs no generator state.
        torch.manual_seed(np.random.SeedSequence([settings.draw_seed, number, self.cluster.rank]).generate_state(1)[0])
        is_built = self._ahead[0] == (examples, plan, settings, number)
        passes = self._ahead[1] if is_built else self._passes(examples, plan, number)
        own_tokens = np.sum([batch.tokens_per_pair * counts for batch, counts in passes], axis=0)
        tokens = dict(zip(PAIRS, self.cluster.total(torch.from_numpy(own_tokens)).tolist(), strict=True))
        divisor = sum(tokens[pair] for pair in objective.cross_entropies)

        self.deepspeed.train()
        sums = torch.zeros(1 + len(TERMS), device=self.cluster.device)
        for batch, counts in passes:
            loss, terms = self.deepspeed(batch, weights)
            # DeepSpeed averages over the ranks, and the mean is to be over tokens.
            self.deepspeed.backward(loss * (counts * self.cluster.ranks / divisor), scale_wrt_gas=False)
            sums += torch.cat([loss.detach()[None], terms]) * counts
        # A GPU is still at work on the backward pass. Batches with a memory are too large to hold twice.
        if self.cluster.device.type == "cuda" and not examples.memory:
            self._ahead = (examples, plan, settings, number + 1), self._passes(examples, plan, number + 1)
        self.deepspeed.step()

        total, *term_sums = self.cluster.total(sums).tolist()
        means = _term_figures(objective, weights, dict(zip(TERMS, term_sums, strict=True)), tokens)
        skipped = {} if self.deepspeed.was_step_applied() else {"skipped": True}
        return {"loss": total / divisor, **means, "learning_rate": rate, "tokens": int(tokens["main"]), **skipped}

    @torch.no_grad()
    def evaluate(self, examples: Examples, sampler: Sampler) -> float:
        """The cross-entropy per token, without smoothing or dropout."""
        self.deepspeed.eval()
        windows, sums = sampler.windows(), torch.zeros(2, dtype=torch.float64)
        share, with_aux = self.share(sampler.target_tokens(windows)), np.zeros(len(windows), bool)
        with track("Validating", len(share), "batches", summary=False) as advance:
            for own in share:
                batch, counts = self._pass(examples, windows, own, with_aux, seed="")
                loss, _ = self.deepspeed(batch, LossWeights(smoothing=0.0))
                sums += torch.tensor([loss.item(), len(batch.scored)]) * counts
                advance(1)
        total, tokens = self.cluster.total(sums).tolist()
        return total / tokens

    def share(self, sizes: np.ndarray) -> list[Integers]:
        """This rank's passes, as indices into `sizes`."""
        settings, cluster = self.settings, self.cluster
        return share_passes(
            sizes, settings.micro_batch_tokens, cluster.rank, cluster.ranks, settings.memory is not None
        )

    def has_finite_weights(self) -> bool:
        """Every rank must call this. Under ZeRO-3, `ds_tensor` is a rank's share of a weight."""
        shares = (getattr(weight, "ds_tensor", weight) for weight in self.step.parameters())
        return not self.cluster.largest(int(not all(share.isfinite().all() for share in shares)))

    def weights(self) -> dict[str, Tensor]:
        """The optimiser's fp32 weights, whole on the first rank. Every rank must call this.

        The Transformer's have their own names, and a context layer's start with "context.".
        """
        from deepspeed.utils import safe_get_full_fp32_param

        gathered = ((name, safe_get_full_fp32_param(weight)) for name, weight in self.step.named_parameters())
        weights = {name: weight.cpu() for name, weight in gathered if self.cluster.is_first}
        weights |= dict(self.step.named_buffers())
        return {name.removeprefix("model."): weight for name, weight in weights.items()}

    def _passes(self, examples: Examples, plan: UpdatePlan, number: int) -> list[Pass]:
        settings, (windows, seed) = self.settings, plan.windows(number)
        with_aux = examples.choose_for_aux(windows, settings.aux_share_at(number), [settings.draw_seed, number])
        # The micro-batch is sized for windows with every pair.
        sizes = plan.sampler.target_tokens(windows) / np.where(with_aux, 1, len(examples.objective.pairs))
        return [self._pass(examples, windows, own, with_aux, seed) for own in self.share(sizes)]

    def _pass(self, examples: Examples, windows: Integers, own: Integers, with_aux: np.ndarray, seed: str) -> Pass:
        """A pass through `windows[own]`. A rank that has run out repeats one to keep in step."""
        taken, device = own.tolist() or [0], self.cluster.device
        built = [examples.example(windows[index, 0], windows[index, 1], seed, with_aux[index]) for index in taken]
        batch = collate(built, examples, device)
        if examples.memory:
            batch = replace(batch, memory=examples.memory.read(windows[taken, 0], device))
        return batch, len(own) > 0


def _term_figures(
    objective: Objective, weights: LossWeights, sums: dict[str, float], tokens: dict[str, float]
) -> dict[str, float | None]:
    """Each term's mean per token, and its weight beside the main pair's 1, given that it has only some tokens."""
    tokens = tokens | dict.fromkeys(DIVERGENCES, tokens["switched"])
    coefficients = dict(zip(DIVERGENCES, (weights.forward_kl, weights.reverse_kl), strict=True))
    further = objective.extra_pairs + objective.divergences
    means = {term: sums[term] / tokens[term] if tokens[term] else None for term in ("main", *further)}
    shares = {f"{term}_weight": coefficients.get(term, 1) * tokens[term] / max(tokens["main"], 1) for term in further}
    return means | shares


def start_deepspeed(module: torch.nn.Module, settings: Settings, ds_config: dict[str, Any]) -> Any:
    import deepspeed  # Only now, since `join_cluster` has to choose its accelerator first.

    config = complete_ds_config(ds_config, settings)
    parameters = [weight for weight in module.parameters() if weight.requires_grad]
    optimizer = None
    if "optimizer" not in config:
        optimizer = torch.optim.AdamW(parameters, settings.learning_rate, ADAM_BETAS, weight_decay=0, fused=True)
    try:
        with redirect_stdout(io.StringIO()):  # Its bf16 optimiser prints memory reports.
            engine, *_ = deepspeed.initialize(None, module, optimizer, parameters, config=config)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # A user's config reaches DeepSpeed's checks, and its optimiser's arguments.
        raise UserError(
            f"DeepSpeed does not start with --ds-config {settings.ds_config} and --precision {settings.precision}. "
            f"Change one of them. Its reason: {error}"
        ) from error
    return engine
