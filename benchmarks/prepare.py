"""Times `docmt prepare` on a plain parallel corpus, beside tokenising it with `datasets.map` and with nothing around.

    python -m benchmarks.prepare [PAIRS]... [--model MODEL] [--alone] [--unmarked]

docmt's time is that of the whole command. The peers' is that of tokenising alone, with the text already loaded.
The text is random words, 20 to a sentence, in documents of 40 sentences.
"""

import argparse
import os
import re
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.commands import apart, run_docmt
from docmt.cli.tables import print_table
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.tokenizer import load_tokenizer

LANGUAGES = ("en", "de")
DOCUMENT_SENTENCES, BLOCK_SENTENCES, BATCH = 40, 20_000, 1_000


def write_corpus(folder, model, pairs, marked):
    """Ranks follow Zipf's law without end. The first are the vocabulary's own words, and the rest gain endings."""
    pieces = sorted((ids := load_tokenizer(locate_model(model)).get_vocab()), key=ids.get)
    stems = [piece[1:] for piece in pieces if re.fullmatch("▁[A-Za-zäöüß]+", piece)][:4_000]
    endings = [piece for piece in pieces if re.fullmatch("[a-z]{2,}", piece)]

    def word(rank):
        rank, stem = divmod(rank, len(stems))
        return stems[stem] + (endings[rank % len(endings)] if rank else "")

    for seed, language in enumerate(LANGUAGES):
        draw, shared, distinct = np.random.default_rng(seed), np.random.default_rng(9), set()
        with (folder / f"corpus.{language}").open("w", encoding="utf-8") as stream:
            for start in range(0, pairs, BLOCK_SENTENCES):
                ends = np.cumsum(shared.gamma(3, 6, min(BLOCK_SENTENCES, pairs - start)).astype(int) + 3)
                # With this offset, the commonest word is about one in twenty.
                ranks = np.minimum(5 * draw.pareto(0.33, ends[-1]), 1e12).astype(np.int64)
                known, places = np.unique(ranks, return_inverse=True)
                words = np.array([*map(word, known.tolist())], object)[places].tolist()
                distinct.update(words)
                for row, (first, last) in enumerate(pairwise([0, *ends.tolist()]), start=1):
                    stream.write(
                        " ".join(words[first:last]) + ".\n" + "\n" * (marked and row % DOCUMENT_SENTENCES == 0)
                    )
    return len(distinct)


def read_corpus(folder):
    return {code: [*filter(None, (folder / f"corpus.{code}").read_text("utf-8").split("\n"))] for code in LANGUAGES}


def time_docmt(folder, model):
    options = ["--out", folder / "data", "--src", "en", "--tgt", "de", "--model", model, "--train", folder / "corpus.*"]
    return run_docmt("prepare", *options)


def time_bare(folder, model):
    """The tokenizers library on all cores, keeping nothing."""
    backend, corpus = load_tokenizer(locate_model(model)).backend_tokenizer, read_corpus(folder)
    started = time.perf_counter()
    for texts in corpus.values():
        for start in range(0, len(texts), BATCH):
            backend.encode_batch_fast(texts[start : start + BATCH], add_special_tokens=False)
    return time.perf_counter() - started


def time_datasets(folder, model, processes):
    """With one process the tokenizer uses all cores by itself."""
    import datasets

    datasets.disable_progress_bars()
    tokenizer = load_tokenizer(locate_model(model))
    datasets.Dataset.from_dict(read_corpus(folder)).save_to_disk(folder / f"arrow{processes}")
    dataset = datasets.load_from_disk(folder / f"arrow{processes}")

    def tokenise(batch):
        return tokenizer(batch["en"], text_target=batch["de"], return_attention_mask=False)

    started = time.perf_counter()
    dataset.map(tokenise, batched=True, batch_size=BATCH, num_proc=processes, remove_columns=list(LANGUAGES))
    return time.perf_counter() - started


def measure(pairs, arguments):
    model = arguments.model
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        distinct = apart(write_corpus, folder, model, pairs, not arguments.unmarked)
        seconds, cpu, memory = time_docmt(folder, model)
        row = [f"{pairs:,}", f"{distinct:,}", f"{seconds:.1f}", f"{cpu:.1f}", f"{memory / 2**10:.2f}"]
        if not arguments.alone:
            mapped = {count: apart(time_datasets, folder, model, count) for count in (None, os.cpu_count())}
            print(f"datasets.map, seconds by num_proc: {mapped}", file=sys.stderr)
            row += [
                f"{peer:.1f} ({peer / seconds:.2f}x)"
                for peer in (min(mapped.values()), apart(time_bare, folder, model))
            ]
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", nargs="*", type=int, default=[500_000])
    parser.add_argument("--model", default="google-t5/t5-small", help="one with a tokenizer.json")
    parser.add_argument("--alone", action="store_true", help="without the peers")
    parser.add_argument("--unmarked", action="store_true", help="without blank lines between documents")
    arguments = parser.parse_args()
    headers = ["Pairs", "Distinct words", "docmt s", "CPU s", "Peak GiB"]
    headers += [] if arguments.alone else ["datasets.map s", "Bare s"]
    print_table(headers, [measure(pairs, arguments) for pairs in arguments.pairs])
