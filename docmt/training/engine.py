"""The step under DeepSpeed: updating, validating, and saving and loading its state."""

import io
import os
import pickle
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor

from docmt.errors import UserError
from docmt.kernels.logit_loss import LossWeights
from docmt.models.transformer import Transformer
from docmt.progress import Advance
from docmt.training.batches import Batch, UpdatePlan, collate, share_passes
from docmt.training.cluster import Cluster
from docmt.training.ds_config import ADAM_BETAS, complete_ds_config
from docmt.training.examples import Examples
from docmt.training.objectives import DIVERGENCES, PAIRS
from docmt.training.settings import Settings
from docmt.training.step import TERMS, Step, loss_weights
from docmt.windows import Integers


class Engine:
    def __init__(self, model: Transformer, settings: Settings, ds_config: dict[str, Any], cluster: Cluster) -> None:
        self.model, self.settings, self.cluster = model, settings, cluster
        self.deepspeed = start_deepspeed(Step(model), settings, ds_config, cluster)

    def update(self, plan: UpdatePlan, number: int) -> dict[str, Any]:
        """Apply an update, and return what to log: the loss, and each term's mean per token."""
        objective = plan.examples.objective
        weights = loss_weights(objective, self.settings.label_smoothing, self.settings.mkl_weight)
        rate = self.settings.rate_at(number)
        for group in self.deepspeed.optimizer.param_groups:
            group["lr"] = rate
        # Dropout follows from the update's number, so a checkpoint needs no generator state.
        torch.manual_seed(np.random.SeedSequence([self.settings.seed, number, self.cluster.rank]).generate_state(1)[0])
        passes = list(self._passes(plan.examples, *plan.windows(number)))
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
        self.deepspeed.step()

        total, *term_sums = self.cluster.total(sums).tolist()
        tokens |= dict.fromkeys(DIVERGENCES, tokens["switched"])
        means = {
            term: value / tokens[term] if tokens[term] else None
            for term, value in zip(TERMS, term_sums, strict=True)
            if term in objective.cross_entropies + objective.divergences
        }
        skipped = {} if self.deepspeed.was_step_applied() else {"skipped": True}
        return {"loss": total / divisor, **means, "learning_rate": rate, "tokens": int(tokens["main"]), **skipped}

    @torch.no_grad()
    def evaluate(self, examples: Examples, windows: Integers, advance: Advance) -> float:
        """The cross-entropy per token, without smoothing or dropout."""
        self.deepspeed.eval()
        sums = torch.zeros(2, dtype=torch.float64)
        for batch, counts in self._passes(examples, windows, seed=""):
            loss, _ = self.deepspeed(batch, LossWeights(smoothing=0.0))
            sums += torch.tensor([loss.item(), len(batch.scored)]) * counts
            advance(1)
        total, tokens = self.cluster.total(sums).tolist()
        return total / tokens

    def share(self, examples: Examples, windows: Integers) -> list[Integers]:
        """This rank's passes through the windows."""
        tokens = examples.target_tokens(windows)
        return share_passes(windows, tokens, self.settings.micro_batch_tokens, self.cluster.rank, self.cluster.ranks)

    def weights(self) -> dict[str, Tensor]:
        """The optimiser's fp32 weights, whole on the first rank. Every rank must call this."""
        from deepspeed.utils import safe_get_full_fp32_param

        gathered = ((name, safe_get_full_fp32_param(weight)) for name, weight in self.model.named_parameters())
        weights = {name: weight.cpu() for name, weight in gathered if self.cluster.is_first}
        return weights | dict(self.model.named_buffers())

    def save(self, folder: Path, tag: str, state: dict[str, Any]) -> None:
        self.deepspeed.save_checkpoint(folder, tag, client_state={"docmt": state})

    def load(self, folder: Path, tag: str) -> dict[str, Any]:
        """Restore a checkpoint, and return the state that was saved with it."""
        # DeepSpeed unpickles freely, which would run any code in a RUN that came from someone else.
        with (
            patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"),
            torch.serialization.safe_globals(_saved_types()),
        ):
            try:
                return self.deepspeed.load_checkpoint(folder, tag)[1]["docmt"]
            except (pickle.UnpicklingError, AssertionError, EOFError, OSError, RuntimeError, TypeError) as error:
                raise UserError(
                    f"The checkpoint {folder / tag} is damaged or holds more than weights and settings. "
                    "Restore it, or give --out a new folder."
                ) from error

    def _passes(self, examples: Examples, windows: Integers, seed: str) -> Iterator[tuple[Batch, bool]]:
        """Each pass, and whether it counts. A rank that has run out repeats a window to keep in step."""
        for own in self.share(examples, windows):
            rows = own if len(own) else windows[:1]
            built = [examples.example(start, stop, seed) for start, stop in rows.tolist()]
            yield collate(built, examples, self.cluster.device), len(own) > 0


def start_deepspeed(module: torch.nn.Module, settings: Settings, ds_config: dict[str, Any], cluster: Cluster) -> Any:
    import deepspeed  # Only now, since `join_cluster` has to choose its accelerator first.

    config = complete_ds_config(ds_config, settings)
    parameters = [weight for weight in module.to(cluster.device).parameters() if weight.requires_grad]
    optimizer = None
    if "optimizer" not in config:
        optimizer = torch.optim.AdamW(parameters, settings.learning_rate, ADAM_BETAS, weight_decay=0, fused=True)
    try:
        with redirect_stdout(io.StringIO()):  # Its bf16 optimiser prints memory reports.
            return deepspeed.initialize(model=module, model_parameters=parameters, optimizer=optimizer, config=config)[
                0
            ]
    except torch.OutOfMemoryError:
        raise
    except (AssertionError, RuntimeError, ValueError) as error:
        raise UserError(
            f"DeepSpeed does not start with --ds-config {settings.ds_config} and --precision {settings.precision}. "
            f"Change one of them. Its reason: {error}"
        ) from error


def _saved_types() -> list[Any]:
    from deepspeed.runtime.fp16.loss_scaler import DynamicLossScaler, LossScaler
    from deepspeed.runtime.zero.config import ZeroStageEnum
    from deepspeed.utils.tensor_fragment import fragment_address

    return [DynamicLossScaler, LossScaler, ZeroStageEnum, fragment_address]
