"""Completing the user's settings from the data, the model and the device."""

from math import ceil

import numpy as np
import torch

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.models.precision import faster_cpu_precision, gpu_precision
from docmt.training.batches import UpdatePlan
from docmt.training.examples import Examples
from docmt.training.objectives import find_objective
from docmt.training.settings import Requested, Settings, check_settings
from docmt.vocabulary.scratch import SCRATCH_MODELS
from docmt.vocabulary.vocabulary import Vocabulary

_WINDOW_TOKENS = 512
_EPOCHS, _SCRATCH_EPOCHS = 8, 50
# A small corpus gets smaller updates, so that an epoch still has several.
_BATCH_TOKENS, _FEWEST_BATCH_TOKENS, _UPDATES_PER_EPOCH = 4096, 256, 16
# Decoder tokens in one pass, over all of the objective's pairs.
_PASS_TOKENS = {"cpu": 4096, "cuda": 8192}
_WARMUP_SHARE, _MOST_WARMUP = 0.1, 4000
_VALIDATIONS, _MOST_BETWEEN_VALIDATIONS = 8, 2000


def complete_settings(requested: Requested, dataset: Dataset, vocabulary: Vocabulary, device: torch.device) -> Settings:
    """Each default may depend on the choices above it."""
    chosen = dict(requested)
    choose = chosen.setdefault
    config, info = vocabulary.location.config, dataset.info
    scratch = SCRATCH_MODELS.get(choose("model", info.model))
    has_auxiliary = bool(info.auxiliaries) and vocabulary.is_multilingual
    objective = find_objective(choose("objective", "tpd+mkl" if has_auxiliary else "main"))
    if len(objective.pairs) > 1 and not has_auxiliary:
        cause = f"{chosen['model']} cannot both read and write one" if info.auxiliaries else "the data has none"
        raise UserError(
            f"The objective {chosen['objective']} needs an auxiliary language, and {cause}. "
            "Use --objective main, or prepare the data with --aux for a multilingual model."
        )

    has_documents = np.diff(dataset.train.bounds).max() > 1
    if choose("context", "window" if has_documents else "none") != "none" and not has_documents:
        raise UserError(
            f"--context {chosen['context']} needs documents, and {dataset.folder} holds single sentences. "
            "Use --context none, or mark the documents and prepare the data again."
        )
    positions = config.get("max_position_embeddings", np.inf)
    if choose("window_tokens", min(_WINDOW_TOKENS, positions)) > positions:
        raise UserError(f"{chosen['model']} has {positions} positions. Set --window-tokens to that or less.")

    examples = Examples(dataset.train, info, vocabulary, objective, chosen["context"], chosen["window_tokens"])
    epoch_tokens = UpdatePlan(examples, _BATCH_TOKENS, choose("seed", 1)).epoch_tokens
    choose("batch_tokens", min(max(epoch_tokens // _UPDATES_PER_EPOCH, _FEWEST_BATCH_TOKENS), _BATCH_TOKENS))
    choose("micro_batch_tokens", _PASS_TOKENS[device.type] // len(objective.pairs))
    updates_per_epoch = UpdatePlan(examples, chosen["batch_tokens"], chosen["seed"]).updates_per_epoch
    updates = choose("max_updates", ceil(choose("epochs", _SCRATCH_EPOCHS if scratch else _EPOCHS) * updates_per_epoch))
    choose("learning_rate", (scratch or vocabulary.family).learning_rate)
    choose("warmup_updates", min(ceil(updates * _WARMUP_SHARE), _MOST_WARMUP))
    choose("save_every", choose("validate_every", min(ceil(updates / _VALIDATIONS), _MOST_BETWEEN_VALIDATIONS)))
    if "precision" not in chosen:
        on_gpu = device.type == "cuda"
        chosen["precision"] = gpu_precision(vocabulary.family) if on_gpu else faster_cpu_precision(config["d_model"])
    choose("ds_config", "zero1")
    return check_settings(chosen)
