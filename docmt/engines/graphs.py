"""Running a search step as one CUDA graph: launching its few hundred kernels takes longer than they run."""

from collections.abc import Callable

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
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph):  # Records without running.
                self._step()
        self._graph.replay()
