"""The interpreter accepts code that the compiler refuses, and compiling needs no GPU."""

import os
import subprocess
import sys

import pytest


def compiled_size(kernel, types, constants, warps, cache):
    """The bytes of `module.kernel` for an H100."""
    pytest.importorskip("triton")
    module, name = kernel.split(".")
    script = f"""
import triton
from triton.backends.compiler import GPUTarget
from docmt.kernels.{module} import {name} as kernel
source = triton.compiler.ASTSource(kernel, dict(zip(kernel.arg_names, {types.split()}, strict=True)), {constants})
print(len(triton.compile(source, GPUTarget("cuda", 90, 32), dict(num_warps={warps})).asm["cubin"]))
"""
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(cache)}
    return int(subprocess.check_output([sys.executable, "-c", script], env=environment))
