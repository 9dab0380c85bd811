"""Times `docmt score` beside `sacrebleu --paired-bs`, as whole commands on the same plain-text files.

    python -m benchmarks.score REFERENCE HYP... [--metrics bleu bleu,chrf ter] [--copies N] [--rounds N]

Both draw 1,000 bootstrap samples. sacreBLEU runs with one process and with one per core, and its better time counts.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from docmt.cli.tables import print_table
from docmt.document import clean_segment
from docmt.files import read_lines


def fastest(command: list[str], rounds: int) -> tuple[float, str]:
    """The least seconds that a Python module takes, and what it prints."""
    seconds = []
    for _ in range(rounds):
        started = time.perf_counter()
        output = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True, check=True).stdout
        seconds.append(time.perf_counter() - started)
    return min(seconds), output


def measure(reference: str, outputs: list[str], metrics: list[str], rounds: int) -> list[str]:
    options = [f"--metric={name.replace('bleu', 's-bleu')}" for name in metrics]
    seconds, ours = fastest(["docmt", "score", *outputs, "--ref", reference, "--json", *options], rounds)
    peer = ["sacrebleu", reference, "-i", *outputs, "-m", *metrics, "--paired-bs", "-f", "text", "-w", "4"]
    (alone, theirs), (parallel, _) = (fastest([*peer, f"--paired-jobs={jobs}"], rounds) for jobs in (1, os.cpu_count()))
    our_scores = [score["score"] for system in json.loads(ours) for score in system["metrics"].values()]
    # Its table is read, since sacreBLEU 2.6 fails to write JSON for a paired chrF or TER.
    their_scores = re.findall(r"(\d+\.\d{4}) \(", theirs)
    gaps = [abs(our - float(their)) for our, their in zip(our_scores, their_scores, strict=True)]
    times = (f"{value:.2f}" for value in (seconds, alone, parallel))
    return [" + ".join(metrics), *times, f"{min(alone, parallel) / seconds:.1f}x", f"{max(gaps):.4f}"]


def write_copies(path: Path, copy: Path, copies: int) -> str:
    """In NFC, as docmt reads it. Each further copy's lines differ in their last word, so no cache holds them."""
    lines = [*map(clean_segment, read_lines(path))]
    copy.write_text("".join(f"{line}{f' {n}' * bool(n)}\n" for n in range(copies) for line in lines), encoding="utf-8")
    return str(copy)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--metrics", nargs="+", default=["bleu", "bleu,chrf"])
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        files = [write_copies(path, Path(scratch, f"{n}.txt"), given.copies) for n, path in enumerate(given.files)]
        rows = [measure(files[0], files[1:], metrics.split(","), given.rounds) for metrics in given.metrics]
    print_table(["Metrics", "docmt s", "sacreBLEU s", "In parallel s", "Speed-up", "Score gap"], rows)
