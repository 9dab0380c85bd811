"""Times `prepare` and `score` as whole commands, in every format and on awkward shapes, at two sizes.

    python -m benchmarks.scaling NTREX [--sizes 5000 50000] [--cases NAME...] [--commands prepare score]

NTREX is a folder with NTREX-128's English, German, French and Chinese. Each segment joins the first half of one of its
sentences to the second half of another. `score` compares two systems, which lose a tenth and a fifth of their words.
"""

import argparse
import random
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import apart, run_docmt
from benchmarks.corpus_files import WRITERS, write_wmt
from docmt.cli.tables import print_table
from docmt.files import read_lines

NTREX_FILES = {"en": "src.eng", "de": "ref.deu", "fr": "ref.fra", "zh": "ref.zho-CN"}
DEV_SEGMENTS = 1_000


@dataclass(frozen=True)
class Case:
    format: str = "text"
    # None for a single document.
    document_segments: int | None = 20
    target: str = "de"
    # In a second pair, with the same English.
    auxiliary: str | None = None


CASES = {name: Case(name) for name in WRITERS} | {
    "chinese": Case(target="zh"),
    "auxiliary": Case(auxiliary="fr"),
    "one-document": Case("jsonl", None, auxiliary="fr"),
    "one-line-documents": Case("jsonl", 1, auxiliary="fr"),
}


def splice(ntrex, code, segments, seed):
    """The same seed joins the same sentences in every language."""
    space, draw = "" if code == "zh" else " ", random.Random(seed)
    lines = read_lines(ntrex / f"newstest2019-{NTREX_FILES[code]}.txt")
    sentences = [line.split() if space else list(line) for line in lines]
    pairs = (draw.sample(sentences, 2) for _ in range(segments))
    return [space.join(first[: len(first) // 2] + second[len(second) // 2 :]) for first, second in pairs]


def worsen(text, loss, draw):
    space = " " if " " in text else ""
    return space.join(word for word in (text.split() if space else text) if draw.random() > loss) or text


def write_inputs(folder, ntrex, case, segments):
    def write(name, sides, writer=WRITERS[case.format]):
        rows = range(0, len(sides["en"]), case.document_segments or segments)
        (folder / name).mkdir(parents=True)
        writer(folder / name, [{code: texts[row : row + rows.step] for code, texts in sides.items()} for row in rows])

    main = {code: splice(ntrex, code, segments, 0) for code in ("en", case.target)}
    write("train/main", main)
    write("dev", {code: splice(ntrex, code, DEV_SEGMENTS, 1) for code in main})
    if case.auxiliary:
        write("train/other", {"en": main["en"], case.auxiliary: splice(ntrex, case.auxiliary, segments, 0)})
    for name, loss in (("first", 0.1), ("second", 0.2)):
        draw = random.Random(name)
        output = main | {case.target: [worsen(text, loss, draw) for text in main[case.target]]}
        write(name, output, (lambda *given: write_wmt(*given, "hyp")) if case.format == "wmt" else WRITERS[case.format])


def time_prepare(folder, case, arguments):
    model = arguments.chinese_model if case.target == "zh" else arguments.model
    languages = ["--src", "en", "--tgt", case.target, *(["--aux", case.auxiliary] if case.auxiliary else [])]
    files = ["--train", folder / "train", "--dev", folder / "dev"]
    return run_docmt("prepare", "--out", folder / "data", "--model", model, *languages, *files)


def time_score(folder, case, _):
    if case.format == "folders" or (case.auxiliary and case.format == "text"):
        return None  # It reads neither.
    parts = ("train/main", "first", "second")
    reference, *outputs = (next(p for p in (folder / part).iterdir() if ".en" not in p.name) for part in parts)
    return run_docmt("score", *outputs, "--ref", reference)


def measure(name, arguments):
    usages = {command: [] for command in arguments.commands}
    for segments in arguments.sizes:
        with TemporaryDirectory() as scratch:
            apart(write_inputs, Path(scratch), arguments.ntrex, CASES[name], segments)
            for command, found in usages.items():
                found.append(COMMANDS[command](Path(scratch), CASES[name], arguments))
    row = [name]
    for found in ([*filter(None, found)] for found in usages.values()):
        row += [" / ".join(f"{u.cpu_seconds:.1f}" for u in found), " / ".join(f"{u.peak_mib:.0f}" for u in found)]
    return row


COMMANDS = {"prepare": time_prepare, "score": time_score}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ntrex", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[5_000, 50_000], help="in segments")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--chinese-model", default="deltalm:FacebookAI/xlm-roberta-base")
    given = parser.parse_args()
    headers = [f"{command} {figure}" for command in given.commands for figure in ("CPU s", "MiB")]
    print_table(["Case", *headers], [measure(name, given) for name in given.cases])
