"""What `prepare` refuses: a folder that is not its own, and languages that the model or the data lacks."""

from pathlib import Path

from docmt.corpus.columns import Columns
from docmt.corpus.dataset import INFO_FILE, SCRATCH_FOLDER, TEST_SETS_FOLDER, DatasetInfo
from docmt.corpus.report import REPORT_FILE
from docmt.corpus.selection import Selection
from docmt.corpus.store import Languages
from docmt.errors import UserError
from docmt.languages import describe
from docmt.progress import log
from docmt.vocabulary.vocabulary import Vocabulary

# With a larger share of unknown tokens, the vocabulary does not cover the language.
_MOST_UNKNOWN = 0.1


def check_replaceable(out: Path) -> None:
    if not out.exists() or (out.is_dir() and not _entries(out)):
        return
    try:
        info = DatasetInfo.read(out / INFO_FILE)
    except UserError as error:
        raise UserError(f"{out} exists and is not a dataset, so it is left alone. Give --out a new folder.") from error
    ours = {INFO_FILE, REPORT_FILE, SCRATCH_FOLDER, TEST_SETS_FOLDER, "train", "dev", "dev.jsonl", "test.jsonl"}
    test_sets = {f"{name}.jsonl" for name in info.test_sets}
    if foreign := (_entries(out) - ours) | (_entries(out / TEST_SETS_FOLDER) - test_sets):
        raise UserError(
            f"Replacing the dataset {out} would delete {min(foreign)}, which `prepare` did not write. "
            "Move that, or give --out a new folder."
        )


def check_distinct(languages: Languages) -> None:
    if len(set(languages.all)) < len(languages.all):
        raise UserError(f"--src, --tgt and --aux name a language twice ({', '.join(languages.all)}). Name each once.")


def check_model_languages(vocabulary: Vocabulary, languages: Languages) -> None:
    vocabulary.layout(languages.source, languages.target)
    for auxiliary in languages.auxiliaries:
        if vocabulary.is_multilingual:
            vocabulary.layout(auxiliary, auxiliary)
        else:
            name = vocabulary.location.name
            log.warning("%s cannot both read and write %s, so it trains `main` only.", name, auxiliary)


def check_auxiliaries(train: Selection) -> None:
    languages = train.corpus.languages
    for auxiliary in languages.auxiliaries:
        if not train.corpus.sides[auxiliary].present[train.kept].any():
            raise UserError(
                f"No training segment has {describe(auxiliary)}. Add --train files that pair it with "
                f"{languages.source} or {languages.target} for the same documents, add --synthesize with a model "
                f"that translates {languages.target} into it, or leave out --aux {auxiliary}."
            )


def check_coverage(columns: Columns, vocabulary: Vocabulary, languages: Languages) -> None:
    for language, column in columns.by_language().items():
        unknown = column.unknown_tokens / max(int(column.lengths.sum()), 1)
        if unknown > _MOST_UNKNOWN and (vocabulary.is_multilingual or language in languages.pair):
            raise UserError(
                f"{vocabulary.location.name} lacks {describe(language)}: {unknown:.0%} of that text's tokens "
                "are not in its vocabulary. Use a multilingual model, or scratch:base."
            )


def _entries(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*")} - {".DS_Store"}
