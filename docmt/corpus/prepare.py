"""`prepare`: gather the splits, filter and tokenise them for a model, and store them as DATA."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from docmt.corpus import checks
from docmt.corpus.columns import Columns
from docmt.corpus.dataset import INFO_FILE, SCRATCH_FOLDER, TEST_SETS_FOLDER, DatasetInfo, fingerprint
from docmt.corpus.filters import Filters, filter_text, filter_tokens
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.report import REPORT_FILE, Report, SplitReport, report_split
from docmt.corpus.selection import Selection
from docmt.corpus.splits import make_splits
from docmt.corpus.store import Corpus, Passage
from docmt.corpus.synthesis import Synthesis
from docmt.formats.jsonl import dump_documents
from docmt.staging import staged
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.scratch import MOST_SENTENCES, ScratchModel, find_scratch_model, write_scratch_model
from docmt.vocabulary.vocabulary import Vocabulary

_MOST_LACKING = 200


def prepare(
    out: Path,
    files: dict[str, SplitFiles],
    languages: Languages,
    model: str,
    seed: int,
    *,
    filters: Filters | None = None,
    synthesis_model: str | None = None,
) -> Report:
    """`files` has the key train, and any of dev, test and the names of test sets."""
    filters = filters or Filters()
    checks.check_distinct(languages)
    checks.check_replaceable(out)
    scratch = find_scratch_model(model)
    if not scratch:
        vocabulary = Vocabulary(locate_model(model))
        model = vocabulary.location.name
        checks.check_model_languages(vocabulary, languages)
    synthesis = Synthesis(synthesis_model, languages, out) if synthesis_model else None

    with staged(out) as folder:
        folder.mkdir()
        splits = make_splits(files, languages, filters, seed, folder)
        train = splits.train
        filter_text(train, filters)
        synthetic = synthesis.fill(train.corpus, train.kept) if synthesis else {}
        checks.check_auxiliaries(train)
        if scratch:
            vocabulary = _learn_vocabulary(scratch, train, folder / SCRATCH_FOLDER)

        report = _store_training(folder, train, vocabulary, filters)
        report.splits["train"].synthetic = {name: int(rows[train.kept].sum()) for name, rows in synthetic.items()}
        report.splits["dev"] = _store_held_out(folder / "dev.jsonl", splits.dev, vocabulary, arrays=folder / "dev")
        if splits.tests:
            pooled = Corpus(_passages(splits.tests.values()), languages, folder)
            report.splits["test"] = _store_held_out(folder / "test.jsonl", pooled, vocabulary)
        for name, corpus in splits.tests.items() if splits.tests.keys() != {"test"} else ():
            report.test_sets[name] = _store_held_out(folder / TEST_SETS_FOLDER / f"{name}.jsonl", corpus, vocabulary)
        DatasetInfo(
            model=model,
            source=languages.source,
            target=languages.target,
            auxiliaries=languages.auxiliaries,
            test_sets=list(report.test_sets),
            vocabulary=vocabulary.fingerprint,
            content=fingerprint(folder),
        ).write(folder / INFO_FILE)
        report.write(folder / REPORT_FILE)
    if synthesis:
        synthesis.clear()
    return report


def _learn_vocabulary(scratch: ScratchModel, train: Selection, folder: Path) -> Vocabulary:
    sides, rows = train.corpus.sides, np.flatnonzero(train.kept)
    sample = rows[:: len(rows) * len(sides) // MOST_SENTENCES + 1]
    texts = [text for side in sides.values() for text in side.stream(sample) if text]
    write_scratch_model(scratch, texts, list(sides), folder)
    return Vocabulary(locate_model(str(folder)))


def _store_training(folder: Path, train: Selection, vocabulary: Vocabulary, filters: Filters) -> Report:
    languages = train.corpus.languages
    columns = Columns("train", train.corpus, train.kept, vocabulary)
    checks.check_coverage(columns, vocabulary, languages)
    tokenised = columns.by_language()
    filter_tokens(train, filters, [tokenised[language].lengths for language in languages.pair])
    columns.write(folder / "train", train.kept)
    return Report(
        splits={"train": report_split(train.corpus, train.kept, columns.lengths(train.kept))},
        dropped=+train.dropped,
        lacking={name: dict(islice(column.lacking.items(), _MOST_LACKING)) for name, column in tokenised.items()},
    )


def _store_held_out(text: Path, corpus: Corpus, vocabulary: Vocabulary, arrays: Path | None = None) -> SplitReport:
    """As text, whole. Validation also needs it as `arrays`, without the rows that lack a side."""
    text.parent.mkdir(exist_ok=True)
    text.write_bytes(dump_documents(passage.text for passage in _passages([corpus])).encode())
    rows = corpus.spread(corpus.is_main)
    columns = Columns(text.stem, corpus, rows, vocabulary)
    if arrays:
        columns.write(arrays, rows & corpus.complete)
    return report_split(corpus, rows, columns.lengths(rows))


def _passages(corpora: Iterable[Corpus]) -> Iterable[Passage]:
    """The main pair's documents."""
    for corpus in corpora:
        for number in np.flatnonzero(corpus.is_main).tolist():
            yield Passage(corpus.document(number), "", bool(corpus.marked[number]))
