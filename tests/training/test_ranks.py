"""Real processes on the loopback interface."""

import os
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from docmt.training.loop import train
from tests.commands import read_jsonl


@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="two ranks need two GPUs, or none")
@pytest.mark.parametrize("ds_config", ["zero1", "zero2", "zero3"])
def test_two_ranks_train_as_one_does(ds_config, small_dataset, tmp_path):
    """The dev set has one window, so the second rank has nothing of its own to validate."""
    dataset = small_dataset("scratch:tiny")
    settings = {"max_updates": 4, "validate_every": 2, "batch_tokens": 50, "micro_batch_tokens": 15, "dropout": 0}
    settings |= {"context": "chunk", "precision": "fp32", "learning_rate": 1e-3}
    train(dataset, tmp_path / "one", settings)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    options = [f"--{name.replace('_', '-')}={value}" for name, value in (settings | {"ds_config": ds_config}).items()]
    command = [*launcher, f"--master-port={port}", "-m", "docmt", "train", dataset.folder, "--out", tmp_path / "two"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
    subprocess.run([*command, *options], env=os.environ | loopback, check=True, timeout=300)

    one, two = (read_jsonl(tmp_path / run / "log.jsonl") for run in ("one", "two"))
    for expected, found in zip(one, two, strict=True):
        assert found | {"tokens_per_second": 0} == pytest.approx(expected | {"tokens_per_second": 0}, rel=1e-3)
    weights = [load_file(tmp_path / run / "model/model.safetensors") for run in ("one", "two")]
    # A key's bias has no effect, so its gradient is rounding noise, which Adam scales up to a full step.
    meaningful = [{name: weight for name, weight in side.items() if "k_proj.bias" not in name} for side in weights]
    torch.testing.assert_close(*meaningful, atol=1e-4, rtol=0)
