"""Times `translate`, `Translator`, `contrast` and `export` at two sizes, to show how time and memory grow.

    python -m benchmarks.growth formats NTREX     docmt's own work on each kind of input, without a search
    python -m benchmarks.growth engines NTREX     whole commands with the model, in each context and engine

NTREX is a folder with NTREX-128's English and German, from whose sentences the segments are spliced.
"""

import argparse
import json
import multiprocessing
import os
import random
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from html import escape
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import run_docmt
from benchmarks.corpus_files import WRITERS
from benchmarks.scaling import splice
from docmt import Translator
from docmt.cli.tables import print_table
from docmt.engines.requests import Hypothesis
from docmt.translation.files import FileTranslation
from docmt.translation.findings import Findings
from docmt.translation.reading import Reading
from docmt.translation.tasks import plan_tasks

DOCUMENT_SEGMENTS = 20


class Reversal:
    """In place of an engine: it writes each sentence's words backwards, which passes the guards."""

    def __init__(self, translator):
        self.layout = translator.layout
        self.word_starts = {row for piece, row in translator.vocabulary.ids.items() if piece.startswith("▁")}

    def search(self, requests, beams, advance):
        return [*map(self._answer, requests)]

    def _answer(self, request):
        text = request.source[len(self.layout.source_prefix) : -len(self.layout.source_suffix)]
        target = self.layout.target([*map(self._backwards, self.layout.split(text)[-request.sentences :])])
        return Hypothesis(target[len(self.layout.target_prefix) : -1], complete=True)

    def _backwards(self, tokens):
        starts = [place for place, token in enumerate(tokens) if token in self.word_starts]
        return [*chain.from_iterable(tokens[a:b] for a, b in reversed([*pairwise([0, *starts, len(tokens)])]))]


def paragraphs(marks, texts):
    """Each has one of `marks` around two of its words."""
    draw = random.Random(0)
    for words in (escape(text, quote=False).split() for text in texts):
        at = draw.randrange(len(words))
        yield " ".join([*words[:at], draw.choice(marks).format(" ".join(words[at : at + 2])), *words[at + 2 :]])


def markdown(texts):
    return "\n\n".join(paragraphs(["**{}**", "[{}](page.md)", "`{}`"], texts))


def html(texts):
    return "<p>" + "\n<p>".join(paragraphs(["<b>{}</b>", "<a href=page.html>{}</a>", "<code>{}</code>"], texts))


def subtitles(texts):
    words = " ".join(texts).split()
    cues = []
    for second, start in enumerate(range(0, len(words), 8)):
        at = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
        cues.append(f"{second + 1}\n{at}.000 --> {at}.900\n{' '.join(words[start : start + 8])}\n")
    return "\n".join(cues)


# Each is one document in one file, or standard input. It has a file's name, and writes its text.
DOCUMENTS = {
    "stdin": ("in.txt", "\n".join),
    "one-line": ("in.txt", " ".join),
    "markdown": ("in.md", markdown),
    "mdx": ("in.mdx", markdown),
    "html": ("in.html", html),
    "srt": ("in.srt", subtitles),
    "vtt": ("in.vtt", lambda texts: f"WEBVTT\n\n{subtitles(texts)}"),
}
CONTEXTS = ("window", "chunk")
FORMAT_CASES = ["python", *CONTEXTS, *DOCUMENTS, *WRITERS]
SEARCHES = {
    f"{engine}-{context}": ["--engine", engine, "--context", context]
    for engine, contexts in (("ctranslate2", ["none", "window"]), ("torch", ["none", "window", "chunk"]))
    for context in contexts
}
ENGINE_CASES = [*SEARCHES, "contrast", "export-transformers", "export-ctranslate2"]


def documents_of(ntrex, segments):
    sides = {code: splice(ntrex, code, segments, seed=2) for code in ("en", "de")}
    starts = range(0, segments, DOCUMENT_SEGMENTS)
    return [{code: texts[start : start + starts.step] for code, texts in sides.items()} for start in starts]


@cache
def without_search(model):
    translator = Translator(model, "en", "de", context="window")
    translator._engine = Reversal(translator)
    return translator


def write_input(case, documents, folder):
    """Returns its path."""
    if case in DOCUMENTS:
        name, write = DOCUMENTS[case]
        (folder / name).write_text(write([text for document in documents for text in document["en"]]), "utf-8")
    else:
        WRITERS.get(case, WRITERS["text"])(folder, documents)
    return next(path for path in folder.iterdir() if "de" not in path.name.split("."))


def own_work(case, model, path):
    """CPU seconds, and this process's peak in MiB."""
    translator, started = without_search(model), time.process_time()
    translator.context = case if case in CONTEXTS else "none"
    os.environ["XDG_CACHE_HOME"] = str(path.parent / "cache")
    if case == "python":
        translator.translate_text(path.read_text("utf-8"))
    else:
        if case == "stdin":
            os.dup2(os.open(path, os.O_RDONLY), 0)
        tasks = plan_tasks([] if case == "stdin" else [path], str(path.parent / "out"))
        failures = FileTranslation(translator, Reading(), Findings()).run(tasks)
        assert not failures, failures
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def forked(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def time_format(case, model, documents, folder):
    without_search(model)  # Once, for all of the processes that are forked.
    return forked(own_work, case, model, forked(write_input, case, documents, folder))


def time_engine(case, model, documents, folder):
    languages = "--src", "en", "--tgt", "de"
    if case in SEARCHES:
        usage = run_docmt("translate", model, write_input("text", documents, folder), *languages, *SEARCHES[case])
    elif case == "contrast":
        rows = [row for document in documents for row in zip(document["en"], document["de"], strict=True)]
        items = (
            {"source": [earlier, source], "context": [context], "correct": target, "wrong": [f"Es {target}"]}
            for (earlier, context), (source, target) in pairwise(rows)
        )
        (suite := folder / "suite.jsonl").write_text("\n".join(map(json.dumps, items)))
        usage = run_docmt("contrast", model, suite, *languages, "--context", "window", "--no-controls")
    else:
        usage = run_docmt("export", model, "--out", folder / "out", "--to", case.removeprefix("export-"))
    return usage.cpu_seconds, usage.peak_mib


def measure(case, arguments):
    found = []
    for segments in arguments.sizes[: 1 if case.startswith("export") else None]:  # Its input is the model.
        with TemporaryDirectory() as scratch:
            found.append(arguments.job(case, arguments.model, documents_of(arguments.ntrex, segments), Path(scratch)))
    return [case, " / ".join(f"{seconds:.2f}" for seconds, _ in found), " / ".join(f"{peak:.0f}" for _, peak in found)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    for name, job, cases, sizes in (
        ("formats", time_format, FORMAT_CASES, [1_000, 10_000]),
        ("engines", time_engine, ENGINE_CASES, [10, 100]),
    ):
        options = jobs.add_parser(name)
        options.add_argument("ntrex", type=Path)
        options.add_argument("--sizes", nargs="+", type=int, default=sizes, help="in segments")
        options.add_argument("--cases", nargs="+", choices=cases, default=cases)
        options.add_argument("--model", default="google-t5/t5-small")
        options.set_defaults(job=job)
    arguments = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # Its threads would not survive a fork.
    print_table(["Case", "CPU s", "MiB"], [measure(case, arguments) for case in arguments.cases])


if __name__ == "__main__":
    main()
