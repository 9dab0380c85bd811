"""The frozen memory of a split: computed once, kept on disk, and read back a passage at a time."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save

from docmt.errors import UserError
from docmt.models.memory.reach import Readers, find_readers
from docmt.models.memory.states import Memory, concatenate
from docmt.progress import track
from docmt.staging import remove_drafts, staged
from docmt.training.cluster import Cluster
from docmt.vocabulary.card import MemoryDesign
from docmt.windows import Integers, offsets_of

_SENTENCES_PER_FILE = 1024


class MemoryStore:
    def __init__(self, folder: Path, bounds: Integers, design: MemoryDesign) -> None:
        self.folder, self.bounds, self.design = folder, bounds, design

    def fill(self, compute: Callable[[range], Memory], expected_bytes: int, cluster: Cluster) -> None:
        """Write the files that are missing. Every rank must call this, and takes a share of them."""
        missing = cluster.on_first(lambda: self._find_missing(expected_bytes))
        own = missing[cluster.rank :: cluster.ranks]
        with track(f"Remembering {self.folder.name}", sum(map(len, own)), "sentences") as advance:
            for sentences in own:
                memory = compute(sentences)
                arrays = {"offsets": offsets_of(memory.lengths), "blank": memory.blank}
                tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
                with staged(self._file(sentences.start)) as draft:
                    draft.write_bytes(save(tensors | {"states": memory.states.cpu()}))
                advance(len(sentences))
        cluster.wait()

    def read(self, sentences: Integers, device: torch.device) -> tuple[Memory, Readers]:
        """All that these sentences can reach, and their places in it."""
        held, readers = find_readers(sentences, self.bounds, self.design)
        cuts = np.flatnonzero((np.diff(held) > 1) | (held[1:] % _SENTENCES_PER_FILE == 0)) + 1
        return concatenate([self._read_run(run[0], len(run), device) for run in np.split(held, cuts)]), readers

    def _read_run(self, first: int, count: int, device: torch.device) -> Memory:
        start = first % _SENTENCES_PER_FILE
        with safe_open(self._file(first), "pt") as file:
            offsets = file.get_tensor("offsets")[start : start + count + 1].numpy()
            states = file.get_slice("states")[int(offsets[0]) : int(offsets[-1])]
            return Memory(states.to(device), np.diff(offsets), file.get_tensor("blank")[start : start + count].numpy())

    def _find_missing(self, expected_bytes: int) -> list[range]:
        self.folder.mkdir(parents=True, exist_ok=True)
        remove_drafts(self.folder)
        total = int(self.bounds[-1])
        starts = [start for start in range(0, total, _SENTENCES_PER_FILE) if not self._file(start).exists()]
        missing = [range(start, min(start + _SENTENCES_PER_FILE, total)) for start in starts]
        needed, free = expected_bytes * sum(map(len, missing)) / total, shutil.disk_usage(self.folder).free
        if needed > free:
            raise UserError(
                f"The memory in {self.folder} needs about {needed / 2**30:.1f} GiB, and that disk has "
                f"{free / 2**30:.1f} free. Make room and run the same command, or give --out a folder on another disk."
            )
        return missing

    def _file(self, sentence: int) -> Path:
        return self.folder / f"{sentence // _SENTENCES_PER_FILE}.safetensors"
