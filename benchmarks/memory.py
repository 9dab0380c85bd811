"""Times memory models beside the sentence model: a training update, a translation, and one very long document.

    python -m benchmarks.memory --documents 'ted/en-de/*dev2010*'

The memory models get only the timed updates. Their gates are still almost closed, so all sides write nearly the
same translation, and the difference in time is the memory's. An empty --attentions, --beams or --lengths leaves
that part out, and --work keeps the models for another call.
"""

import argparse
import gc
import json
import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

import transformers

from benchmarks.hardware import hardware
from benchmarks.train import EXAMPLES
from docmt.choices import DEFAULT_BEAM, MemorySide
from docmt.cli.tables import print_table
from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.prepare import prepare
from docmt.models.checkpoint import serialize_weights
from docmt.training.cluster import join_cluster
from docmt.training.job import set_up
from docmt.training.run import Run
from docmt.translation.translator import Translator

SIDES = get_args(MemorySide)
ATTENTIONS = ["sentence", "word", "sparse-sparse", "sparse-soft"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gib: float


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--documents", required=True, help="a PATTERN of English and German documents")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--attentions", nargs="*", default=ATTENTIONS, help="the last one translates")
    parser.add_argument("--batch-tokens", type=int, default=4096)
    parser.add_argument("--updates", type=int, default=2, help="timed after one to warm up")
    parser.add_argument("--translated", type=int, default=3, help="how many of the documents")
    parser.add_argument("--beams", type=int, nargs="*", default=[DEFAULT_BEAM, 1])
    parser.add_argument("--lengths", type=int, nargs="*", default=[500, 5000], help="of the long document")
    parser.add_argument("--long-side", choices=SIDES, default="decoder")
    parser.add_argument("--long-beam", type=int, default=1)
    return parser.parse_args()


def time_updates(work: Path, requested: dict, updates: int) -> float:
    """Seconds per 1,000 target tokens. The runs of one side share a folder, and so their frozen memory."""
    run, cluster = Run(work / requested.get("memory_side", "none")), join_cluster()
    job = set_up(Dataset(work / "data"), Run(work / "unused"), requested, cluster)
    engine = job.start_engine(cluster)
    job.fill_memory(run, cluster)
    seconds = []
    for number in range(1, updates + 2):
        started = time.perf_counter()
        tokens = engine.update(job.train, job.plan, number)["tokens"]
        seconds.append((time.perf_counter() - started) * 1000 / tokens)
    model = job.vocabulary, engine.step.model.architecture
    run.save_model(serialize_weights(engine.weights(), *model), job.card(number, 0.0), *model)
    del engine
    gc.collect()
    return statistics.median(seconds[1:])


def time_translation(run: Path, documents: list[list[str]], beam: int, engine: str) -> Cost:
    """Once the weights have loaded."""
    transformers.logging.disable_progress_bar()
    translator = Translator(run, beam=beam, engine=engine)
    translator.translate([documents[0][:2]])
    wall, cpu = time.perf_counter(), time.process_time()
    translator.translate(documents)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return Cost(time.perf_counter() - wall, time.process_time() - cpu, peak)


def compare_training(work: Path, arguments: argparse.Namespace) -> None:
    # So low a rate leaves the translations as they are.
    shared = {"objective": "main", "batch_tokens": arguments.batch_tokens, "learning_rate": 1e-7}
    alone = time_updates(work, shared | {"context": "none"}, arguments.updates)
    rows = [["none", f"{alone:.2f}", "1.00x"]]
    for side, attention in product(SIDES, arguments.attentions):
        seconds = time_updates(work, shared | {"memory_side": side, "memory_attention": attention}, arguments.updates)
        rows.append([f"{side}, {attention}", f"{seconds:.2f}", f"{seconds / alone:.2f}x"])
    print_table(["Training", "Seconds per 1,000 tokens", "Cost"], rows)


def compare_translation(work: Path, documents: list[list[str]], beams: list[int]) -> None:
    rows = []
    for beam in beams:
        seconds = {side: time_translation(work / side, documents, beam, "torch").seconds for side in ("none", *SIDES)}
        rows += [[side, str(beam), f"{own:.1f}", f"{own / seconds['none']:.2f}x"] for side, own in seconds.items()]
    print_table([f"Translating {sum(map(len, documents))} segments", "Beam", "Seconds", "Cost"], rows)


def grow_document(work: Path, segments: list[str], arguments: argparse.Namespace) -> None:
    rows = []
    for length in arguments.lengths:
        # Numbered, since a repeated sentence is drafted only once.
        document = [f"{number} {text}" for number, text in zip(range(length), cycle(segments))]
        job = work / arguments.long_side, [document], arguments.long_beam, "auto"
        # A process of its own, which does not inherit this one's peak.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            cost = pool.submit(time_translation, *job).result()
        rows.append([f"{length:,}", f"{1000 * cost.cpu_seconds / length:.0f}", f"{cost.peak_gib:.2f}"])
    print_table(["One document's segments", "CPU ms each", "Peak GiB"], rows)


def main(work: Path, arguments: argparse.Namespace) -> None:
    languages = Languages("en", "de", [])
    transformers.logging.disable_progress_bar()
    given, small = SplitFiles([arguments.documents]), SplitFiles([str(EXAMPLES / "dev.jsonl")])
    prepare(work / "data", {"train": given, "dev": small}, languages, arguments.model, seed=1)
    prepare(work / "text", {"train": small, "dev": given}, languages, arguments.model, seed=1)
    documents = [json.loads(line)["en"] for line in (work / "text/dev.jsonl").read_bytes().splitlines()]
    if arguments.attentions:
        compare_training(work, arguments)
    if arguments.beams:
        compare_translation(work, documents[: arguments.translated], arguments.beams)
    if arguments.lengths:
        grow_document(work, [*chain.from_iterable(documents)], arguments)
    print(f"{arguments.model}; {hardware()}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        options = parse_arguments()
        main(options.work or Path(scratch), options)
