"""Timing a whole docmt command."""

import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from tempfile import TemporaryFile
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def run_docmt(*arguments):
    """The peak is never below the caller's own, so prepare large inputs `apart`."""
    with TemporaryFile("w+") as printed:
        started = time.perf_counter()
        command = [sys.executable, "-m", "docmt", *arguments]
        process = subprocess.Popen(command, stdout=printed, stderr=printed)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            printed.seek(0)
            sys.exit(f"docmt {arguments[0]} failed:\n{printed.read()}")
    return Usage(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**10)


def apart(function, *arguments):
    """In a process of its own, whose memory and threads end with it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
