"""launch/multinode.sh, up to a `deepspeed` that only shows what it was given."""

import os
import subprocess

import pytest

from tests.training.processes import LAUNCH


def launch(folder, content, rank="1"):
    (folder / "deepspeed").write_text('#!/bin/sh\ntest -f "$3" && cat "$3" && echo "$8"\n')
    (folder / "deepspeed").chmod(0o755)
    (folder / "my hösts").write_bytes(content)
    command = [LAUNCH / "multinode.sh", folder / "my hösts", rank, "data"]
    environment = {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_hostfile_as_people_save_it(encoding, tmp_path):
    text = "# Büro\r\n\r\nNode-A\tSlots = 8 # big\r\n  node-b slots=4"
    assert launch(tmp_path, text.encode(encoding)).stdout == "node-a slots=8\nnode-b slots=4\nnode-a\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a slots=1\nb", ":2: write each node as NAME slots=GPUS"),
        ("a slots=1\nA slots=1", ":2: a is listed twice"),
        ("a slots=1", "has no node of rank 1"),
        ("", "has no node of rank 1"),
    ],
)
def test_a_bad_hostfile_is_refused_with_its_cause(text, message, tmp_path):
    result = launch(tmp_path, text.encode())
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
