"""Choosing between a Triton kernel and its twin."""

from collections.abc import Callable
from typing import TypeVar

from docmt.errors import first_line
from docmt.progress import log

Kernel = TypeVar("Kernel")


def kernel_or_twin(launched: Callable[[], Kernel], twin: Kernel, purpose: str) -> Kernel:
    """`launched` imports and tries the kernel. Triton builds its launcher with a C compiler, if there is one."""
    try:
        return launched()
    except Exception as error:  # Triton passes on the errors of its compiler and its driver.
        log.warning("Triton does not run here (%s), so %s is slower.", first_line(error), purpose)
        return twin
