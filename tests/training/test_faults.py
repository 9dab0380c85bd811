"""Signals, crashes, full disks and divergence lose nothing that was saved."""

import os
import resource
import signal
from functools import partial

import psutil
import pytest
import torch

from docmt.errors import UserError
from docmt.training.engine import Engine
from docmt.training.loop import train
from docmt.training.stopping import Stopped
from tests.checkpoints import load_original
from tests.training.processes import allow_fp16, assert_same_training, figures_of, needs_two_ranks, training, wait_until

# An epoch has about five updates, and dropout is on.
SETTINGS = {"max_updates": 12, "batch_tokens": 60, "micro_batch_tokens": 30, "validate_every": 4}
ENDLESS = {"max_updates": 10**6, "batch_tokens": 60, "warmup_updates": 10**6, "save_every": 10**6}
exact_on_cpu = pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU's sums have no fixed order")


def act_after_update(monkeypatch, wanted, action):
    update = Engine.update

    def update_and_act(engine, examples, plan, number):
        entry = update(engine, examples, plan, number)
        if number == wanted:
            action(engine)
        return entry

    monkeypatch.setattr(Engine, "update", update_and_act)


@exact_on_cpu
@pytest.mark.parametrize(
    ("stop", "precision", "ds_config"),
    [
        (signal.SIGTERM, "fp32", "zero1"),
        (signal.SIGUSR1, "bf16", "zero1"),
        (signal.SIGINT, "bf16", "zero2"),
        (signal.SIGTERM, "fp32", "zero3"),
    ],
)
def test_a_run_stopped_after_seven_resumes_bit_for_bit(
    stop, precision, ds_config, small_dataset, tmp_path, monkeypatch
):
    dataset, settings = small_dataset("scratch:tiny"), SETTINGS | {"precision": precision, "ds_config": ds_config}
    train(dataset, tmp_path / "whole", settings)
    act_after_update(monkeypatch, 7, lambda _: os.kill(os.getpid(), stop))
    with pytest.raises(Stopped):
        train(dataset, tmp_path / "parts", settings)
    assert (tmp_path / "parts/checkpoints/latest").read_text() == "update-7"
    with (tmp_path / "parts/log.jsonl").open("a") as log:  # As a later crash would leave it.
        log.write('{"update": 8, "loss": 9}\n{"upda')
    train(dataset, tmp_path / "parts", settings)
    assert_same_training(tmp_path / "parts", tmp_path / "whole", exactly=True)
    assert [path.name for path in (tmp_path / "parts/checkpoints").glob("update-*")] == ["update-12"]


def test_a_stopped_run_cannot_end_before_its_last_updates_are_validated(small_dataset, tmp_path, monkeypatch):
    dataset, run = small_dataset("scratch:tiny"), tmp_path / "run"
    act_after_update(monkeypatch, 2, lambda _: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(Stopped):
        train(dataset, run, SETTINGS)
    with pytest.raises(UserError, match="give --max-updates 3"):
        train(dataset, run, {"max_updates": 2})
    assert train(dataset, run, {"max_updates": 3}).best_update == 3
    assert train(dataset, run, {"max_updates": 2}).update == 3


@needs_two_ranks
@pytest.mark.parametrize(
    ("launcher", "stop", "status"),
    [
        ("devices", signal.SIGTERM, 128 + signal.SIGTERM),
        ("devices", signal.SIGHUP, 128 + signal.SIGTERM),
        ("deepspeed", signal.SIGTERM, -signal.SIGTERM),
    ],
)
def test_a_signal_to_the_launcher_saves_and_stops_all_ranks(launcher, stop, status, small_dataset, tmp_path):
    run, log = tmp_path / "run", tmp_path / "run/log.jsonl"
    not_under_nohup = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with training(launcher, small_dataset("scratch:tiny"), run, ENDLESS, preexec_fn=not_under_nohup) as [process]:
        wait_until(lambda: log.exists() and '"loss"' in log.read_text())
        ranks = process.children(recursive=True)
        process.send_signal(stop)
        _, alive = psutil.wait_procs(ranks, timeout=60)
        left_running = [rank for rank in alive if rank.status() != psutil.STATUS_ZOMBIE]
        for rank in left_running:
            rank.kill()
        assert (process.wait(60), left_running) == (status, [])
    assert (run / "checkpoints/latest").read_text() == f"update-{figures_of(run)[-1]['update']}"


@exact_on_cpu
@pytest.mark.parametrize("being_written", ["checkpoints/update-[3-9]", "model/.docmt-draft-*"])
def test_a_kill_during_a_save_loses_nothing(being_written, small_dataset, tmp_path):
    dataset, run = small_dataset("scratch:tiny"), tmp_path / "killed"
    settings = SETTINGS | {"max_updates": 40, "validate_every": 1, "patience": 40}
    with training("alone", dataset, run, settings) as [process]:
        wait_until(lambda: any(run.glob(being_written)))
        process.kill()
        assert process.wait() == -signal.SIGKILL
    load_original(run / "model")
    train(dataset, run, settings)  # The dead job's lock is still there.
    train(dataset, tmp_path / "whole", settings)
    assert_same_training(run, tmp_path / "whole", exactly=True)
    assert not any(run.rglob(".docmt-draft-*"))


def test_a_full_disk_keeps_the_last_checkpoint(small_dataset, tmp_path):
    dataset, run = small_dataset("scratch:tiny"), tmp_path / "run"
    train(dataset, run, SETTINGS | {"max_updates": 4})
    room = 2 * (run / "model/model.safetensors").stat().st_size  # The optimiser's state is three times the weights.
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}
    with training("alone", dataset, run, {"max_updates": 8}, **limit) as [process]:
        assert process.wait(300) == 2
    assert "the disk may be full" in (tmp_path / "output.txt").read_text()
    assert [path.name for path in run.glob("checkpoints/update-*")] == ["update-4"]
    assert train(dataset, run, {"max_updates": 8}).update == 8


@pytest.mark.parametrize(
    ("precision", "save_every", "message"),
    [("fp32", 100, "25 updates in a row"), ("fp16", 100, "25 updates in a row"), ("fp32", 5, "weights are not finite")],
)
def test_a_diverged_run_stops_with_advice_and_saves_nothing(
    precision, save_every, message, small_dataset, tmp_path, monkeypatch
):
    allow_fp16(monkeypatch)

    def poison(engine):
        engine.step.model.decoder.layers[0].feed_forward.output.weight.data.fill_(torch.nan)

    act_after_update(monkeypatch, 2, poison)
    settings = {"max_updates": 100, "validate_every": 100, "save_every": save_every, "precision": precision}
    settings |= {"batch_tokens": 10}
    with pytest.raises(UserError, match=f"{message}.*--learning-rate"):
        train(small_dataset("scratch:tiny"), tmp_path / "run", settings)
    assert figures_of(tmp_path / "run")[3].items() >= {"update": 3, "loss": None, "skipped": True}.items()
    assert not any((tmp_path / "run" / part).exists() for part in ("model", "checkpoints"))


def test_running_out_of_memory_names_the_setting(small_dataset, tmp_path, monkeypatch):
    def exhaust(_):
        raise torch.OutOfMemoryError

    act_after_update(monkeypatch, 1, exhaust)
    with pytest.raises(UserError, match="--micro-batch-tokens from 30"):
        train(small_dataset("scratch:tiny"), tmp_path / "run", SETTINGS)
