"""From PATTERNs to corpora: finding the files, and which of them are sides of one another."""

from collections import defaultdict
from collections.abc import Sequence
from glob import glob
from pathlib import Path

from docmt.corpus.names import read_name
from docmt.errors import UserError
from docmt.formats import format_of, read_file
from docmt.formats.base import CorpusFile, NotACorpusError
from docmt.languages import find_language
from docmt.progress import log

# Each language's file. One JSONL file may stand for several.
Sides = dict[str, CorpusFile]


def pair_files(patterns: Sequence[str], languages: Sequence[str]) -> list[Sides]:
    corpora: dict[str, Sides] = defaultdict(dict)
    labelled = set()
    skipped = []
    for path, label in _expand(patterns).items():
        if label and label not in languages:
            raise UserError(f"{label}={path} is in a language that no option names. Add --aux {label}.")
        if format_of(path) is None and path.is_file():
            skipped.append(path)
            continue
        name = read_name(path, [label] if label else languages)
        try:
            file = read_file(path)
        except NotACorpusError:
            skipped.append(path)
            continue
        stated = [label] if label else file.languages or [name.language or ""]
        held = [language for language in stated if language in languages]
        corpus = name.corpus if len(stated) == 1 else str(path)
        in_other_pair = not label and len(held) == 1 and not name.pair <= {code.partition("-")[0] for code in languages}
        if not held or in_other_pair:
            skipped.append(path)
            continue
        for language in held:
            if language in corpora[corpus]:
                raise UserError(
                    f"{corpora[corpus][language].name} and {path} are both the {language} side of one corpus. "
                    "Leave one out of the pattern."
                )
            corpora[corpus][language] = file
        if label:
            labelled.add(corpus)
    if skipped:
        names = ", ".join(path.name for path in skipped[:3]) + (", …" if len(skipped) > 3 else "")
        log.warning("Skipped %d file(s) in another language or format: %s", len(skipped), names)
    return _require_partners(_join_labelled(corpora, labelled), patterns, languages)


def _expand(patterns: Sequence[str]) -> dict[Path, str | None]:
    """Each file, with its language where the pattern is `de=PATTERN`."""
    files: dict[Path, tuple[Path, str | None]] = {}
    for pattern in patterns:
        prefix, _, rest = pattern.partition("=")
        label = find_language(prefix) if rest and not Path(pattern).exists() else None
        place = Path(rest if label else pattern).expanduser()
        matches = [place] if place.exists() else [*map(Path, glob(str(place), recursive=True))]  # noqa: PTH207
        found = [path for match in sorted(matches) for path in _files_in(match)]
        if not found:
            raise UserError(f"{place}: no such file. Give a file, a folder that holds files, or a quoted glob.")
        files |= {path.parent.resolve() / path.name: (path, label) for path in found}  # Two routes give one file.
    return dict(files.values())


def _files_in(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    visible = (path for path in place.rglob("*") if not any(part[0] == "." for part in path.relative_to(place).parts))
    return sorted(filter(Path.is_file, visible))


def _join_labelled(corpora: dict[str, Sides], labelled: set[str]) -> list[Sides]:
    """Files that the user gave a language each are one corpus, whatever their names."""
    alone = [corpus for corpus, sides in corpora.items() if corpus in labelled and len(sides) == 1]
    joined = {language: file for corpus in alone for language, file in corpora[corpus].items()}
    if len(joined) != len(alone) or not alone:
        return list(corpora.values())
    return [sides for corpus, sides in corpora.items() if corpus not in alone] + [joined]


def _require_partners(corpora: list[Sides], patterns: Sequence[str], languages: Sequence[str]) -> list[Sides]:
    advice = (
        f"Give plain text, JSONL or IWSLT XML with names that differ only in language (talks.{languages[0]}, "
        f"talks.{languages[1]}), or state each file's language as {languages[1]}=FILE."
    )
    if patterns and not corpora:
        raise UserError(f"{', '.join(patterns)} holds no text in {' or '.join(languages)}. {advice}")
    for sides in corpora:
        if len(sides) == 1:
            [(language, file)] = sides.items()
            raise UserError(f"{file.name} ({language}) has no partner in another language. {advice}")
    return corpora
