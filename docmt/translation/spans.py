"""Text that must come through translation unchanged: the model sees a stand-in, which is then swapped back.

URLs, placeholders, tags, emoji and characters that the vocabulary lacks stand in as a made-up name, which
models copy and place as they would a real one.
"""

from dataclasses import dataclass, field
from itertools import count

import regex
from anyascii import anyascii

from docmt.addresses import ADDRESS
from docmt.languages import UNSPACED_SCRIPTS
from docmt.translation.spelling import Lacks, respell, restore_word, unspellable

# A tag's first attribute must have a value, which tells it from <Enter your name>.
_VALUE = r"""=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)"""
MARKUP = rf"</?[A-Za-z][\w:-]*+(?:\s++[\w:-]++{_VALUE}(?:\s++[\w:-]++(?:{_VALUE})?)*+)?\s*+/?>"
_EMOJI = r"(?:(?=\p{Emoji_Presentation}|\p{Emoji}\uFE0F|\p{Regional_Indicator})\X)++"
_EMAIL = r"(?<![\w.+-])[A-Za-z0-9][\p{Latin}\d._+-]*+@[\p{Latin}\d-]++(?:\.[\p{Latin}\d-]++)++"
_PLACEHOLDER = r"\{\{[^{}]*+\}\}|\$?\{[\w.:!-]*+\}|(?<!\d)%(?:\d+\$|\(\w+\))?[-+0#]?\d*(?:\.\d+)?[sdif](?![a-z])"
_FORMATTED = r"\{\w++, *+(?:number|date|time)\b[^{}]*+\}"
# As a program's strings write a line break or a tab. Before a small letter it may as well start a path or a command.
ESCAPE = r"\\[nrt](?![a-z])"
_BACKSLASHED = rf"(?:\b[A-Z]:)?(?!{ESCAPE})(?:\\{{1,2}}\w++(?:[.-]\w++)*+)++"
# A terminal's colour codes, and other control characters that are no spaces. Tokenizers drop them unseen.
_CONTROL = r"\x1b\[[\d;]*+m|[\x00-\x08\x0e-\x1b\x7f]"
# A footnote's or a citation's mark. In "[t]he", the letter belongs to its word.
_NOTE = r"\[\^?(?:\d{1,4}(?:[,–-] ?\d{1,4})*+|[a-z](?!\]\w))\]"
# These are no part of a sentence's grammar, so at its edges they need not reach the model.
DECORATION = regex.compile(f"{MARKUP}|{_EMOJI}|{_CONTROL}|{ESCAPE}|{_NOTE}")
PROTECTED = regex.compile("|".join([DECORATION.pattern, ADDRESS, _EMAIL, _PLACEHOLDER, _FORMATTED, _BACKSLASHED]))

# Tokenizers drop some of these, which joins two words, and do not know others.
_ODD_SPACE = regex.compile(r"[\t-\r\x1c-\x1f\x85\u2028\u2029]")


def _stand_in(numbers: str) -> "regex.Pattern[str]":
    """A stand-in is X and a number. Models sometimes put a space between the two."""
    return regex.compile(rf"(?<before> ?)(?<!\p{{Lu}})X ?(?<number>{numbers})(?!\d)(?<after> ?)")


_STAND_IN = _stand_in(r"\d++")


@dataclass(frozen=True)
class _Span:
    text: str
    number: str
    # Where it stood, from 0 to 1, in case the model drops it.
    place: float
    # The stand-in was set off by a space that the text did not have.
    tight_before: bool
    tight_after: bool


@dataclass
class Masked:
    """A sentence as the model should read it, and the means to undo that in its translation."""

    text: str
    spans: list[_Span] = field(default_factory=list)
    # Each respelt word, and its plain spelling.
    words: list[tuple[str, str]] = field(default_factory=list)
    has_words: bool = True

    def restore(self, translation: str) -> str:
        """Every span comes back exactly once."""
        for word, plain in self.words:
            translation = restore_word(translation, word, plain)
        for span in self.spans:
            translation = _with_one(translation, span.number, span.place)
        spans = {span.number: span for span in self.spans}
        # Tags whose partners are in other segments keep their order, and so their nesting.
        tags = (span for span in self.spans if regex.search(MARKUP, span.text))

        def swap(match: regex.Match) -> str:
            span = spans[match["number"]]
            span = next(tags) if regex.search(MARKUP, span.text) else span
            return match["before"] * (not span.tight_before) + span.text + match["after"] * (not span.tight_after)

        return _stand_in("|".join(spans)).sub(swap, translation) if spans else translation


def mask(text: str, lacks: Lacks) -> Masked:
    masked, words_seen = Masked(""), False
    taken = _numbers(text if text.isascii() else anyascii(text))
    numbers = (number for number in map(str, count(1)) if number not in taken)
    done = 0
    for start, stop in [*_opaque_ranges(text, lacks), (len(text), len(text))]:
        between, words = respell(_ODD_SPACE.sub(" ", text[done:start]), lacks)
        masked.words += words
        words_seen |= any(map(str.isalpha, between))
        masked.text += between
        if stop > start:
            tight_before, tight_after = text[start - 1 : start].isalnum(), text[stop : stop + 1].isalnum()
            place = start / max(len(text) - (stop - start), 1)
            span = _Span(text[start:stop], next(numbers), place, tight_before, tight_after)
            masked.spans.append(span)
            masked.text += " " * tight_before + f"X{span.number}" + " " * tight_after
        done = stop
    masked.has_words = words_seen
    return masked


def says_nothing(output: str) -> bool:
    """Whether it is stand-ins and punctuation at most."""
    return not any(map(str.isalnum, _STAND_IN.sub("", output)))


def drops_a_span(output: str, source: str) -> bool:
    """The words around a lost stand-in are usually lost with it."""
    return not _numbers(source) <= _numbers(output)


def _numbers(text: str) -> set[str]:
    return {match["number"] for match in _STAND_IN.finditer(text)} if "X" in text else set()


def _opaque_ranges(text: str, lacks: Lacks) -> list[tuple[int, int]]:
    """What the model is not to see. Neighbours are one range, as models lose count of a run of stand-ins."""
    ranges: list[tuple[int, int]] = []
    for start, stop in sorted([*(match.span() for match in PROTECTED.finditer(text)), *unspellable(text, lacks)]):
        if ranges and not text[ranges[-1][1] : start].strip():
            ranges[-1] = ranges[-1][0], max(stop, ranges[-1][1])
        else:
            ranges.append((start, stop))
    return ranges


def _stand_ins(translation: str, number: str) -> list[regex.Match]:
    return [match for match in _STAND_IN.finditer(translation) if match["number"] == number]


def _with_one(translation: str, number: str, place: float) -> str:
    """Remove repeats of a stand-in, or put it between the words nearest to its `place`."""
    if found := _stand_ins(translation, number):
        for match in reversed(found):
            kept = f"{match['before']}X{number}" if match is found[0] else ""
            translation = translation[: match.start()] + kept + match["after"] + translation[match.end() :]
        return translation
    end = len(regex.sub(r"(?r)\p{P}+$", "", translation))
    # A gap before a digit could be inside another stand-in.
    gaps = [0, *(gap.start() for gap in regex.finditer(rf" (?!\d)|(?<=[{UNSPACED_SCRIPTS}])", translation[:end])), end]
    at = min(gaps, key=lambda gap: abs(gap - place * len(translation)))
    rest = translation[at:]
    return f"{translation[:at]} X{number}{' ' * rest[:1].isalnum()}{rest}".strip()
