"""Times translation beside CTranslate2 and transformers' `generate`, on this machine's GPU or else its CPU.

    python -m benchmarks.translate shape                     random weights in M2M100-418M's shape, fixed lengths
    python -m benchmarks.translate text data/test.jsonl      t5-small on real documents, with each side's d-BLEU

Models are loaded and warmed up before the clock starts. Every peer is timed at each of its listed settings, with the
allocator tuned as docmt tunes it. The sides take turns, and each is shown at its best round.
"""

import argparse
import itertools
import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ctranslate2
import torch
import transformers
from sacrebleu import corpus_bleu

from benchmarks.hardware import hardware
from docmt import Translator
from docmt.allocator import keep_freed_memory
from docmt.cli.tables import print_table
from docmt.engines.conversion import write_ctranslate2
from docmt.engines.ctranslate2_engine import use_wide_vectors
from docmt.engines.requests import Request
from docmt.engines.torch_engine import TorchEngine
from docmt.formats import read_file
from docmt.languages import english_name
from docmt.models.checkpoint import load_model
from docmt.progress import console
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.vocabulary import Vocabulary

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TEXT_DEFAULTS = {
    "cpu": {"ct2_batches": [1024, 2048, 4096], "generate_batches": [24], "generate_dtypes": ["bfloat16", "float32"]},
    "cuda": {"ct2_batches": [4096, 16384, 32768], "generate_batches": [64, 256], "generate_dtypes": ["bfloat16"]},
}
Documents = list[list[str]]
# A side's name and setting, and the side itself.
Sides = Iterator[tuple[str, str, Callable[[Documents], Documents]]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    shape, text = jobs.add_parser("shape"), jobs.add_parser("text")
    shape.add_argument("--model", default="m2m100-418m", help="a shape of benchmarks/train.py")
    shape.add_argument("--lengths", type=int, nargs=2, default=[480, 400], help="tokens in and out")
    shape.add_argument("--batches", type=int, nargs="+", default=[1, 32, 128])
    shape.set_defaults(job=time_shape, beam=5)
    text.add_argument("corpus", type=Path, help="a file that holds both languages")
    text.add_argument("--model", default="google-t5/t5-small", help="a T5, or a RUN of one")
    text.add_argument("--languages", nargs=2, default=["en", "de"])
    text.add_argument("--contexts", nargs="+", default=["none"], help="the first is the one compared")
    text.add_argument("--engines", nargs="+", default=["auto"])
    text.add_argument("--ct2-batches", type=int, nargs="*", help="source tokens")
    text.add_argument("--generate-batches", type=int, nargs="*", help="segments")
    text.add_argument("--generate-dtypes", nargs="+")
    text.add_argument("--rounds", type=int, default=3)
    text.set_defaults(job=time_text, beam=4, **TEXT_DEFAULTS[DEVICE])
    return parser.parse_args()


def timed(work: Callable[[], object]) -> tuple[float, object]:
    """Every side returns lists on the host, so none is still running when the clock stops."""
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def time_shape(arguments: argparse.Namespace, work: Path) -> None:
    from benchmarks.train import write_random_model  # Late, as it loads DeepSpeed.

    vocabulary = Vocabulary(locate_model(write_random_model(arguments.model, work / "random")))
    model, (source_tokens, steps) = load_model(vocabulary), arguments.lengths
    model.logits_bias = torch.zeros(len(model.output_weight))
    model.logits_bias[vocabulary.end] = -1e4  # So that both sides take every step.
    write_ctranslate2(model, vocabulary, work / "ct2", "float16" if DEVICE == "cuda" else "float32")
    peer, engine = ctranslate2.Translator(str(work / "ct2"), DEVICE), TorchEngine([model], vocabulary)
    pieces, draw, rows = [*vocabulary.ids], random.Random(0), []

    def ours(sources: list[list[str]]) -> list[int]:
        requests = [Request([*map(vocabulary.ids.get, source)], [vocabulary.start], 1, steps) for source in sources]
        return [len(found.tokens) for found in engine.search(requests, arguments.beam, lambda _: None)]

    def theirs(sources: list[list[str]]) -> list[int]:
        results = peer.translate_batch(sources, beam_size=arguments.beam, max_decoding_length=steps)
        return [len(result.hypotheses[0]) for result in results]

    for batch in arguments.batches:
        sources = [draw.choices(pieces, k=source_tokens) for _ in range(batch)]
        runs = [min(timed(partial(side, sources)) for _ in range(3)) for side in (ours, theirs)]
        assert all(lengths == [steps] * batch for _, lengths in runs)
        rows.append([batch, *(batch * steps / seconds for seconds, _ in runs)])
    rows.append(["best", *map(max, [*zip(*rows, strict=True)][1:])])
    cells = [[str(batch), f"{our:,.0f}", f"{their:,.0f}", f"{our / their:.2f}x"] for batch, our, their in rows]
    note = f"{arguments.model}, beam {arguments.beam}, {source_tokens} tokens in and {steps} out, best of three"
    print_table(["Batch", "docmt, tokens/s", "CTranslate2", "Ratio"], cells, [note, hardware("ctranslate2")])


def time_text(arguments: argparse.Namespace, work: Path) -> None:
    file = read_file(arguments.corpus)
    sources, references = ([doc.segments for doc in file.documents(code)] for code in arguments.languages)
    segments, sides = sum(map(len, sources)), [*docmt_sides(arguments), *peer_sides(arguments, work / "ct2")]
    keep_freed_memory()

    def measure(
        name: str, setting: str, side: Callable[[Documents], Documents]
    ) -> tuple[str, str, float, float, float]:
        side([sources[0][:4]])
        cpu_started = time.process_time()
        seconds, outputs = timed(partial(side, sources))
        cpu_seconds = time.process_time() - cpu_started
        console.print(f"{name}, {setting}: {seconds:.1f} s")
        bleu = corpus_bleu([*map(" ".join, outputs)], [[*map(" ".join, references)]]).score
        return name, setting, seconds, cpu_seconds, bleu

    rounds = [[*itertools.starmap(measure, sides)] for _ in range(arguments.rounds)]
    rows = [*map(min, zip(*rounds, strict=True))]
    ours = next(seconds for name, _, seconds, *_ in rows if name == "docmt")
    cells = [
        [name, setting, f"{segments / seconds:.1f}", f"{seconds / ours:.2f}x", f"{cpu_seconds:.1f}", f"{bleu:.2f}"]
        for name, setting, seconds, cpu_seconds, bleu in rows
    ]
    note = f"{arguments.model}, beam {arguments.beam}, {segments:,} segments, best of {arguments.rounds}"
    print_table(["Side", "Setting", "Segments/s", "Time", "CPU s", "d-BLEU"], cells, [note, hardware("ctranslate2")])


def docmt_sides(arguments: argparse.Namespace) -> Sides:
    def translate(translator: Translator, documents: Documents) -> Documents:
        translation = translator.translate(documents)
        retried = sum(sentence.retried for sentence in translation.sentences)
        console.print(f"{retried} of {len(translation.sentences)} sentences needed a retry")
        return translation.documents

    for engine, context in itertools.product(arguments.engines, arguments.contexts):
        options = {"context": context, "engine": engine, "beam": arguments.beam}
        yield (
            "docmt",
            f"{engine}, {context}",
            partial(translate, Translator(arguments.model, *arguments.languages, **options)),
        )


def peer_sides(arguments: argparse.Namespace, converted: Path) -> Sides:
    """As a careful user would write them: the libraries' own converter and tokenizer, and batches by length."""
    name = locate_model(arguments.model).name
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    prompt = "translate {} to {}: ".format(*map(english_name, arguments.languages))

    def by_segment(translate: Callable[[list[list[int]]], list[list[int]]], documents: Documents) -> Documents:
        sources = tokenizer([prompt + text.strip() for document in documents for text in document]).input_ids
        outputs = iter(tokenizer.batch_decode(translate(sources), skip_special_tokens=True))
        return [[next(outputs) for _ in document] for document in documents]

    def bare(batch_tokens: int, sources: list[list[int]]) -> list[list[int]]:
        options = {"beam_size": arguments.beam, "max_batch_size": batch_tokens, "batch_type": "tokens"}
        results = peer.translate_batch([*map(tokenizer.convert_ids_to_tokens, sources)], **options)
        return [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]

    def generate(model: transformers.PreTrainedModel, batch: int, sources: list[list[int]]) -> list[list[int]]:
        order, outputs = sorted(range(len(sources)), key=lambda row: len(sources[row])), {}
        for start in range(0, len(order), batch):
            rows = order[start : start + batch]
            inputs = tokenizer.pad({"input_ids": [sources[row] for row in rows]}, return_tensors="pt").to(DEVICE)
            limit = 2 * inputs.input_ids.size(1)
            found = model.generate(**inputs, num_beams=arguments.beam, max_new_tokens=limit, early_stopping=True)
            outputs |= zip(rows, found.tolist(), strict=True)
        return [outputs[row] for row in range(len(sources))]

    cores = torch.get_num_threads()
    if arguments.ct2_batches:
        quantization = "int8" if DEVICE == "cpu" else "bfloat16"
        ctranslate2.converters.TransformersConverter(name).convert(converted, quantization=quantization)
        workers = cores if DEVICE == "cpu" else 2
        peer = ctranslate2.Translator(str(converted), DEVICE, inter_threads=workers, intra_threads=1)
        torch.set_num_threads(cores)  # CTranslate2 has set this thread's number to its own.
    for batch in arguments.ct2_batches:
        yield "CTranslate2", f"{quantization}, {batch} tokens", partial(by_segment, partial(bare, batch))
    for dtype, batch in itertools.product(arguments.generate_dtypes, arguments.generate_batches):
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=dtype).to(DEVICE)
        yield "generate", f"{dtype}, {batch} segments", partial(by_segment, partial(generate, model, batch))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        options = parse_arguments()
        use_wide_vectors()  # For the peer too.
        options.job(options, Path(scratch))
