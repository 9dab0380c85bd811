"""Running a search step as one CUDA graph: launching its few hundred kernels takes longer than they run."""

from collections.abc import Callable
from functools import cache
from threading import Lock

import torch

Step = Callable[[], None]
_RECORDING = Lock()


class Graphs:
    """Those of one batch. As it shrinks, each takes over the room for temporaries from the one before."""

    def __init__(self) -> None:
        self._latest: torch.cuda.CUDAGraph | None = None

    def replayed(self, step: Step) -> Step:
        """It is run once, which compiles and loads its kernels, and from then on is replayed."""
        is_warm, graph = False, None

        def run() -> None:  # By holding `step`, it keeps alive the tensors that the graph reads and writes.
            nonlocal is_warm, graph
            if not is_warm:
                is_warm = True
                return step()
            graph = self._latest = graph or _record(step, self._latest)
            return graph.replay()

        return run


def idle_bytes() -> int:
    """What torch keeps of the GPU's memory without using it."""
    return torch.cuda.memory_reserved() - torch.cuda.memory_allocated()


def _record(step: Step, earlier: torch.cuda.CUDAGraph | None) -> torch.cuda.CUDAGraph:
    """Without running it. `torch.cuda.graph` would hand back all idle memory first, which is slow to get again."""
    graph = torch.cuda.CUDAGraph()
    with _RECORDING, torch.cuda.stream(_recording_stream()):
        if idle_bytes() > torch.cuda.mem_get_info()[0]:  # None can be handed back during the recording.
            torch.cuda.empty_cache()
        graph.capture_begin(earlier.pool() if earlier else None, capture_error_mode="thread_local")
        try:
            step()
        finally:
            graph.capture_end()
    return graph


@cache
def _recording_stream() -> torch.cuda.Stream:
    """The default stream cannot be recorded."""
    return torch.cuda.Stream()
