"""From one split's patterns to its corpus."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from docmt.corpus.pairing import Sides, pair_files
from docmt.corpus.reading import read_passages
from docmt.corpus.store import Corpus, Languages, Passage
from docmt.errors import UserError
from docmt.formats import read_file
from docmt.formats.fields import ANY_REGION, Regions
from docmt.formats.text import PlainText
from docmt.progress import SECONDS_BETWEEN_LINES, log

_MOST_PAIRINGS_SHOWN = 30


@dataclass(frozen=True)
class SplitFiles:
    patterns: Sequence[str] = ()
    # The document boundaries of its plain-text files, and the field that gives those of its records.
    docs: Path | None = None
    doc_id: str | None = None
    regions: Regions = ANY_REGION


def gather(split: str, files: SplitFiles, languages: Languages, folder: Path) -> Corpus:
    pairings = pair_files(files.patterns, languages.all, partial(read_file, doc_id=files.doc_id, regions=files.regions))
    for sides in pairings[:_MOST_PAIRINGS_SHOWN]:
        log.info("%s %s: %s", split, "+".join(sides), " + ".join(_short_names(sides)))
    if len(pairings) > _MOST_PAIRINGS_SHOWN:
        log.info("%s: and %s more", split, f"{len(pairings) - _MOST_PAIRINGS_SHOWN:,}")
    if files.docs and not any(isinstance(file, PlainText) for sides in pairings for file in sides.values()):
        raise UserError(f"{files.docs} gives the documents of plain text, and no {split} file is that. Leave it out.")
    passages = chain.from_iterable(read_passages(sides, files.docs) for sides in pairings)
    corpus = Corpus(_with_progress(split, passages), languages, folder)
    if not corpus.complete.any():
        raise UserError(
            f"The {split} corpus is empty: {', '.join(files.patterns)} holds no segment in both "
            f"{' and '.join(languages.pair)}. Check the files, --src and --tgt."
        )
    if split == "train" and files.doc_id and not corpus.marked.any():
        raise UserError(
            f"--doc-id {files.doc_id} groups no training segments into documents. Correct it or leave it out."
        )
    return corpus


def _with_progress(split: str, passages: Iterable[Passage]) -> Iterator[Passage]:
    rows, last_line = 0, time.monotonic()
    for passage in passages:
        yield passage
        rows += len(passage.text)
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            log.info("Reading %s: %s segments", split, f"{rows:,}")
            last_line = time.monotonic()


def _short_names(sides: Sides) -> list[str]:
    """With the folder, where the sides differ only in that."""
    paths = [Path(name) for name in dict.fromkeys(file.name for file in sides.values())]
    distinct = len({path.name for path in paths}) == len(paths)
    return [path.name if distinct else str(Path(path.parent.name, path.name)) for path in paths]
