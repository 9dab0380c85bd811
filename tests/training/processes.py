"""Starting `train` as real processes, under each launcher, on the loopback interface only."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file

from docmt.training.cluster import join_cluster
from tests.commands import DOCMT, read_jsonl

LAUNCH = Path(__file__).parents[2] / "launch"
needs_two_ranks = pytest.mark.skipif(torch.cuda.device_count() == 1, reason="two ranks need two GPUs, or none")


def _commands(launcher, arguments, folder):
    """Each process's command line and its own variables."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    if launcher in ("alone", "devices"):
        return [([DOCMT, "train", *arguments, f"--devices={1 + (launcher == 'devices')}"], {})]
    if launcher == "torchrun":
        options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={meeting['MASTER_PORT']}"]
        return [([DOCMT.with_name("torchrun"), *options, "-m", "docmt", "train", *arguments], {})]
    if launcher == "deepspeed":
        options = ["--num_gpus=2", "--master_addr=127.0.0.1", f"--master_port={meeting['MASTER_PORT']}"]
        return [([DOCMT.with_name("deepspeed"), *options, "--module", "docmt", "train", *arguments], {})]
    if launcher == "nodes":
        (folder / "hostfile").write_text("nodea slots=1\nnodeb slots=1\n")
        return [([LAUNCH / "multinode.sh", folder / "hostfile", node, *arguments], meeting) for node in "01"]
    step = meeting | {"SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_NODELIST": "127.0.0.1", "SLURM_JOB_ID": "7"}
    return [([DOCMT, "train", *arguments], step | {"SLURM_PROCID": task, "SLURM_LOCALID": task}) for task in "01"]


@contextmanager
def training(launcher, dataset, run, settings, **options):
    """The started processes. Their output goes to `output.txt` beside the run."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shared = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "PATH": path}
    with (run.parent / "output.txt").open("a") as output:
        processes = [
            psutil.Popen(command, env=shared | own, stdout=output, stderr=subprocess.STDOUT, **options)
            for command, own in _commands(launcher, [dataset.folder, "--out", run, *flags], run.parent)
        ]
    try:
        yield processes
    finally:
        for process in processes:
            if process.poll() is None:
                for member in [*process.children(recursive=True), process]:
                    member.kill()
        print((run.parent / "output.txt").read_text())


def train_under(launcher, dataset, run, settings):
    with training(launcher, dataset, run, settings) as processes:
        assert [process.wait(300) for process in processes] == [0] * len(processes)


def allow_fp16(monkeypatch):
    """DeepSpeed refuses it on most CPUs, where it is only slow."""
    join_cluster()
    from deepspeed.accelerator import get_accelerator

    monkeypatch.setattr(type(get_accelerator()), "is_fp16_supported", lambda _: True)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def figures_of(run):
    """The log, less what depends on the clock."""
    entries = read_jsonl(run / "log.jsonl")
    return [{name: value for name, value in entry.items() if name != "tokens_per_second"} for entry in entries]


def assert_same_training(run, expected, exactly=False):
    for found, wanted in zip(figures_of(run), figures_of(expected), strict=True):
        near = {name: value if value is None else pytest.approx(value, rel=1e-3) for name, value in wanted.items()}
        assert found == (wanted if exactly else near)
    weights = [load_file(folder / "model/model.safetensors") for folder in (run, expected)]
    # A key's bias has no effect, so its gradient is rounding noise, which Adam scales up to a full step.
    compared = [{name: part for name, part in side.items() if exactly or "k_proj.bias" not in name} for side in weights]
    torch.testing.assert_close(*compared, atol=0 if exactly else 1e-4, rtol=0)
