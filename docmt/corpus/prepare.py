"""`prepare`: gather the splits, tokenise them for a model, and store them as DATA."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from docmt.corpus.dataset import (
    INFO_FILE,
    SCRATCH_FOLDER,
    DatasetInfo,
    column_names,
    write_bounds,
    write_column,
)
from docmt.corpus.gathering import Languages, SplitFiles, gather_splits, with_both_sides
from docmt.corpus.report import REPORT_FILE, Report, report_split
from docmt.document import ParallelDocument
from docmt.errors import UserError
from docmt.files import staged
from docmt.formats.jsonl import dump_documents
from docmt.languages import describe
from docmt.progress import Advance, log, track
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.scratch import find_scratch_model, write_scratch_model
from docmt.vocabulary.vocabulary import Side, Vocabulary

_TOKENISED_SPLITS = ("train", "dev")
_SEGMENTS_PER_BATCH = 10_000
# With a larger share of unknown tokens, the vocabulary does not cover the language.
_MOST_UNKNOWN = 0.1


def prepare(out: Path, files: dict[str, SplitFiles], languages: Languages, model: str, seed: int) -> Report:
    """`files` has the keys train, dev and test."""
    _check_request(out, languages)
    scratch = find_scratch_model(model)
    if not scratch:
        vocabulary = Vocabulary(locate_model(model))
        model = vocabulary.location.name
        _check_languages(vocabulary, languages)
    splits, dropped = gather_splits(files, languages, seed)
    reports = {name: report_split(documents, languages.auxiliaries) for name, documents in splits.items()}
    for auxiliary, segments in reports["train"].aux.items():
        if not segments:
            raise UserError(
                f"No training segment has {describe(auxiliary)}. Add --train files that pair it with "
                f"{languages.source} or {languages.target} for the same documents, or leave out --aux {auxiliary}."
            )
    with staged(out) as folder:
        if scratch:
            texts = [text for language in languages.all for text in _column(splits["train"], language) if text]
            write_scratch_model(scratch, texts, languages.all, folder / SCRATCH_FOLDER)
            vocabulary = Vocabulary(locate_model(str(folder / SCRATCH_FOLDER)))
        for name in _TOKENISED_SPLITS:
            reports[name].tokens = _tokenise(
                folder / name, with_both_sides(splits[name], languages), languages, vocabulary
            )
        for name in splits.keys() - {"train"}:
            (folder / f"{name}.jsonl").write_bytes(dump_documents(splits[name]).encode())
        DatasetInfo(
            model=model,
            source=languages.source,
            target=languages.target,
            auxiliaries=languages.auxiliaries,
            vocabulary=vocabulary.fingerprint,
            content=_fingerprint(folder),
        ).write(folder / INFO_FILE)
        report = Report(splits=reports, dropped=dropped)
        report.write(folder / REPORT_FILE)
    return report


def _check_request(out: Path, languages: Languages) -> None:
    if len(set(languages.all)) < len(languages.all):
        raise UserError(f"--src, --tgt and --aux name a language twice ({', '.join(languages.all)}). Name each once.")
    if not out.exists():
        return
    ours = {INFO_FILE, REPORT_FILE, SCRATCH_FOLDER, *_TOKENISED_SPLITS, "dev.jsonl", "test.jsonl"}
    present = {path.name for path in out.iterdir() if path.name != ".DS_Store"} if out.is_dir() else {out.name}
    if present and not (out / INFO_FILE).exists():
        raise UserError(f"{out} exists and is not a dataset, so it is left alone. Give --out a new folder.")
    if present - ours:
        raise UserError(
            f"Replacing the dataset {out} would delete {min(present - ours)}, which `prepare` did not write. "
            "Move that, or give --out a new folder."
        )


def _check_languages(vocabulary: Vocabulary, languages: Languages) -> None:
    vocabulary.layout(languages.source, languages.target)
    for auxiliary in languages.auxiliaries:
        if not vocabulary.is_multilingual:
            log.warning(
                "%s cannot both read and write %s, so it trains `main` only.", vocabulary.location.name, auxiliary
            )
        else:
            vocabulary.layout(auxiliary, auxiliary)


def _column(documents: list[ParallelDocument], language: str) -> list[str]:
    return [text for document in documents for text in document.sides.get(language) or [""] * len(document)]


def _tokenise(
    folder: Path, documents: list[ParallelDocument], languages: Languages, vocabulary: Vocabulary
) -> dict[str, int]:
    """Store a split, and count each language's tokens."""
    write_bounds(folder, [*map(len, documents)])
    names = column_names(languages.source, languages.target, languages.auxiliaries)
    counts = {}
    with track(f"Tokenising {folder.name}", len(names) * sum(map(len, documents)), "segments") as advance:
        for language, side in names:
            batches = _encode(vocabulary, _column(documents, language), side, advance)
            tokens = write_column(folder, (language, side), batches)
            counts[language] = len(tokens)
            unknown = (tokens == vocabulary.unknown).sum() / max(len(tokens), 1)
            in_use = vocabulary.is_multilingual or language not in languages.auxiliaries
            if unknown > _MOST_UNKNOWN and in_use:
                raise UserError(
                    f"{vocabulary.location.name} lacks {describe(language)}: {unknown:.0%} of that text's tokens "
                    "are not in its vocabulary. Use a multilingual model, or scratch:base."
                )
    return counts


def _encode(vocabulary: Vocabulary, texts: list[str], side: Side, advance: Advance) -> Iterator[list[Tokens]]:
    for start in range(0, len(texts), _SEGMENTS_PER_BATCH):
        batch = vocabulary.encode(texts[start : start + _SEGMENTS_PER_BATCH], side)
        advance(len(batch))
        yield batch


def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*/*.npy")):
        with path.open("rb") as stream:
            digest.update(path.name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()
