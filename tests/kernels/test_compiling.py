"""The interpreter accepts code that the compiler refuses, and compiling needs no GPU."""

import os
import subprocess
import sys

import pytest


# An H100, and a GeForce card, which has the least shared memory.
@pytest.mark.parametrize(("capability", "shared_kib", "head_width"), [(90, 227, 64), (86, 99, 128)])
def test_every_kernel_compiles_and_fits(capability, shared_kib, head_width, tmp_path):
    pytest.importorskip("triton")
    command = [sys.executable, "-m", "tests.kernels.compiling", str(capability), str(head_width), "gated-gelu"]
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""}
    needs = [line.split() for line in subprocess.check_output(command, env=environment, text=True).splitlines()]
    assert len({name for name, _ in needs}) == 9
    assert [name for name, shared in needs if int(shared) > shared_kib * 1024] == []
