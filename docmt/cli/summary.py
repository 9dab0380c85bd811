"""What `docmt prepare` prints at its end."""

from collections.abc import Iterator
from itertools import islice

from docmt.cli.tables import print_table
from docmt.corpus.report import Report, SplitReport
from docmt.progress import counted

_BAR_WIDTH = 20
_MOST_CHARACTERS = 12


def print_summary(report: Report) -> None:
    train = report.splits["train"]
    source, target, *_ = train.tokens
    headers = ["Split", "Documents", "Sentences", f"{source} tokens", f"{target} tokens"]
    headers += [f"With {language}" for language in train.aux]
    splits = report.splits | {f"  {name}": split for name, split in report.test_sets.items()}
    print_table(headers, [[name, *_figures(split, source, target)] for name, split in splits.items()])
    print()
    headers = ["Tokens", *(f"{language} training sentences" for language in (source, target))]
    print_table(headers, _histogram(train.lengths[source], train.lengths[target]), _notes(report))


def _figures(split: SplitReport, *languages: str) -> list[str]:
    counts = split.documents, split.sentences, *(split.tokens[language] for language in languages)
    return [*(f"{count:,}" for count in counts), *(f"{count / split.sentences:.1%}" for count in split.aux.values())]


def _histogram(*columns: dict[str, int]) -> list[list[str]]:
    """Up to the last range of lengths that has a sentence."""
    most = max(count for column in columns for count in column.values())
    ranges = list(columns[0])
    while not any(column[ranges[-1]] for column in columns):
        ranges.pop()

    def cell(count: int) -> str:
        return f"{'#' * round(_BAR_WIDTH * count / most)} {count:>{len(f'{most:,}')},}"

    return [[name, *(cell(column[name]) for column in columns)] for name in ranges]


def _notes(report: Report) -> Iterator[str]:
    train = report.splits["train"]
    for reason, count in report.dropped.items():
        yield f"Dropped {counted(count, 'training sentence')}: {reason}."
    for language, count in train.synthetic.items():
        yield f"{count:,} of the {train.aux[language]:,} {language} segments are synthetic."
    for language, counts in report.lacking.items():
        if counts:
            listed = ", ".join(
                f"{_visible(key)} ({count:,})" for key, count in islice(counts.items(), _MOST_CHARACTERS)
            )
            yield f"The vocabulary lacks in {language}: {listed}{', ...' * (len(counts) > _MOST_CHARACTERS)}"
    if any(report.lacking.values()):
        yield "The model will not learn to write those characters, nor <unk> in their place."
    if unmarked := [f"{split.unmarked:,} in {name}" for name, split in report.splits.items() if split.unmarked]:
        effect = " `train` will use no context." * (train.unmarked == train.sentences)
        yield f"Sentences without document marks count as unrelated: {', '.join(unmarked)}.{effect}"
        yield (
            "For context, mark the documents. In plain text, put a blank line between them, or list them with --docs "
            "(--dev-docs, --test-docs). In a table or TMX, name the field that has their ids with --doc-id."
        )


def _visible(character: str) -> str:
    return character if character.isprintable() else f"U+{ord(character):04X}"
