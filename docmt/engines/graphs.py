"""Running a search step as one CUDA graph: launching its few hundred kernels takes longer than they run."""

from collections.abc import Callable
from functools import cache
from threading import Lock

import torch


class Replayed:
    """A step that is run once, which compiles and loads its kernels, and from then on is replayed."""

    def __init__(self, step: Callable[[], None]) -> None:
        self._step = step  # It also keeps alive the tensors that the graph reads and writes.
        self._warm = False
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        if not self._warm:
            self._step()
            self._warm = True
            return
        if self._graph is None:
            self._graph = _recorder().record(self._step)
        self._graph.replay()


def idle_bytes() -> int:
    """What torch keeps of the GPU's memory without using it."""
    return torch.cuda.memory_reserved() - torch.cuda.memory_allocated()


class _Recorder:
    """`torch.cuda.graph` hands back all idle memory each time, which takes longer than a short search."""

    def __init__(self) -> None:
        self._stream, self._lock = torch.cuda.Stream(), Lock()  # The default stream cannot be recorded.
        # Each graph takes over the room for temporaries from the one before, which has to be alive for that.
        self._latest: torch.cuda.CUDAGraph | None = None

    def record(self, step: Callable[[], None]) -> torch.cuda.CUDAGraph:
        """Without running it."""
        graph = torch.cuda.CUDAGraph()
        with self._lock, torch.cuda.stream(self._stream):
            if idle_bytes() > torch.cuda.mem_get_info()[0]:  # None can be handed back during the recording.
                torch.cuda.empty_cache()
            graph.capture_begin(self._latest.pool() if self._latest else None, capture_error_mode="thread_local")
            try:
                step()
            finally:
                graph.capture_end()
            self._latest = graph
        return graph


_recorder = cache(_Recorder)
