"""Running another docmt command in a process of its own, which gives back all of the GPU when it ends."""

import shlex
import signal
import subprocess
import sys

from docmt.progress import log
from docmt.training.stopping import STOP_SIGNALS


class Interrupted(Exception):
    """A command has failed and said why, or a signal has stopped it."""

    def __init__(self, status: int) -> None:
        self.status = status


def run_docmt(*arguments: object) -> None:
    """Passes signals on, so that training saves before it stops."""
    words, received = ["docmt", *map(str, arguments)], []
    log.info("$ %s", shlex.join(words))
    # Out of the terminal's process group, the command gets Ctrl-C once, from here.
    command = subprocess.Popen([sys.executable, "-m", *words], stdout=sys.stderr, process_group=0)

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        command.send_signal(signal.SIGTERM if number == signal.SIGHUP else number)

    # Under nohup a hang-up is ignored, and has to stay so.
    numbers = [number for number in (*STOP_SIGNALS, signal.SIGHUP) if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, pass_on) for number in numbers}
    status = command.wait()
    for number, handler in previous.items():
        signal.signal(number, handler)
    if received or status:
        raise Interrupted(128 + received[0] if received else status if status > 0 else 128 - status)
