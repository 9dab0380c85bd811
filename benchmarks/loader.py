"""Times the data loader alone, on corpora of growing size: start-up, an update's batches, and memory.

    python -m benchmarks.loader [SENTENCES]...

The tokens are random, in documents of 100 sentences of about 28 tokens. Updates are TPD+MKL windows.
"""

import sys
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.train import EXAMPLES, LANGUAGES
from docmt.cli.tables import print_table
from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import SplitFiles
from docmt.corpus.prepare import prepare
from docmt.training.batches import collate
from docmt.training.cluster import join_cluster
from docmt.training.job import set_up
from docmt.training.run import Run
from docmt.windows import offsets_of

UPDATES, BATCH_TOKENS = 50, 4096


def write_dataset(folder: Path, sentences: int) -> None:
    prepare(folder, {"train": SplitFiles([str(EXAMPLES / "train.jsonl")])}, LANGUAGES, "scratch:tiny", seed=1)
    draw = np.random.default_rng(0)
    offsets = offsets_of(draw.gamma(2.5, 11, sentences).astype(np.int64) + 1)
    np.save(folder / "train/bounds.npy", np.union1d(np.arange(0, sentences, 100), [sentences]))
    for path in folder.glob("train/*.offsets.npy"):
        np.save(path, offsets)
    for path in folder.glob("train/*.tokens.npy"):
        np.save(path, draw.integers(300, 900, offsets[-1], dtype=np.int32))


def load(work: Path) -> tuple[float, float]:
    """The seconds until the first update's windows are known, and those that an update's batch then takes."""
    started, cluster = time.perf_counter(), join_cluster()
    job = set_up(Dataset(work / "data"), Run(work / "run"), {"batch_tokens": BATCH_TOKENS}, cluster)
    job.plan.windows(1)
    ready = time.perf_counter()
    for number in range(1, UPDATES + 1):
        windows, seed = job.plan.windows(number)
        collate([job.train.example(*window, seed) for window in windows.tolist()], job.train, cluster.device)
    return ready - started, (time.perf_counter() - ready) / UPDATES


def measure(sentences: int) -> list[str]:
    with TemporaryDirectory() as scratch:
        write_dataset(Path(scratch, "data"), sentences)
        # The first round does the imports. Tracing slows Python down, so memory has a round of its own.
        load(Path(scratch))
        tracemalloc.start()
        load(Path(scratch))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        start_up, update = load(Path(scratch))
    return [f"{sentences:,}", f"{start_up:.2f}", f"{update * 1000:.1f}", f"{peak / 2**20:.0f}"]


if __name__ == "__main__":
    sizes = [*map(int, sys.argv[1:])] or [50_000, 500_000, 5_000_000]
    print_table(["Sentences", "Start-up s", "Update ms", "Peak heap MiB"], [*map(measure, sizes)])
