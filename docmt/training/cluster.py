"""This process's place among the ranks. Without a launcher it is the only one."""

import atexit
import ctypes
import logging
import os
import platform
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

Value = TypeVar("Value")


@dataclass(frozen=True)
class Cluster:
    rank: int
    ranks: int
    device: torch.device

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def total(self, values: Tensor) -> Tensor:
        """The sum over all ranks."""
        values = values.to(self.device, torch.float64, copy=True)
        dist.all_reduce(values)
        return values

    def agree(self, value: Value) -> Value:
        """The first rank's value."""
        box = [value]
        dist.broadcast_object_list(box, src=0)
        return box[0]


@cache
def join_cluster() -> Cluster:
    on_gpu = torch.cuda.is_available()
    backend = "nccl" if on_gpu else "gloo"
    os.environ.setdefault("DS_ACCELERATOR", "cuda" if on_gpu else "cpu")
    os.environ.setdefault("LOCAL_RANK", "0")
    with redirect_stdout(sys.stderr):  # DeepSpeed's logger binds to standard output as it is imported.
        import deepspeed
    deepspeed.utils.logger.setLevel(logging.ERROR)
    # This operator would be compiled at start-up, and a machine need not have a compiler.
    deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"])) if on_gpu else torch.device("cpu")
    if on_gpu:
        torch.cuda.set_device(device)
    elif platform.libc_ver()[0] == "glibc":
        _keep_freed_memory()
    if "RANK" not in os.environ:
        # One process needs no port to meet on, and nothing to listen for beyond this machine.
        if sys.platform == "linux":
            os.environ.setdefault(f"{backend.upper()}_SOCKET_IFNAME", "lo")
        dist.init_process_group(backend, store=dist.HashStore(), rank=0, world_size=1)
    deepspeed.init_distributed(backend, auto_mpi_discovery=False)
    atexit.register(dist.destroy_process_group)
    return Cluster(dist.get_rank(), dist.get_world_size(), device)


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and faulting it in again costs a tenth of a step."""
    trim_threshold, most_mappings = -1, -4  # M_TRIM_THRESHOLD and M_MMAP_MAX of malloc.h
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(trim_threshold, 2**31 - 1)
    mallopt(most_mappings, 0)
