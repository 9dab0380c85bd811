"""Times `train`, `study` and a memory model's `translate` at two sizes of corpus, to show how time and memory grow.

    python -m benchmarks.runs NTREX

The model is scratch:tiny, so that docmt's own work is a large share. Every run has one epoch, and dev and test are a
tenth as large as the training data.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import run_docmt
from benchmarks.corpus_files import WRITERS
from benchmarks.growth import DOCUMENT_SEGMENTS, documents_of
from docmt.cli.tables import print_table

ONE_EPOCH = "--epochs", "1", "--batch-tokens", "1024"


def prepare(ntrex, segments, folder):
    held_out = max(segments // 10 // DOCUMENT_SEGMENTS, 1)
    documents = documents_of(ntrex, segments + 2 * held_out * DOCUMENT_SEGMENTS)
    splits = {
        "dev": documents[:held_out],
        "test": documents[held_out : 2 * held_out],
        "train": documents[2 * held_out :],
    }
    for name, own in splits.items():
        (folder / name).mkdir()
        WRITERS["text"](folder / name, own)
    files = [f"--{name}={folder / name}" for name in splits]
    run_docmt("prepare", "--out", folder / "data", "--src", "en", "--tgt", "de", "--model", "scratch:tiny", *files)
    return folder / "data"


def usages(ntrex, segments, folder):
    data, run, memory = prepare(ntrex, segments, folder), folder / "run", folder / "memory"
    commands = {
        "train": ["train", data, "--out", run, *ONE_EPOCH],
        "train a memory": ["train", data, "--out", memory, "--model", run, "--context", "memory", *ONE_EPOCH],
        "translate with it": ["translate", memory, data / "test.jsonl", "--context", "memory"],
        "study of two variants": [
            *("study", data, "--out", folder / "study", "--seeds", "1", *ONE_EPOCH),
            *("--variant", "main,none", "--variant", "main,window"),
        ],
    }
    return {name: run_docmt(*command) for name, command in commands.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ntrex", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[400, 4_000], help="in training segments")
    arguments, found = parser.parse_args(), []
    for segments in arguments.sizes:
        with TemporaryDirectory() as scratch:
            found.append(usages(arguments.ntrex, segments, Path(scratch)))
    rows = [
        [
            name,
            *(
                " / ".join(f"{getattr(size[name], figure):.0f}" for size in found)
                for figure in ("cpu_seconds", "peak_mib")
            ),
        ]
        for name in found[0]
    ]
    print_table(["Command", "CPU s", "MiB"], rows)


if __name__ == "__main__":
    main()
