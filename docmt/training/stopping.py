"""Having a run save and stop, in this process or a child: a signal came, or its launcher is gone."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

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

    with _handling(STOP_SIGNALS, note):
        yield pending


@contextmanager
def passing_signals(children: Sequence[subprocess.Popen]) -> Iterator[list[int]]:
    """Have the children save and stop when this process is told to stop. Gives the signals that have come."""
    received: list[int] = []

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        for child in children:
            child.send_signal(signal.SIGTERM if number == signal.SIGHUP else number)

    # Under nohup a hang-up is ignored, and has to stay so.
    hang_up = [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)
    with _handling([*STOP_SIGNALS, *hang_up], pass_on):
        yield received


def start_docmt(arguments: Sequence[str], **options: Any) -> subprocess.Popen:
    """Out of the terminal's process group, it gets Ctrl-C once, through `passing_signals`."""
    return subprocess.Popen([sys.executable, "-m", "docmt", *arguments], process_group=0, **options)


def exit_status(returncode: int) -> int:
    """As a shell reports it."""
    return returncode if returncode >= 0 else 128 - returncode


@contextmanager
def _handling(numbers: Sequence[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
