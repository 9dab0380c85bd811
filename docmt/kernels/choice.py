"""Choosing between the Triton kernels and their twins."""

from functools import cache

import torch

from docmt.errors import first_line
from docmt.progress import log

# Where the kernels are used. Under Triton's interpreter, a CPU can run them too.
KERNEL_DEVICES = {"cuda"}


def uses_kernels(device: torch.device) -> bool:
    return device.type in KERNEL_DEVICES and _runs_triton(device)


@cache
def _runs_triton(device: torch.device) -> bool:
    """Triton builds its launcher with a C compiler, which a machine may lack."""
    try:
        from docmt.kernels.logit_loss import LossWeights
        from docmt.kernels.logit_loss_triton import logit_loss_triton

        ones = torch.ones(1, 1, device=device)
        logit_loss_triton(ones.repeat(1, 1, 32), ones[0].long(), ones, LossWeights(0.0), 1.0)
    except Exception as error:  # Triton passes on the errors of its compiler and its driver.
        log.warning("Triton does not run here (%s), so the GPU is slower.", first_line(error))
        return False
    return True
