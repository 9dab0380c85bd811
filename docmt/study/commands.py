"""Running another docmt command in a process of its own, which gives back all of the GPU when it ends."""

import shlex
import sys

from docmt.progress import log
from docmt.training.stopping import exit_status, passing_signals, start_docmt


class Interrupted(Exception):
    """A command has failed and said why, or a signal has stopped it."""

    def __init__(self, status: int) -> None:
        self.status = status


def run_docmt(*arguments: object) -> None:
    """Passes signals on, so that training saves before it stops."""
    words = [*map(str, arguments)]
    log.info("$ docmt %s", shlex.join(words))
    command = start_docmt(words, stdout=sys.stderr)
    with passing_signals([command]) as received:
        status = command.wait()
    if received or status:
        raise Interrupted(exit_status(-received[0] if received else status))
