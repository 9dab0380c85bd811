"""Noticing that a run should save and stop: a signal came, or its launcher is gone."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)


class Stopped(Exception):
    """The run has saved a checkpoint and stopped before its end."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def find_launchers(started_by_docmt: bool) -> list[psutil.Process]:
    """The processes that launched this rank. Any other parent, such as a shell, is free to exit.

    SIGTERM to `deepspeed` reaches no rank, and SIGKILL to any launcher cannot, so ranks look for themselves.
    """
    ancestors = psutil.Process().parents()
    command = ancestors[0].as_dict(["cmdline"], ad_value=[])["cmdline"] if ancestors else []
    if "deepspeed.launcher.launch" in command:  # `deepspeed` starts this module, which starts the ranks.
        return ancestors[:2]
    return ancestors[:1] if started_by_docmt or "TORCHELASTIC_RUN_ID" in os.environ else []


@contextmanager
def stop_requests(launchers: list[psutil.Process]) -> Iterator[Callable[[], int]]:
    """A function that gives the signal to stop for, or 0. A second Ctrl-C stops at once."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    def pending() -> int:
        if not all(map(_is_alive, launchers)):
            return signal.SIGTERM
        return received[0] if received else 0

    previous = {number: signal.signal(number, note) for number in STOP_SIGNALS}
    try:
        yield pending
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
