"""Times docmt's TPD+MKL update beside transformers', through the real data loader and DeepSpeed engine.

    python -m benchmarks.train                  a GPU: M2M100-418M's shape, chunks of 512; a CPU: t5-small
    python -m benchmarks.train --train 'ted/*'  real English, German and French documents

Every side gets the same windows, dropout, precision and ZeRO stage, and is timed at rising micro-batch sizes.
"""

import argparse
import json
import multiprocessing
import random
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import sentencepiece
import torch
import transformers

from benchmarks.hardware import hardware
from benchmarks.peers import PEERS, PeerEngine
from docmt.cli.tables import print_table
from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.prepare import prepare
from docmt.models.checkpoint import write_model
from docmt.progress import console
from docmt.training.cluster import join_cluster
from docmt.training.engine import Engine
from docmt.training.job import Job, set_up
from docmt.training.run import Run
from docmt.training.settings import Settings

EXAMPLES = Path(__file__).parents[1] / "examples"
LANGUAGES = Languages("en", "de", ["fr"])
# Random weights in M2M100's architecture: vocabulary, width, layers and heads.
SHAPES = {
    "m2m100-418m": (128_112, 1024, 12, 16),
    "nllb-600m": (256_206, 1024, 12, 16),
    "m2m100-tiny": (1_000, 64, 2, 2),
}
DEFAULTS = {
    "cuda": {
        "model": "m2m100-418m",
        "context": "chunk",
        "batch_tokens": 14_000,
        "micro": [3_750, 7_500, 15_000],
        "peers": list(PEERS),
    },
    "cpu": {
        "model": "google-t5/t5-small",
        "context": "window",
        "batch_tokens": 1_024,
        "micro": [100, 200, 400, 1_200],
        "peers": ["plain", "batched", "tuned"],
    },
}


class Result(NamedTuple):
    micro: int
    # The main pair's target tokens per second.
    rate: float
    peak_gib: float
    first_loss: float


def parse_arguments(device: torch.device) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help=f"a MODEL, or random weights: {', '.join(SHAPES)}")
    parser.add_argument("--train", action="append", help="a PATTERN; by default, documents drawn from examples/")
    parser.add_argument("--context", choices=["none", "window", "chunk"])
    parser.add_argument("--batch-tokens", type=int)
    parser.add_argument("--micro", type=int, nargs="+", help="the values of --micro-batch-tokens to try")
    parser.add_argument("--precision", choices=["fp32", "bf16", "fp16"])
    parser.add_argument("--ds-config", help="for every side")
    parser.add_argument("--dropout", type=float, help="at 0, the sides' first losses must agree")
    parser.add_argument("--peers", nargs="+", choices=PEERS)
    parser.add_argument("--warmup", type=int, default=2)
    parser.add_argument("--updates", type=int, default=5)
    parser.set_defaults(**DEFAULTS[device.type])
    return parser.parse_args()


def example_sentences() -> list[tuple[str, ...]]:
    documents = map(json.loads, (EXAMPLES / "train.jsonl").read_text(encoding="utf-8").splitlines())
    return [row for document in documents for row in zip(*(document[code] for code in LANGUAGES.all), strict=True)]


def write_long_documents(path: Path) -> str:
    draw, sentences = random.Random(0), example_sentences()
    columns = (zip(*draw.choices(sentences, k=draw.randint(100, 300)), strict=True) for _ in range(100))
    path.write_text("\n".join(json.dumps(dict(zip(LANGUAGES.all, sides, strict=True))) for sides in columns))
    return str(path)


def write_random_model(shape: str, folder: Path) -> str:
    """The tokenizer is small, but the embedding and the output projection have the full vocabulary."""
    rows, width, layers, heads = SHAPES[shape]
    folder.mkdir()
    texts = (text for row in example_sentences() for text in row)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_prefix=folder / "spm", model_type="bpe", vocab_size=800, minloglevel=2
    )
    processor = sentencepiece.SentencePieceProcessor(str(folder / "spm.model"))
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *map(processor.id_to_piece, range(3, len(processor)))]
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    transformers.M2M100Tokenizer(str(folder / "vocab.json"), str(folder / "spm.model")).save_pretrained(folder)
    config = transformers.M2M100Config(vocab_size=rows, d_model=width)
    for stack in ("encoder", "decoder"):
        config.update({f"{stack}_layers": layers, f"{stack}_attention_heads": heads, f"{stack}_ffn_dim": 4 * width})
    transformers.M2M100ForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


def write_starting_model(job: Job, folder: Path) -> None:
    """The weights that docmt starts from, separator included, for the peers to load."""
    model = job.starting_model(join_cluster())
    write_model(folder, model, job.vocabulary)
    if (rate := job.settings.dropout) is not None:
        config = json.loads((folder / "config.json").read_text())
        rates = {key: rate for key, value in config.items() if "dropout" in key and value}
        (folder / "config.json").write_text(json.dumps(config | rates))


def set_up_job(work: Path, requested: dict) -> Job:
    transformers.logging.disable_progress_bar()
    return set_up(Dataset(work / "data"), Run(work / "run"), requested, join_cluster())


def start_side(side: str, work: Path, job: Job) -> Engine | PeerEngine:
    return job.start_engine(join_cluster()) if side == "docmt" else PeerEngine(PEERS[side](work / "start", job))


def measure(engine: Engine | PeerEngine, job: Job, micro: int, warmup: int, updates: int) -> Result:
    """The median of the timed updates' rates."""
    engine.settings, on_gpu = job.settings.model_copy(update={"micro_batch_tokens": micro}), torch.cuda.is_available()
    rates, losses = [], []
    for number in range(1, warmup + updates + 1):
        if on_gpu and number == warmup + 1:
            torch.cuda.reset_peak_memory_stats()
        started = time.perf_counter()
        losses.append(engine.update(job.train, job.plan, number)["loss"])  # Reading the loss waits for the device.
        tokens = job.plan.sampler.target_tokens(job.plan.windows(number)[0]).sum()
        rates.append(tokens / (time.perf_counter() - started))
    peak = torch.cuda.max_memory_allocated() if on_gpu else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return Result(micro, statistics.median(rates[warmup:]), peak / 2**30, losses[0])


def sweep(side: str, work: Path, requested: dict, arguments: argparse.Namespace) -> list[Result]:
    """From the smallest micro-batch, until one is slower or does not fit."""
    job, results = set_up_job(work, requested), []
    engine = start_side(side, work, job)
    with suppress(torch.OutOfMemoryError):
        for micro in sorted(arguments.micro):
            results.append(measure(engine, job, micro, arguments.warmup, arguments.updates))
            console.print(f"{side} at {micro}: {results[-1].rate:,.0f} tokens/s")
            if results[-1].rate < max(result.rate for result in results):
                break
    return results


def set_up_work(work: Path, arguments: argparse.Namespace) -> Settings:
    """Write the data and the starting model that all sides share."""
    model = write_random_model(arguments.model, work / "random") if arguments.model in SHAPES else arguments.model
    patterns = arguments.train or [write_long_documents(work / "train.jsonl")]
    files = {"train": SplitFiles(patterns), "dev": SplitFiles([str(EXAMPLES / "dev.jsonl")])}
    prepare(work / "data", files, LANGUAGES, model, seed=1)
    given = {
        name: getattr(arguments, name) for name in ("context", "batch_tokens", "precision", "ds_config", "dropout")
    }
    # The peers compute the paper's loss, on every window.
    given |= {"aux_share": 1, "final_aux_share": 1, "mkl_teacher": "both", "label_smoothing": 0.1, "query_rate": 1}
    job = set_up_job(work, {name: value for name, value in given.items() if value is not None})
    write_starting_model(job, work / "start")
    return job.settings


def main(work: Path) -> None:
    arguments = parse_arguments(join_cluster().device)
    settings, results = set_up_work(work, arguments), {}
    for side in ("docmt", *arguments.peers):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:  # So that its memory is its own.
            results[side] = pool.submit(sweep, side, work, settings.model_dump(exclude_unset=True), arguments).result()

    ours = max(result.rate for result in results["docmt"])
    rows = [
        [side, str(micro), f"{rate:,.0f}", f"{ours / rate:.2f}x", f"{peak:.1f}", f"{loss:.3f}" if index == 0 else ""]
        for side, found in results.items()
        for index, (micro, rate, peak, loss) in enumerate(found)
    ]
    note = f"{arguments.model}, {settings.context}, {settings.batch_tokens} tokens per update, {settings.precision}"
    print_table(["Side", "Micro-batch", "Tokens/s", "docmt's best", "Peak GiB", "First loss"], rows, [note, hardware()])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
