"""`docmt prepare`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from docmt.cli.tables import print_table

if TYPE_CHECKING:
    from docmt.corpus.report import Report


def prepare(
    out: Annotated[Path, Option(metavar="DATA", help="The dataset folder to write.")],
    src: Annotated[str, Option(metavar="LANG", help="Source language: de, deu, de_DE, deu_Latn or German.")],
    tgt: Annotated[str, Option(metavar="LANG", help="Target language.")],
    train: Annotated[list[str], Option(metavar="PATTERN", help="Training files. Repeatable.")],
    aux: Annotated[
        list[str] | None, Option(metavar="LANG", help="A third language that helps in training. Repeatable.")
    ] = None,
    dev: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Validation files. Without them, documents are held out.")
    ] = None,
    test: Annotated[list[str] | None, Option(metavar="PATTERN", help="Test files, kept out of training.")] = None,
    model: Annotated[
        str, Option("--model", metavar="MODEL", help="A hub name, a folder, a RUN, scratch:base or scratch:tiny.")
    ] = "facebook/m2m100_418M",
    docs: Annotated[
        Path | None, Option(metavar="FILE", help="For plain training text: a document id per line, or start offsets.")
    ] = None,
    dev_docs: Annotated[Path | None, Option(metavar="FILE", help="The same for --dev.")] = None,
    test_docs: Annotated[Path | None, Option(metavar="FILE", help="The same for --test.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Chooses the held-out documents.")] = 1,
) -> None:
    """Turn parallel documents into a dataset for a model.

    A PATTERN is a file, a folder or a quoted glob of plain text, JSONL or IWSLT XML. A file's language
    comes from its markup, its name (talks.de) or its folder; de=PATTERN states it.
    """
    from docmt.corpus.gathering import Languages, SplitFiles
    from docmt.corpus.prepare import prepare
    from docmt.languages import parse_language

    languages = Languages(parse_language(src), parse_language(tgt), [*map(parse_language, aux or [])])
    files = {
        "train": SplitFiles(train, docs),
        "dev": SplitFiles(dev or [], dev_docs),
        "test": SplitFiles(test or [], test_docs),
    }
    _print_summary(prepare(out, files, languages, model, seed))


def _print_summary(report: "Report") -> None:
    train = report.splits["train"]
    headers = ["Split", "Documents", "Sentences", *(f"{language} tokens" for language in train.tokens)]
    headers += [f"With {language}" for language in train.aux]
    rows = [
        [
            name,
            f"{split.documents:,}",
            f"{split.sentences:,}",
            *(f"{split.tokens[language]:,}" if split.tokens else "" for language in train.tokens),
            *(f"{count / split.sentences:.1%}" for count in split.aux.values()),
        ]
        for name, split in report.splits.items()
    ]
    notes = [f"Dropped {count:,} training sentences: {reason}." for reason, count in report.dropped.items()]
    print_table(headers, rows, notes)
