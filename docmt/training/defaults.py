"""Completing the user's settings from the data, the model and the device."""

from math import ceil

import torch

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.models.attention import is_fused
from docmt.models.checkpoint import peek_architecture
from docmt.models.precision import DTYPES, faster_cpu_precision, gpu_precision
from docmt.training.cluster import Cluster
from docmt.training.ds_config import read_ds_config
from docmt.training.examples import Examples
from docmt.training.footprint import Footprint
from docmt.training.objectives import OBJECTIVES, find_objective
from docmt.training.sampling import Sampler, UpdatePlan
from docmt.training.settings import (
    BATCH_SIZE,
    OF_MEMORY,
    SCHEDULE_FOR_NEW_WEIGHTS,
    Requested,
    Settings,
    option_name,
    run_length,
)
from docmt.vocabulary.scratch import SCRATCH_MODELS
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import WINDOW_TOKENS

_EPOCHS, _SCRATCH_EPOCHS = 8, 50
# A small corpus gets smaller updates, so that an epoch still has several.
_BATCH_TOKENS, _FEWEST_BATCH_TOKENS, _UPDATES_PER_EPOCH = 4096, 256, 16
_WARMUP_SHARE, _MOST_WARMUP = 0.1, 4000
_VALIDATIONS, _MOST_BETWEEN_VALIDATIONS = 8, 2000
# Tokens. Validating then takes about a tenth of the time at most.
_TRAINED_PER_VALIDATED = 3
# The terms of an auxiliary language hold the main pair back unless it has the last part of the run to itself.
_AUX_SHARE, _AUX_SPAN = 0.3, 0.5
# So short a run hardly overfits, and dropout makes a model that is not used to it end its sentences early.
_MOST_EPOCHS_WITHOUT_DROPOUT = 1.5
# Decoder tokens in one pass, over all of the objective's pairs.
_CPU_PASS_TOKENS = 4096


def complete_settings(
    requested: Requested, dataset: Dataset, vocabulary: Vocabulary, cluster: Cluster
) -> tuple[Settings, Sampler]:
    """The settings, and the sampler that they were sized with. Every rank must call this.

    `requested` holds at least the model. Each default may depend on the choices before it.
    """
    chosen = dict(requested)
    _choose_for_memory(chosen)
    _choose_task(chosen, dataset, vocabulary)
    examples = Examples(
        dataset.train, dataset.info, vocabulary, OBJECTIVES[chosen["objective"]], chosen["window_tokens"]
    )
    sampler = examples.sampler(chosen["context"], chosen.setdefault("overlap_windows", False))
    _choose_schedule(chosen, dataset, vocabulary, sampler)
    if card := vocabulary.location.card:
        chosen.setdefault("earlier_runs", card.settings.get("earlier_runs", 0) + 1)
    elif chosen["context"] == "memory" and chosen["model"] in SCRATCH_MODELS:  # Its stage 1 comes first.
        chosen.setdefault("earlier_runs", 1)
    if chosen["epochs"] <= _MOST_EPOCHS_WITHOUT_DROPOUT and not vocabulary.location.was_pretrained_with_dropout:
        chosen.setdefault("dropout", 0.0)
    # Devices differ, and the ranks have to agree.
    return cluster.on_first(lambda: Settings(**_with_device_choices(chosen, vocabulary, cluster))), sampler


def _choose_for_memory(chosen: Requested) -> None:
    for name in sorted(chosen.keys() & OF_MEMORY):
        if chosen.setdefault("context", "memory") != "memory":
            raise UserError(f"{option_name(name)} is for --context memory, not {chosen['context']}. Leave one out.")
    if chosen.get("context") == "memory" and chosen.setdefault("objective", "main") != "main":
        raise UserError(
            f"--context memory trains the objective main only, not {chosen['objective']}: the memory holds one pair "
            "of languages. Train that objective with --context none first, and give its RUN to --model."
        )


def _choose_task(chosen: Requested, dataset: Dataset, vocabulary: Vocabulary) -> None:
    choose, auxiliaries = chosen.setdefault, dataset.info.auxiliaries
    has_auxiliary = bool(auxiliaries) and vocabulary.is_multilingual
    objective = find_objective(choose("objective", "tpd+mkl" if has_auxiliary else "main"))
    if len(objective.pairs) > 1 and not has_auxiliary:
        cause = f"{chosen['model']} cannot both read and write one" if auxiliaries else "the data has none"
        raise UserError(
            f"The objective {chosen['objective']} needs an auxiliary language, and {cause}. "
            "Use --objective main, or prepare the data with --aux for a multilingual model."
        )
    choose("aux_share", _AUX_SHARE)
    choose("aux_span", 1.0 if choose("final_aux_share", 0.0) else _AUX_SPAN)
    choose("mkl_teacher", "better")
    choose("label_smoothing", vocabulary.family.label_smoothing)
    choose("choose_context", "context" not in chosen)
    has_documents = dataset.train.has_documents
    if choose("context", "window" if has_documents else "none") != "none" and not has_documents:
        raise UserError(
            f"--context {chosen['context']} needs documents, and {dataset.folder} holds single sentences. "
            "Use --context none, or mark the documents and prepare the data again."
        )
    positions = vocabulary.location.positions
    if choose("window_tokens", min(WINDOW_TOKENS, positions)) > positions:
        raise UserError(f"{chosen['model']} has {positions} positions. Set --window-tokens to that or less.")


def _choose_schedule(chosen: Requested, dataset: Dataset, vocabulary: Vocabulary, sampler: Sampler) -> None:
    choose, scratch = chosen.setdefault, SCRATCH_MODELS.get(chosen["model"])
    if chosen.keys() >= BATCH_SIZE:
        raise UserError("--batch-tokens and --batch-documents both set the size of an update. Leave one out.")
    plan = UpdatePlan(sampler, _BATCH_TOKENS, choose("seed", 1), chosen.get("batch_documents"))
    if plan.whole_documents:
        choose("batch_tokens", plan.epoch_tokens // plan.updates_per_epoch)
    else:
        choose("batch_tokens", min(max(plan.epoch_tokens // _UPDATES_PER_EPOCH, _FEWEST_BATCH_TOKENS), _BATCH_TOKENS))
        plan = UpdatePlan(sampler, chosen["batch_tokens"], chosen["seed"])
    choose("epochs", _SCRATCH_EPOCHS if scratch else _EPOCHS)
    chosen |= run_length(chosen, plan.updates_per_epoch)
    updates = chosen["max_updates"]
    choose("decay_updates", updates)
    choose("schedule", SCHEDULE_FOR_NEW_WEIGHTS if scratch or chosen["context"] == "memory" else "linear")
    choose("learning_rate", scratch.learning_rate if scratch else vocabulary.family.learning_rate(updates))
    choose("query_rate", vocabulary.family.query_rate)
    choose("warmup_updates", min(ceil(updates * _WARMUP_SHARE), _MOST_WARMUP))
    dev_tokens = len(dataset.dev.columns[dataset.info.target, "target"].tokens)
    between = max(updates / _VALIDATIONS, _TRAINED_PER_VALIDATED * dev_tokens / chosen["batch_tokens"])
    choose("save_every", choose("validate_every", min(ceil(between), _MOST_BETWEEN_VALIDATIONS)))


def _with_device_choices(chosen: Requested, vocabulary: Vocabulary, cluster: Cluster) -> Requested:
    choose, architecture = chosen.setdefault, peek_architecture(vocabulary.location)
    if cluster.device.type == "cuda":
        precision = choose("precision", gpu_precision(vocabulary.family))
        fused = is_fused(architecture.decoder.head_width, cluster.device, DTYPES[precision])
        footprint = Footprint(architecture, precision, chosen.get("checkpoint_activations", False), fused)
        free_bytes, _ = torch.cuda.mem_get_info(cluster.device)
        config = read_ds_config(choose("ds_config", footprint.lightest_config(cluster.ranks, free_bytes)))
        pass_tokens = footprint.pass_tokens(config, cluster.ranks, free_bytes)
        if chosen["context"] == "memory":  # The footprint leaves out the words that are read, which vary.
            pass_tokens //= 2
    else:  # Ranks on one host share its memory, and there is nowhere to offload to.
        chosen["precision"] = chosen.get("precision") or faster_cpu_precision(architecture.width)
        choose("ds_config", "zero1")
        pass_tokens = _CPU_PASS_TOKENS
    choose("micro_batch_tokens", max(pass_tokens // len(OBJECTIVES[chosen["objective"]].pairs), 1))
    return chosen
