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
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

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
from docmt.training.job import Job, set_up
from docmt.training.run import Run

EXAMPLES = Path(__file__).parents[1] / "examples"
LANGUAGES = Languages("en", "de", ["fr"])
# Random weights in M2M100's architecture: vocabulary, width, layers and heads.
SHAPES = {
    "m2m100-418m": (128_112, 1024, 12, 16),
    "nllb-600m": (256_206, 1024, 12, 16),
    "m2m100-tiny": (1_000, 64, 2, 2),
}
DEFAULTS = {
    "cuda": {"model": "m2m100-418m", "context": "chunk", "batch_tokens": 14_000, "micro": [3_500, 7_000, 16_000]},
    "cpu": {"model": "google-t5/t5-small", "context": "window", "batch_tokens": 1_024, "micro": [100, 200, 400, 1_200]},
}


def parse_arguments(device: torch.device) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help=f"a MODEL, or random weights: {', '.join(SHAPES)}")
    parser.add_argument("--train", action="append", help="a PATTERN; by default, documents drawn from examples/")
    parser.add_argument("--context", choices=["none", "window", "chunk"])
    parser.add_argument("--batch-tokens", type=int)
    parser.add_argument("--micro", type=int, nargs="+", help="the values of --micro-batch-tokens to try")
    parser.add_argument("--precision", choices=["fp32", "bf16", "fp16"])
    parser.add_argument("--dropout", type=float, help="at 0, the sides' first losses must agree")
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, help="docmt's layers; on a GPU, by default")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--warmup", type=int, default=2)
    parser.add_argument("--updates", type=int, default=5)
    parser.set_defaults(compile=device.type == "cuda", **DEFAULTS[device.type])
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


def measure(side: str, work: Path, requested: dict, warmup: int, updates: int) -> dict:
    """The median of the timed updates' rates, in the main pair's target tokens per second."""
    job, on_gpu = set_up_job(work, requested), torch.cuda.is_available()
    engine = job.start_engine(join_cluster()) if side == "docmt" else PeerEngine(PEERS[side](work / "start", job))
    rates, losses = [], []
    for number in range(1, warmup + updates + 1):
        if on_gpu and number == warmup + 1:
            torch.cuda.reset_peak_memory_stats()
        started = time.perf_counter()
        losses.append(engine.update(job.train, job.plan, number)["loss"])  # Reading the loss waits for the device.
        tokens = job.plan.sampler.target_tokens(job.plan.windows(number)[0]).sum()
        rates.append(tokens / (time.perf_counter() - started))
    peak = torch.cuda.max_memory_allocated() if on_gpu else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return {"rate": statistics.median(rates[warmup:]), "memory": f"{peak / 2**30:.1f}", "loss": losses[0]}


def sweep(side: str, work: Path, requested: dict, arguments: argparse.Namespace) -> Iterator[tuple[int, dict]]:
    """Each micro-batch in a process of its own, from the smallest, until one is slower or does not fit."""
    best = 0
    for micro in sorted(arguments.micro):
        task = side, work, requested | {"micro_batch_tokens": micro}, arguments.warmup, arguments.updates
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                result = pool.submit(measure, *task).result()
            except (torch.OutOfMemoryError, BrokenProcessPool):
                console.print(f"{side} at {micro}: out of memory, or killed")
                return
        console.print(f"{side} at {micro}: {result['rate']:,.0f} tokens/s")
        yield micro, result
        if result["rate"] < best:
            return
        best = result["rate"]


def main(work: Path) -> None:
    arguments = parse_arguments(join_cluster().device)
    model = write_random_model(arguments.model, work / "random") if arguments.model in SHAPES else arguments.model
    patterns = arguments.train or [write_long_documents(work / "train.jsonl")]
    files = {"train": SplitFiles(patterns), "dev": SplitFiles([str(EXAMPLES / "dev.jsonl")])}
    prepare(work / "data", files, LANGUAGES, model, seed=1)
    given = {name: getattr(arguments, name) for name in ("context", "batch_tokens", "precision", "dropout", "compile")}
    # The peers compute the paper's loss, on every window.
    given |= {"aux_share": 1, "final_aux_share": 1, "mkl_teacher": "both", "label_smoothing": 0.1, "query_rate": 1}
    job = set_up_job(work, {name: value for name, value in given.items() if value is not None})
    write_starting_model(job, work / "start")
    results = {
        (side, micro): result
        for side in ("docmt", *arguments.peers)
        for micro, result in sweep(side, work, job.settings.model_dump(exclude_unset=True), arguments)
    }

    ours = max(result["rate"] for (side, _), result in results.items() if side == "docmt")
    rows = [
        [
            side,
            str(micro),
            f"{result['rate']:,.0f}",
            f"{ours / result['rate']:.2f}x",
            result["memory"],
            f"{result['loss']:.3f}",
        ]
        for (side, micro), result in results.items()
    ]
    settings = job.settings
    notes = [
        f"{arguments.model}, {settings.context}, {settings.batch_tokens} tokens per update, {settings.precision}",
        hardware(),
    ]
    print_table(["Side", "Micro-batch", "Tokens/s", "docmt's best", "Peak GiB", "First loss"], rows, notes)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
