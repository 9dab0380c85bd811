"""This process's place among the ranks. Without a launcher it is the only one."""

import logging
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, cast

import psutil
import torch
import torch.distributed as dist
from torch import Tensor

from docmt.allocator import keep_freed_memory
from docmt.errors import UserError
from docmt.training.launch import RENDEZVOUS_VARIABLE
from docmt.training.stopping import find_launchers

# NCCL gives up after ten minutes, and one rank may need longer to convert, fit or write a large model.
_LONGEST_WAIT = timedelta(hours=2)


@dataclass(frozen=True)
class Cluster:
    rank: int
    ranks: int
    device: torch.device
    launchers: list[psutil.Process]
    # All ranks, for waiting while some of them work. The step's collectives keep their short timeout.
    patient_group: dist.ProcessGroup

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def leave(self) -> None:
        """Only when all ranks are leaving: after a failure on one, this would wait for the others for ever."""
        self.wait()
        dist.destroy_process_group()

    def wait(self) -> None:
        """Until all ranks are here."""
        dist.barrier(self.patient_group, device_ids=[self.device.index] if self.device.type == "cuda" else None)

    def total(self, values: Tensor) -> Tensor:
        """The sum over all ranks."""
        values = values.to(self.device, torch.float64, copy=True)
        dist.all_reduce(values)
        return values

    def largest(self, value: int) -> int:
        """The largest of all ranks' values."""
        values = torch.tensor(value, device=self.device)
        dist.all_reduce(values, dist.ReduceOp.MAX)
        return int(values)

    def on_first[Value](self, action: Callable[[], Value]) -> Value:
        """Act on the first rank alone. All ranks get the result, or the error, so that none waits for ever."""
        outcome: list[Any] = [None, None]
        try:
            if self.is_first:
                outcome[0] = action()
        except BaseException as error:
            is_users = isinstance(error, UserError | OSError)  # Others may not survive pickling.
            outcome[1] = error if is_users else UserError(f"The first rank failed, and its output says why: {error!r}")
            raise
        finally:
            if self.ranks > 1:
                dist.broadcast_object_list(outcome, src=0, group=self.patient_group)
        if outcome[1] is not None:
            raise outcome[1]
        return outcome[0]


def local_ranks(wanted: int | None) -> int:
    """How many ranks this process has to start: 1 if it is a rank itself."""
    gpus = torch.cuda.device_count()
    # The count comes from the driver's own tools, which also answer where the driver is too old for this torch.
    if gpus and not torch.cuda.is_available():
        raise UserError(
            f"This machine shows {gpus} GPU(s), but torch {torch.__version__} cannot use them. Install a torch that "
            "fits their driver, or set CUDA_VISIBLE_DEVICES= to train on the CPU."
        )
    if wanted and gpus and wanted > gpus:
        raise UserError(f"--devices is {wanted}, but this machine shows {gpus} GPU(s). Lower it.")
    return 1 if "RANK" in os.environ else wanted or gpus or 1


@cache
def join_cluster() -> Cluster:
    on_gpu = torch.cuda.is_available()
    backend = "nccl" if on_gpu else "gloo"
    os.environ.setdefault("DS_ACCELERATOR", "cuda" if on_gpu else "cpu")
    launchers = find_launchers(started_by_docmt=RENDEZVOUS_VARIABLE in os.environ)
    with redirect_stdout(sys.stderr):  # DeepSpeed's logger binds to standard output as it is imported.
        import deepspeed
    deepspeed.utils.logger.setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", category=FutureWarning, module="torch.distributed")  # About its calls.
    if not on_gpu:  # This operator would be compiled at start-up, and a machine need not have a compiler.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
    device = _take_device(on_gpu)
    if "RANK" not in os.environ:
        _meet_locally(backend, dist.HashStore(), rank=0, ranks=1)
    elif RENDEZVOUS_VARIABLE in os.environ:
        rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        _meet_locally(backend, dist.FileStore(os.environ[RENDEZVOUS_VARIABLE], ranks), rank, ranks)
    deepspeed.init_distributed(backend, auto_mpi_discovery=False)
    patient_group = cast(dist.ProcessGroup, dist.new_group(timeout=_LONGEST_WAIT))  # Every rank is a member.
    return Cluster(dist.get_rank(), dist.get_world_size(), device, launchers, patient_group)


def _take_device(on_gpu: bool) -> torch.device:
    local_rank = int(os.environ.setdefault("LOCAL_RANK", "0"))
    if not on_gpu:
        keep_freed_memory()
        return torch.device("cpu")
    # A scheduler may show each task its own GPU only, and DeepSpeed takes LOCAL_RANK for the GPU's number.
    device = torch.device("cuda", local_rank % torch.cuda.device_count())
    os.environ["LOCAL_RANK"] = str(device.index)
    torch.cuda.set_device(device)
    return device


def _meet_locally(backend: str, store: dist.Store, rank: int, ranks: int) -> None:
    """Ranks on one machine need no port to meet on, and nothing to listen for beyond it."""
    if sys.platform == "linux":
        os.environ.setdefault(f"{backend.upper()}_SOCKET_IFNAME", "lo")
    dist.init_process_group(backend, store=store, rank=rank, world_size=ranks)
