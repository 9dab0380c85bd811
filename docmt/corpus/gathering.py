"""From the user's patterns to the documents of each split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from docmt.corpus.pairing import pair_files
from docmt.corpus.reading import Corpus, read_corpus
from docmt.corpus.splits import hold_out, without_leaks
from docmt.corpus.triplets import add_auxiliary
from docmt.document import ParallelDocument
from docmt.errors import UserError
from docmt.progress import log

_MOST_PAIRINGS_SHOWN = 30


@dataclass(frozen=True)
class Languages:
    source: str
    target: str
    auxiliaries: list[str]

    @property
    def pair(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def all(self) -> list[str]:
        return [self.source, self.target, *self.auxiliaries]


@dataclass(frozen=True)
class SplitFiles:
    patterns: Sequence[str] = ()
    # The document boundaries of its plain-text files.
    docs: Path | None = None


def gather_splits(
    files: dict[str, SplitFiles], languages: Languages, seed: int
) -> tuple[dict[str, list[ParallelDocument]], Counter[str]]:
    """The documents of train, dev and any test split, and the training segments dropped, by reason."""
    splits = {name: _gather(name, given, languages) for name, given in files.items() if given.patterns}
    before = _segments(splits["train"])
    splits["train"] = with_both_sides(splits["train"], languages)
    dropped = Counter({"empty side": before - _segments(splits["train"])})
    if "dev" not in splits:
        splits["train"], splits["dev"] = hold_out(splits["train"], seed)
    before = _segments(splits["train"])
    splits["train"] = without_leaks(splits["train"], splits["dev"] + splits.get("test", []), languages.pair)
    dropped["in dev or test"] = before - _segments(splits["train"])
    if not splits["train"]:
        raise UserError("Every training document is also in dev or test. Give --train other documents.")
    return {name: splits[name] for name in ("train", "dev", "test") if name in splits}, +dropped


def _gather(split: str, files: SplitFiles, languages: Languages) -> list[ParallelDocument]:
    """The main pair's documents, each with whatever the other pairs have of the auxiliaries."""
    pairings = pair_files(files.patterns, languages.all)
    for sides in pairings[:_MOST_PAIRINGS_SHOWN]:
        names = dict.fromkeys(Path(file.name).name for file in sides.values())
        log.info("%s %s: %s", split, "+".join(sides), " + ".join(names))
    if len(pairings) > _MOST_PAIRINGS_SHOWN:
        log.info("%s: and %d more", split, len(pairings) - _MOST_PAIRINGS_SHOWN)
    documents: list[ParallelDocument] = []
    places: list[str] = []
    others: list[ParallelDocument] = []
    for corpus in (read_corpus(sides, files.docs) for sides in pairings):
        for number, document in enumerate(_documents(corpus, split), start=1):
            if document.sides.keys() >= set(languages.pair):
                documents.append(document)
                places.append(f"{corpus.name}:{number}")
            else:
                others.append(document)
    if not with_both_sides(documents, languages):
        raise UserError(
            f"The {split} corpus is empty: {', '.join(files.patterns)} holds no segment in both "
            f"{' and '.join(languages.pair)}. Check the files, --src and --tgt."
        )
    for auxiliary in languages.auxiliaries:
        for shared in languages.pair:
            add_auxiliary(documents, others, shared, auxiliary)
    for document, place in zip(documents, places, strict=True):
        document.id = document.id or place
    return documents


def _documents(corpus: Corpus, split: str) -> list[ParallelDocument]:
    if corpus.marked or not corpus.documents:
        return corpus.documents
    option = "--docs" if split == "train" else f"--{split}-docs"
    log.warning(
        "%s marks no documents, so its lines are taken as unrelated sentences. "
        "For context, put a blank line between documents or give %s.",
        corpus.name,
        option,
    )
    return [document.select([row]) for document in corpus.documents for row in range(len(document))]


def with_both_sides(documents: list[ParallelDocument], languages: Languages) -> list[ParallelDocument]:
    """Without the segments whose source or target is empty."""
    kept = []
    for document in documents:
        source, target = (document.sides[language] for language in languages.pair)
        rows = [row for row in range(len(document)) if source[row] and target[row]]
        if rows:
            kept.append(document.select(rows))
    return kept


def _segments(documents: list[ParallelDocument]) -> int:
    return sum(map(len, documents))
