"""Times reading and writing documents, beside translating them, and on copies that are up to 10 MB long.

python -m benchmarks.markup guide.md page.html talk.srt
"""

import argparse
import re
import time
from collections.abc import Callable
from pathlib import Path

from docmt import Translator
from docmt.cli.tables import print_table
from docmt.markup import MARKUP_READERS, markup_format_of


def time_file(path: Path, data: bytes, translate: Callable[[list[str]], list[str]]) -> tuple[float, float]:
    """The seconds of reading and writing, and of translating."""
    started = time.perf_counter()
    file = MARKUP_READERS[markup_format_of(path)](path.name, data)
    [document] = file.documents("en")
    read = time.perf_counter()
    translations = translate(document.segments)
    translated = time.perf_counter()
    file.translated([translations], "en", "de")
    return read - started + time.perf_counter() - translated, translated - read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+", help="English documents")
    parser.add_argument("--model", default="google-t5/t5-small")
    arguments = parser.parse_args()
    translator, rows = Translator(arguments.model, "en", "de"), []
    translator.translate_text("Warm up.")
    for path in arguments.files:
        data = path.read_bytes()
        format_seconds, model_seconds = time_file(path, data, lambda texts: translator.translate([texts]).documents[0])
        body = re.sub(rb"(?s)\A(\xef\xbb\xbf)?(---.*?\n---|WEBVTT)?", b"\n\n", data)
        copies = [data + body * (size // len(body)) for size in (10**6, 10**7)]
        long = [time_file(path, copy, lambda texts: [f"Neu {text}" for text in texts])[0] for copy in copies]
        share = format_seconds / (format_seconds + model_seconds)
        rows.append([path.name, f"{len(data) / 1000:.0f}", f"{share:.2%}", *(f"{seconds:.1f}" for seconds in long)])
    print_table(["File", "kB", "Share of the time", "1 MB, s", "10 MB, s"], rows)


if __name__ == "__main__":
    main()
