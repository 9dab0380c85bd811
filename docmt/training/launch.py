"""Starting ranks: one per local GPU, or as SLURM has placed them. Other launchers set the variables themselves."""

import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from docmt.training.stopping import exit_status, passing_signals, start_docmt

# Ranks that docmt starts meet through a file, which needs no free port.
RENDEZVOUS_VARIABLE = "DOCMT_RENDEZVOUS"
# When a rank has failed, the others get this long to end by themselves.
_GRACE_SECONDS = 20


def slurm_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """torch's variables for a task of `srun`. A step with one task is left to use its GPUs by itself."""
    if "RANK" in environment or int(environment.get("SLURM_STEP_NUM_TASKS", "1")) == 1:
        return {}
    # The first host of a list such as gpu[03-05,09],big1.
    first_host = re.sub(r"\[(\d+)[^\]]*\]", r"\1", environment["SLURM_STEP_NODELIST"]).split(",")[0]
    return {
        "RANK": environment["SLURM_PROCID"],
        "WORLD_SIZE": environment["SLURM_STEP_NUM_TASKS"],
        "LOCAL_RANK": environment["SLURM_LOCALID"],
        "MASTER_ADDR": environment.get("MASTER_ADDR", first_host),
        "MASTER_PORT": environment.get("MASTER_PORT", str(20_000 + int(environment["SLURM_JOB_ID"]) % 10_000)),
    }


def run_local_ranks(ranks: int, arguments: list[str]) -> int:
    """Run `docmt` with the arguments once per rank, passing signals on. Returns the first failure's status."""
    with TemporaryDirectory() as scratch:
        shared = {"OMP_NUM_THREADS": str(max((os.cpu_count() or 1) // ranks, 1)), **os.environ}
        shared |= {"WORLD_SIZE": str(ranks), RENDEZVOUS_VARIABLE: str(Path(scratch, "store"))}
        workers = [
            start_docmt(arguments, env=shared | {"RANK": str(rank), "LOCAL_RANK": str(rank)}) for rank in range(ranks)
        ]
        status, deadline = 0, float("inf")
        with passing_signals(workers):
            while None in (statuses := [worker.poll() for worker in workers]) and time.monotonic() < deadline:
                if not status and (status := next(filter(None, statuses), 0)):
                    deadline = time.monotonic() + _GRACE_SECONDS
                time.sleep(0.1)
        for worker in workers:
            worker.kill()
            worker.wait()
        return exit_status(status or next(filter(None, statuses), 0))
