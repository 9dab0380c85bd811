"""Runs under real DeepSpeed, in this process."""

import gc
import json
import math
import pickle
import re

import pytest
import torch
import transformers
from tensorboardX.proto.event_pb2 import Event

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.models.transformer import Transformer
from docmt.training.loop import train
from docmt.training.run import Run
from docmt.training.sampling import Sampler
from docmt.translation.translator import Translator
from tests import parity
from tests.checkpoints import load_original
from tests.commands import read_jsonl
from tests.training.processes import allow_fp16, assert_same_training

SHORT = {"max_updates": 2, "validate_every": 2, "batch_tokens": 100}


def updates_of(run):
    return [entry for entry in read_jsonl(run / "log.jsonl") if "loss" in entry]


@pytest.mark.parametrize("query_rate", [None, 0.3])
def test_queries_move_at_their_share_of_the_rate(query_rate, checkpoint, small_dataset, tmp_path):
    """Adam's first step moves a weight by exactly its rate."""
    asked = {"max_updates": 1, "learning_rate": 1e-2, "precision": "fp32", "context": "none", "batch_tokens": 100}
    train(small_dataset(checkpoint), tmp_path / "run", asked | ({"query_rate": query_rate} if query_rate else {}))
    before, after = (load_original(folder) for folder in (checkpoint, tmp_path / "run/model"))
    share = query_rate or (1 / 8 if "t5" in before.config.model_type else 1)
    moved = {name: weight for name, weight in after.named_parameters() if re.search(r"\.[qkv](_proj)?\.weight", name)}
    assert moved
    for name, weight in moved.items():
        expected = 1e-2 * (share if ".q" in name else 1)
        assert (weight - before.get_parameter(name)).abs().max().item() == pytest.approx(expected, rel=0.05), name


@pytest.mark.parametrize(("family", "epochs", "dropout"), [("flan-t5", 1, 0), ("flan-t5", 2, None), ("t5", 1, None)])
def test_a_short_run_spares_dropout_a_model_that_is_not_used_to_it(
    family, epochs, dropout, checkpoints, small_dataset, tmp_path
):
    train(small_dataset(checkpoints[family]), tmp_path / "run", {"epochs": epochs})
    assert Run(tmp_path / "run").stored().settings.dropout == dropout


def test_a_trained_run_loads_in_plain_transformers(checkpoint, small_dataset, tmp_path):
    dataset, folder = small_dataset(checkpoint), tmp_path / "run/model"
    standing = train(dataset, tmp_path / "run", SHORT | {"learning_rate": 1e-2, "precision": "fp32"})
    trained, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    vocabulary, tokenizer = parity.vocabulary_of(tmp_path / "run"), transformers.AutoTokenizer.from_pretrained(folder)
    parity.assert_packed_logits_match(vocabulary, trained)
    assert tokenizer.convert_tokens_to_ids("<sep>") == vocabulary.separator
    assert not torch.equal(trained.lm_head.weight[:50], load_original(checkpoint).lm_head.weight[:50])

    # What transformers computes from the folder is what training measured with its own weights.
    layout, columns = vocabulary.layout("en", "de"), dataset.dev.columns
    losses = []
    for rows in ((0, 1), (2, 3)):
        source = layout.source([columns["en", "source"][row] for row in rows])
        target = layout.target([columns["de", "target"][row] for row in rows])
        logits = parity.original_logits(trained, source, target[:-1])
        entropies = torch.nn.functional.cross_entropy(logits, torch.tensor(target[1:]), reduction="none")
        losses += entropies[len(layout.target_prefix) - 1 :].tolist()
    assert sum(losses) / len(losses) == pytest.approx(standing.best_loss, rel=1e-4)

    objective = json.loads((folder / "docmt.json").read_text())["settings"]["objective"]
    assert objective == ("main" if checkpoint.name == "marian-pair" else "tpd+mkl")
    if trained.config.model_type == "marian":  # CTranslate2 drops the last row and decodes from zeros.
        assert trained.config.pad_token_id == trained.config.decoder_start_token_id == len(tokenizer) - 1
        assert not trained.lm_head.weight[-1].any()
    if checkpoint.name == "m2m100":
        assert trained.config.vocab_size == len(tokenizer) + 8
    for context in ("none", "window", "chunk"):
        translator = Translator(tmp_path / "run", context=context, beam=2)
        [output] = translator.translate([["the dog waits .", "it is red ."]]).documents
        assert [*map(bool, output)] == [True, True]


@pytest.mark.parametrize(
    "change",
    [
        {"micro_batch_tokens": 15},
        {"checkpoint_activations": True, "dropout": 0.1},
        {"checkpoint_activations": True, "ds_config": "zero3"},
        {"ds_config": "zero2-offload"},
        {"ds_config": "zero3-offload"},
    ],
    ids=str,
)
def test_saving_memory_does_not_change_the_updates(change, small_dataset, tmp_path):
    dataset = small_dataset("scratch:tiny")
    settings = SHORT | {
        "max_updates": 4,
        "dropout": change.get("dropout", 0),
        "precision": "fp32",
        "learning_rate": 1e-3,
    }
    train(dataset, tmp_path / "plain", settings)
    train(dataset, tmp_path / "changed", settings | change)
    assert_same_training(tmp_path / "changed", tmp_path / "plain")


@pytest.mark.parametrize(("ds_config", "precision"), [("zero1", "bf16"), ("zero2", "fp32"), ("zero3", "fp32")])
def test_a_finished_run_frees_its_memory_for_the_verdict(ds_config, precision, small_dataset, tmp_path):
    def live_weights():
        return {id(thing) for thing in gc.get_objects() if type(thing) in (Transformer, torch.nn.Parameter)}

    before = live_weights()
    train(small_dataset("scratch:tiny"), tmp_path / "run", SHORT | {"ds_config": ds_config, "precision": precision})
    assert live_weights() <= before


def test_training_on_from_a_run_draws_new_batches(small_dataset, tmp_path):
    dataset, orders, start = small_dataset("scratch:tiny"), set(), {}
    for name in ("first", "second", "third"):
        train(dataset, tmp_path / name, {"max_updates": 4, "batch_tokens": 40, "validate_every": 4} | start)
        orders.add(tuple(entry["tokens"] for entry in read_jsonl(tmp_path / name / "log.jsonl") if "tokens" in entry))
        start = {"model": str(tmp_path / name)}
    assert len(orders) == 3


def test_the_first_shard_is_cut_once(checkpoints, small_dataset, tmp_path, monkeypatch):
    cut, shuffle = [], Sampler._shuffle_shard
    monkeypatch.setattr(Sampler, "_shuffle_shard", lambda *arguments: cut.append(arguments[1:]) or shuffle(*arguments))
    train(small_dataset(checkpoints["t5"]), tmp_path / "run", {"max_updates": 1})
    assert cut == [(1, 0, 0, False)]


def test_tensorboard_gets_what_the_log_does(small_dataset, tmp_path):
    train(small_dataset("scratch:tiny"), tmp_path / "run", SHORT)
    [path] = (tmp_path / "run/tensorboard").iterdir()
    data, found = path.read_bytes(), {}
    while data:  # Each record is its length, a checksum, the event and a checksum.
        length = int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        found |= {(event.step, value.tag): value.simple_value for value in event.summary.value}
    log = read_jsonl(tmp_path / "run/log.jsonl")
    expected = {(entry["update"], name): value for entry in log for name, value in entry.items() if name != "update"}
    assert found == pytest.approx({key: value for key, value in expected.items() if value is not None})


def test_fp16_with_loss_scaling_follows_fp32(small_dataset, tmp_path, monkeypatch):
    dataset, losses = small_dataset("scratch:tiny"), []
    allow_fp16(monkeypatch)
    # Every update has all terms, and the first does not overflow, which would put fp16 one update behind.
    shares = {"aux_share": 0.25, "final_aux_share": 0.05}
    for precision in ("fp32", "fp16"):
        train(dataset, tmp_path / precision, SHORT | shares | {"max_updates": 6, "dropout": 0, "precision": precision})
        losses.append([entry["loss"] for entry in updates_of(tmp_path / precision)])
    assert losses[0][-1] < 0.9 * losses[0][0]
    assert losses[1] == pytest.approx(losses[0], rel=0.02)


def test_early_stopping_keeps_the_best_weights(small_dataset, tmp_path):
    settings = {"max_updates": 300, "warmup_updates": 5, "validate_every": 5, "patience": 2, "dropout": 0}
    standing = train(small_dataset("scratch:tiny"), tmp_path / "run", settings | {"save_every": 300})
    losses = {entry["update"]: entry["dev"] for entry in read_jsonl(tmp_path / "run/log.jsonl") if "dev" in entry}
    card = json.loads((tmp_path / "run/model/docmt.json").read_text())
    assert card["update"] == min(losses, key=losses.get) == standing.update - 10
    assert standing.update < 300


def test_the_warm_up_scales_with_the_run(toy_data, tmp_path):
    train(Dataset(toy_data), tmp_path / "run", {"max_updates": 30, "batch_tokens": 20, "validate_every": 30})
    rates = [entry["learning_rate"] / 3e-3 for entry in updates_of(tmp_path / "run")]
    assert rates[:4] == pytest.approx([1 / 3, 2 / 3, 1, math.sqrt(3 / 4)])


def test_a_pretrained_models_rate_runs_down_and_rises_again_when_extended(checkpoints, small_dataset, tmp_path):
    dataset, settings = small_dataset(checkpoints["t5"]), {"warmup_updates": 2, "batch_tokens": 100}
    for updates in (4, 6):
        train(dataset, tmp_path / "run", settings | {"max_updates": updates})
    rates = [entry["learning_rate"] / 1e-3 for entry in updates_of(tmp_path / "run")]
    assert rates == pytest.approx([0.5, 1, 0.525, 0.05, 0.2875, 0.05])


def test_an_extension_has_patience_until_its_rate_is_down_again(checkpoints, small_dataset, tmp_path):
    dataset, run = small_dataset(checkpoints["t5"]), tmp_path / "run"
    # So small a rate leaves the dev loss as it is.
    stalled = {"learning_rate": 1e-30, "validate_every": 1, "patience": 1, "batch_tokens": 30}
    assert train(dataset, run, stalled | {"max_updates": 3}).update == 2
    assert train(dataset, run, {"max_updates": 5}).update == 5
    assert train(dataset, run, {"max_updates": 9, "patience": 6}).update == 7


@pytest.mark.parametrize(
    ("asked", "expected"),
    [({}, [0.3, 0.2, 0.1, 0, 0, 0, 0, 0]), ({"aux_share": 0.5, "final_aux_share": 0.1}, [0.5, 0.4, 0.3, 0.2, 0.1])],
)
def test_the_auxiliary_terms_fade(asked, expected, toy_data, tmp_path):
    train(Dataset(toy_data), tmp_path / "run", asked | {"max_updates": len(expected), "batch_tokens": 2000})
    directions = json.loads((tmp_path / "run/model/docmt.json").read_text())["directions"]
    assert len(directions) == (3 if expected[-1] else 1)
    updates = updates_of(tmp_path / "run")
    for term, weight in {"auxiliary": 1, "transitive": 1, "kl1": 0.5, "kl2": 0.5}.items():
        assert [bool(entry[term]) for entry in updates] == [*map(bool, expected)]
        shares = [entry[f"{term}_weight"] / weight for entry in updates]
        assert shares == pytest.approx(expected, rel=0.4)


def test_an_existing_run_is_protected(small_dataset, toy_data, tmp_path):
    dataset, run = small_dataset("scratch:tiny"), tmp_path / "run"
    train(dataset, run, SHORT)
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    assert train(dataset, run, SHORT).update == 2
    with pytest.raises(UserError, match="started with --seed 1, not 5"):
        train(dataset, run, SHORT | {"seed": 5})
    with pytest.raises(UserError, match="other data"):
        train(Dataset(toy_data), run, SHORT)
    with Run(run).held(), pytest.raises(UserError, match="another job"):
        train(dataset, run, {"max_updates": 4})
    assert {path: path.read_bytes() for path in run.rglob("*") if path.is_file()} == before
    with pytest.raises(UserError, match="is not a run"):
        train(dataset, dataset.folder, SHORT)


def test_code_in_a_checkpoint_is_not_run(small_dataset, tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    dataset, run = small_dataset("scratch:tiny"), tmp_path / "run"
    train(dataset, run, SHORT)
    next(run.glob("checkpoints/*/*model_states.pt")).write_bytes(pickle.dumps(Payload(), protocol=2))
    with pytest.raises(UserError, match="damaged or holds more than weights"):
        train(dataset, run, {"max_updates": 4})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objective": "tpd"}, "needs an auxiliary language"),
        ({"objective": "mlk"}, "Choose one of: main, tpd"),
        ({"window_tokens": 129}, "has 128 positions"),
        ({"label_smoothing": 1.5}, "--label-smoothing 1.5"),
        ({"model": "scratch:base"}, "Prepare it again"),
        ({"ds_config": {"Gradient_Cliping": 5}}, 'Did you mean "gradient_clipping"'),
        ({"ds_config": "zero9"}, "one of: zero1, zero2, zero2-offload"),
        ({"ds_config": {"zero_optimization": {"stage": 0}}}, "does not use ZeRO"),
        ({"ds_config": {"train_batch_size": 8}}, '"train_batch_size".*--batch-tokens'),
        ({"ds_config": {"zero_optimization": 2}}, "where a section belongs"),
        ({"ds_config": {"zero_optimization": {"stage": 2}, "elasticity": {}}}, "does not start.*removed"),
    ],
)
def test_a_refusal_leaves_no_run(settings, message, checkpoints, small_dataset, tmp_path):
    if isinstance(settings.get("ds_config"), dict):
        (tmp_path / "ds.json").write_text(json.dumps(settings["ds_config"]))
        settings = {"ds_config": str(tmp_path / "ds.json")}
    with pytest.raises(UserError, match=message):
        train(small_dataset(checkpoints["marian-pair"]), tmp_path / "run", settings)
    assert not (tmp_path / "run").exists()


def test_another_model_needs_the_same_vocabulary(checkpoints, small_dataset, tmp_path):
    dataset = small_dataset(checkpoints["t5"])
    with pytest.raises(UserError, match="another vocabulary"):
        train(dataset, tmp_path / "run", SHORT | {"model": str(checkpoints["nllb"])})
    train(dataset, tmp_path / "first", SHORT | {"model": str(checkpoints["flan-t5"])})
    assert train(dataset, tmp_path / "second", SHORT | {"model": str(tmp_path / "first")}).update == 2


def test_the_config_may_name_deepspeeds_own_adam(small_dataset, tmp_path):
    """As `torch_adam`, since DeepSpeed's kernel takes a compiler and a minute."""
    config = {"zero_optimization": {"stage": 2}, "optimizer": {"type": "Adam", "params": {"torch_adam": True}}}
    (tmp_path / "ds.json").write_text(json.dumps(config))
    dataset, losses = small_dataset("scratch:tiny"), []
    for run, choice in (("own", str(tmp_path / "ds.json")), ("default", "zero2")):
        train(dataset, tmp_path / run, SHORT | {"max_updates": 3, "ds_config": choice})
        losses.append([entry["loss"] for entry in updates_of(tmp_path / run)])
    assert losses[0] == pytest.approx(losses[1], rel=1e-2)


def test_a_config_is_read_as_deepspeed_reads_it_and_an_edit_is_noticed(small_dataset, tmp_path):
    dataset, run, file = small_dataset("scratch:tiny"), tmp_path / "run", tmp_path / "ds.json"
    file.write_text('{\n  // ours\n  "zero_optimization": {"stage": 2, "reduce_bucket_size": 5e5,},\n}')
    for updates in (1, 2):
        assert train(dataset, run, {"max_updates": updates, "ds_config": str(file)}).update == updates
    for text, message in {'"stage": 3': "has changed since", '"stage": 2, "stage": 3': '"stage" twice'}.items():
        file.write_text(f'{{"zero_optimization": {{{text}}}}}')
        with pytest.raises(UserError, match=message):
            train(dataset, run, {"max_updates": 3, "ds_config": str(file)})


def test_a_config_for_transformers_trainer_works_as_windows_saves_it(small_dataset, tmp_path):
    config = dict.fromkeys(["gradient_clipping", "train_batch_size", "gradient_accumulation_steps"], "auto")
    config |= {"bf16": {"enabled": "auto"}, "zero_optimization": {"stage": 2, "reduce_bucket_size": "auto"}}
    config["optimizer"] = {"type": "Adam", "params": {"torch_adam": True, "lr": "auto", "betas": "auto", "eps": "auto"}}
    (tmp_path / "ds.json").write_text(json.dumps(config, indent=1), encoding="utf-16", newline="\r\n")
    settings = SHORT | {"ds_config": str(tmp_path / "ds.json"), "learning_rate": 1e-3}
    standing = train(small_dataset("scratch:tiny"), tmp_path / "run", settings)
    assert standing.best_loss < standing.starting_loss
