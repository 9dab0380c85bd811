"""The line that says on what a benchmark ran."""

from importlib.metadata import version

import cpuinfo
import torch


def hardware(*libraries: str) -> str:
    """With the versions of torch, transformers and any other `libraries`."""
    if torch.cuda.is_available():
        device = torch.cuda.get_device_name()
    else:
        device = f"{cpuinfo.get_cpu_info()['brand_raw']}, {torch.get_num_threads()} threads"
    return f"{device}; " + ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", *libraries))
