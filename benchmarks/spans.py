"""Measures where protected spans and tags land, on sentences that hold a name or a number.

    python -m benchmarks.spans data/test.jsonl

A sentence counts if its plain translation has the name or number exactly once. It is then translated with an
address in that place, and again with emphasis around it.
"""

import argparse
import re
from pathlib import Path

from rapidfuzz.distance import LCSseq
from sacrebleu import corpus_bleu

from docmt import Translator
from docmt.cli.tables import print_table
from docmt.formats import read_file

NAME_OR_NUMBER = re.compile(r"(?<=[a-z,] )([A-Z][a-z]{2,}(?: [A-Z][a-z]+)*|\d{2,4})\b(?![-'\w]|[,.]\d)")
ADDRESS, HERE = "https://example.org/a", "_here_"


def words(text: str, target: str) -> list[str]:
    return re.findall(r"\w+", re.sub(rf"\b{re.escape(target)}\b", f" {HERE} ", text).lower())


def in_same_order(plain: list[str], other: list[str]) -> bool:
    """Whether the place lies between the same words, of those that both translations have in one order."""
    return LCSseq.similarity(plain, other) > LCSseq.similarity(plain, [word for word in other if word != HERE])


def beside_same_word(plain: list[str], other: list[str]) -> bool:
    def neighbours(row: list[str]) -> set[tuple[int, str]]:
        padded = ["", *row, ""]
        return {(step, padded[padded.index(HERE) + step]) for step in (-1, 1)} if HERE in row else set()

    return bool(neighbours(plain) & neighbours(other))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file that holds both languages")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--languages", nargs=2, default=["en", "de"])
    arguments = parser.parse_args()
    translator, file = Translator(arguments.model, *arguments.languages), read_file(arguments.corpus)
    sources, references = ([doc.segments for doc in file.documents(code)] for code in arguments.languages)

    def marked(replacement: str) -> list[list[str]]:
        return [[NAME_OR_NUMBER.sub(replacement, text, count=1) for text in document] for document in sources]

    def d_bleu(documents: list[list[str]]) -> float:
        outputs = [re.sub("</?em>", "", " ".join(document)) for document in documents]
        return corpus_bleu(outputs, [[*map(" ".join, references)]]).score

    # In one call, so that what the versions share is searched once.
    outputs = translator.translate([*sources, *marked(ADDRESS), *marked(r"<em>\1</em>")]).documents
    versions = [outputs[start : start + len(sources)] for start in range(0, len(outputs), len(sources))]
    rows = zip(*([text for document in version for text in document] for version in (sources, *versions)), strict=True)
    cases = [
        (words(plain, name[0]), words(with_address, ADDRESS), f"<em>{name[0]}</em>" in with_tags)
        for source, plain, with_address, with_tags in rows
        if (name := NAME_OR_NUMBER.search(source)) and words(plain, name[0]).count(HERE) == 1
    ]
    appended = [(plain, [*(word for word in other if word != HERE), HERE]) for plain, other, _ in cases]
    counts = {
        "Span between the same words": sum(in_same_order(plain, other) for plain, other, _ in cases),
        "Span beside the same word": sum(beside_same_word(plain, other) for plain, other, _ in cases),
        "Control, span put last: between the same words": sum(in_same_order(*pair) for pair in appended),
        "Tags exactly around it": sum(is_around for *_, is_around in cases),
    }
    cells = [[name, f"{count} of {len(cases)}", f"{count / len(cases):.1%}"] for name, count in counts.items()]
    note = f"d-BLEU: {d_bleu(versions[0]):.2f} plain, {d_bleu(versions[2]):.2f} with the tags stripped"
    print_table(["Measure", "Segments", "Share"], cells, [note])


if __name__ == "__main__":
    main()
