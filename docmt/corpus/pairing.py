"""From files to corpora: each file's languages, and which files are sides of one another."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from docmt.corpus.names import FileName, read_names
from docmt.corpus.patterns import expand
from docmt.endings import format_of
from docmt.errors import UserError
from docmt.formats import FORMAT_NAMES
from docmt.formats.base import CorpusFile, NotACorpusError
from docmt.languages import describe
from docmt.progress import counted, log

# Each language's file. One file may stand for several.
Sides = dict[str, CorpusFile]


def pair_files(patterns: Sequence[str], languages: Sequence[str], read: Callable[[Path], CorpusFile]) -> list[Sides]:
    corpora: dict[str, Sides] = defaultdict(dict)
    skipped = []
    paths = expand(patterns)
    for path, name in read_names(paths, languages).items():
        if (label := paths[path]) and label not in languages:
            raise UserError(f"{label}={path} is in a language that no option names. Add --aux {label}.")
        try:
            sides = {label: read(path)} if label else _sides_in(path, name, languages, read, len(paths) == 1)
        except NotACorpusError:
            if label or len(paths) == 1 or path in map(Path, patterns):
                raise
            sides = {}
        if not sides:
            skipped.append(path)
        corpus = name.corpus if len(sides) == 1 else str(path)
        for language, file in sides.items():
            _require_same_text(corpora[corpus].setdefault(language, file), file, language)
    if skipped:
        listed = ", ".join(path.name for path in skipped[:3]) + (", …" if len(skipped) > 3 else "")
        log.warning("Skipped %s in another language or format: %s", counted(len(skipped), "file"), listed)
    joined = _join_labelled(corpora) if any(paths.values()) else list(corpora.values())
    _require_partners(joined, patterns, languages)
    return [{language: sides[language] for language in languages if language in sides} for sides in joined]


def _sides_in(
    path: Path, name: FileName, languages: Sequence[str], read: Callable[[Path], CorpusFile], is_only_file: bool
) -> Sides:
    """Nothing for a file of another language or pair, or a system's output."""
    in_other_pair = not name.pair <= {language.partition("-")[0] for language in languages}
    if name.is_output or (format_of(path) == "text" and (in_other_pair or not name.language)):
        return {}
    file = read(path)
    stated = file.languages or [name.language or ""]
    held = [language for language in stated if language in languages]
    if is_only_file and len(held) < 2 <= len(stated):
        raise NotACorpusError(
            f"{path} holds {', '.join(map(describe, stated))}, and not two of {', '.join(languages)}. "
            "Check --src and --tgt, and give each column or key its language's code."
        )
    is_usable = len(held) > 1 or (len(stated) == 1 and not in_other_pair)
    return dict.fromkeys(held, file) if is_usable and (file.references() or not file.systems()) else {}


def _require_same_text(first: CorpusFile, second: CorpusFile, language: str) -> None:
    """WMT gives a language both as a source and as a reference. Either will do if they are the same."""

    def words(file: CorpusFile) -> list[list[str]]:
        return [segment.split() for document in file.documents(language) for segment in document.segments]

    if first is not second and words(first) != words(second):
        raise UserError(
            f"{first.name} and {second.name} are both the {language} side of one corpus, and they differ. "
            "Leave one out of the pattern."
        )


def _join_labelled(corpora: dict[str, Sides]) -> list[Sides]:
    """Where the user states languages, the files left alone are one corpus or, if there are more, pair by name."""
    alone = {corpus: sides for corpus, sides in corpora.items() if len(sides) == 1}
    one_of_each = len({language for sides in alone.values() for language in sides}) == len(alone)
    joined: dict[str, Sides] = defaultdict(dict)
    for corpus, sides in alone.items():
        for language, file in sides.items():
            partners = joined["" if one_of_each else Path(corpus).name]
            _require_same_text(partners.setdefault(language, file), file, language)
    return [*(sides for corpus, sides in corpora.items() if corpus not in alone), *joined.values()]


def _require_partners(corpora: list[Sides], patterns: Sequence[str], languages: Sequence[str]) -> None:
    advice = (
        f"Give files whose names differ only in language (talks.{languages[0]}, talks.{languages[1]}), "
        f"or state each file's language as {languages[1]}=FILE."
    )
    if patterns and not corpora:
        pair = " and ".join(languages[:2])
        raise UserError(f"{', '.join(patterns)} holds no corpus in {pair}. docmt reads {FORMAT_NAMES}. {advice}")
    for sides in corpora:
        if len(sides) == 1:
            [(language, file)] = sides.items()
            raise UserError(f"{file.name} ({language}) has no partner in another language. {advice}")
