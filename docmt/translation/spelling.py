"""Latin words with a letter that the vocabulary lacks: the model reads them in their plain spelling.

That keeps "naïve" translatable, which a made-up stand-in would not, and "Łukasz" is put back afterwards.
"""

import re
from collections.abc import Callable, Iterator

import regex
from anyascii import anyascii
from rapidfuzz import fuzz

from docmt.languages import UNSPACED_SCRIPTS

# Whether the model cannot read a character as itself.
Lacks = Callable[[str], bool]

# A word of a script with spaces, or else one character with its marks.
_UNIT = regex.compile(rf"(?V1)[[\w\p{{No}}]--[{UNSPACED_SCRIPTS}]]++|\X")
_LATIN_WORD = regex.compile(r"[\p{Latin}\p{M}\p{N}_]+")
_QUOTE_OR_DASH = regex.compile(r"[\p{Pi}\p{Pf}\p{Pd}\p{Quotation_Mark}]")
# A name that the model respelt is still this similar to its plain spelling, out of 100.
_SAME_NAME = 75


def unspellable(text: str, lacks: Lacks) -> Iterator[tuple[int, int]]:
    """Where the text has words or symbols that the model cannot read in any spelling."""
    if any(map(lacks, set(text))):
        for unit in _UNIT.finditer(text):
            if any(map(lacks, unit[0])) and _plain_spelling(unit[0], lacks) is None:
                yield unit.span()


def respell(text: str, lacks: Lacks) -> tuple[str, list[tuple[str, str]]]:
    """The text in plain spelling, and each changed word beside what it became."""
    words = []

    def replace(unit: regex.Match) -> str:
        plain = _plain_spelling(unit[0], lacks) if any(map(lacks, unit[0])) else None
        if plain and _LATIN_WORD.fullmatch(unit[0]):  # Quotes and dashes are the target language's to choose.
            words.append((unit[0], plain))
        return plain or unit[0]

    return _UNIT.sub(replace, text) if any(map(lacks, set(text))) else text, words


def restore_word(translation: str, word: str, plain: str) -> str:
    """A word that is nowhere to be found was translated, which is as it should be."""
    ending = r"(?=\w{0,2}\b)" if word[0].isupper() and len(plain) > 3 else r"\b"  # Names take case endings.
    restored, found = re.subn(rf"\b{re.escape(plain)}{ending}", lambda _: word, translation, count=1)
    if found or not word[0].isupper():
        return restored
    names = regex.finditer(r"\b\p{Lu}\w+", translation)
    closest = max(names, key=lambda name: fuzz.ratio(name[0], plain), default=None)
    if closest is None or fuzz.ratio(closest[0], plain) < _SAME_NAME:
        return translation
    return translation[: closest.start()] + word + translation[closest.end() :]


def _plain_spelling(unit: str, lacks: Lacks) -> str | None:
    if not (_LATIN_WORD.fullmatch(unit) or _QUOTE_OR_DASH.fullmatch(unit)):
        return None
    plain = "".join(anyascii(character) if lacks(character) else character for character in unit)
    return plain if plain and not any(map(lacks, plain)) else None
