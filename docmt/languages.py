"""One canonical tag for a language, however it is spelt: `de`, `deu`, `de_DE`, `deu_Latn` or `German`."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache

import langcodes
from langcodes import Language

from docmt.document import clean_segment
from docmt.errors import UserError

# For a character class of `regex`.
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RIGHT_TO_LEFT_SCRIPTS = ("Adlm", "Arab", "Hebr", "Nkoo", "Syrc", "Thaa")
_CODE = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?")
# CLDR folds Dari into Persian and Twi into Akan, which NLLB keeps apart; `ns` is M2M100's own code.
_EXCEPTIONS = {"prs": "prs", "tw": "tw", "twi": "tw", "ns": "nso"}
# Codes for groups of languages, which multilingual Marian checkpoints give as their language.
_COLLECTIVE = re.compile(r"languages|Unknown")
_PAIR = re.compile(r"(?<![^\W_])([a-z]{2}|[A-Z]{2})[-2]([a-z]{2}|[A-Z]{2})(?![^\W_])")


@cache
def find_language(spelling: str) -> str | None:
    """The language's shortest code, with its script where that is not the usual one (`zh-Hant`)."""
    spelling = clean_segment(spelling).lower()
    parts = _CODE.fullmatch(spelling)
    if parts is None:
        return _find_name(spelling)
    code, script, region = parts.groups()
    if code in _EXCEPTIONS:
        return _EXCEPTIONS[code]
    if not langcodes.tag_is_valid(code) or code == "und":
        return None
    code = Language.get(code).prefer_macrolanguage().language
    usual = Language.make(code).maximize().script
    script = script.title() if script else Language.make(code, territory=(region or "").upper()).maximize().script
    # NLLB calls Korean's script Hang, and CLDR calls it Kore.
    return code if script in (usual, "Hang") else f"{code}-{script}"


@cache
def find_regional(spelling: str) -> str | None:
    """The language with its region, for a code that names one: `pt-BR`. mBART's `en_XX` names none."""
    parts, language = _CODE.fullmatch(clean_segment(spelling).lower()), find_language(spelling)
    return f"{language}-{parts[3].upper()}" if language and parts and parts[3] not in (None, "xx") else None


def _find_name(name: str) -> str | None:
    try:
        language = langcodes.find(name)
    except LookupError:
        return None
    # `find` also accepts a name with other words after it, and names in any language.
    exact = name in (language.display_name().lower(), language.autonym().lower())
    return find_language(language.to_tag()) if exact else None


def find_pairs(name: str) -> dict[range, tuple[str, str]]:
    """Where a file's name has two languages side by side, as in `en-de`. `de-DE` and `zh-CN` are one language."""
    pairs = {}
    for match in _PAIR.finditer(name):
        first, second = map(find_language, match.groups())
        if first and second and first != second and match[1].islower() == match[2].islower():
            pairs[range(*match.span())] = first, second
    return pairs


def parse_language(spelling: str) -> str:
    if language := find_language(spelling):
        return language
    raise UserError(f'"{spelling}" is not a language. Write a code or a name, such as de, deu_Latn or German.')


def is_single_language(language: str) -> bool:
    return not _COLLECTIVE.search(english_name(language))


def english_name(language: str) -> str:
    return Language.get(language, normalize=False).display_name()


def own_name(language: str) -> str:
    return Language.get(language, normalize=False).autonym()


def describe(language: str) -> str:
    return f"{english_name(language)} ({language})"


def nearest_languages(language: str, known: Iterable[str], count: int = 5) -> list[str]:
    """Related languages first, then those with a similar name."""

    def distance(other: str) -> tuple[int, float]:
        likeness = SequenceMatcher(None, describe(language), describe(other)).ratio()
        return min(langcodes.tag_distance(language, other), 80), -likeness

    return sorted(known, key=distance)[:count]


def word_space(language: str) -> str:
    """What stands between two sentences of a paragraph."""
    return "" if language.partition("-")[0] in ("zh", "yue", "ja") else " "


def is_right_to_left(language: str) -> bool:
    return Language.get(language).maximize().script in _RIGHT_TO_LEFT_SCRIPTS
