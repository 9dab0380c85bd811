"""SRT and WebVTT. A sentence that runs across cues is translated whole, and then shared out among them."""

import html
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, count, groupby, pairwise

import regex

from docmt.languages import word_space
from docmt.markup.base import MarkupFile
from docmt.markup.cues import Cue, find_cues
from docmt.markup.cutting import share_out, wrap
from docmt.markup.passages import TOKEN
from docmt.markup.styled import Style, Styled, join, styled
from docmt.sentences import split_sentences

# Speech that no stop ends is taken to end at such a pause, or at the first cue's end past this length.
_PAUSE_SECONDS, _LONGEST_CHARACTERS = 3.0, 300

_TAG = regex.compile(r"(</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\})")
_STYLE_NAME = regex.compile(r"</?(b|c|font|i|lang|rt|ruby|s|span|u|v)\b", regex.IGNORECASE)
_SPEAKER = r"(?:[-–—‐](?!\d)|>>+|&gt;&gt;) ?"
_NEW_SPEAKER = regex.compile(rf"\n(?=(?:{_TAG.pattern}|[ \t])*+{_SPEAKER}|<v[ .])")
_DASH = regex.compile(_SPEAKER)
# A sound, a song or a sign, which is no part of the speech around it.
_ASIDE = regex.compile(r"[(\[♪♫].*[)\]♪♫]")
_STOP = regex.compile(r"""(?<!\.\.)[.!?。！？؟।]["'”»)]*$""")


@dataclass(eq=False)
class _Turn:
    """What one speaker says in one cue."""

    cue: Cue
    # Tags that style nothing, such as a position.
    lead: str
    dash: Styled
    speech: Styled


@dataclass
class _Sentence:
    speech: Styled
    # The turns that it runs through, each with its own part.
    parts: list[tuple[_Turn, Styled]]
    segment: str = ""
    styles: dict[str, Style] = field(default_factory=dict)


class Srt(MarkupFile):
    is_webvtt = False

    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name, data)
        self._turns = [turn for cue in find_cues(self, self.is_webvtt) for turn in self._read_cue(cue)]

    def segments(self, language: str) -> list[tuple[int, str]]:
        return [(sentence.parts[0][0].cue.start, sentence.segment) for sentence in self._sentences(language)]

    def written(self, translations: list[str], source: str, target: str) -> str:
        shares: dict[_Turn, list[Styled]] = defaultdict(list)
        changed = set()
        for sentence, translation in zip(self._sentences(source), translations, strict=True):
            parts = sentence.parts
            if translation != sentence.segment:
                parts = _shared_out(sentence, translation)
                changed |= {turn.cue for turn, _ in parts}
            for turn, part in parts:
                shares[turn].append(part)
        newline = "\r\n" if "\r\n" in self.source else "\n"
        output, done, speech = [], 0, Styled()
        for cue, turns in groupby(self._turns, lambda turn: turn.cue):
            lines = []
            for turn in turns:
                # Where a translation has fewer words than its sentence had cues, the last of them stay on screen.
                own = join(shares[turn], word_space(target))
                speech = own if own.text or not turn.speech.text else speech
                lines.append(self._write_turn(turn, speech, newline))
            if cue in changed:
                output += [self.source[done : cue.start], newline.join(lines)]
                done = cue.end
        return "".join([*output, self.source[done:]])

    def _read_cue(self, cue: Cue) -> Iterator[_Turn]:
        text, opened = self.source[cue.start : cue.end], list[Style]()
        closed = {name.lower() for name in regex.findall(r"</(\w+)", text)}
        cuts = [0, *(match.end() for match in _NEW_SPEAKER.finditer(text)), len(text)]
        for start, end in pairwise(cuts):
            lead, pieces = "", []
            for index, piece in enumerate(_TAG.split(text[start:end])):
                if index % 2 == 0:
                    pieces.append((html.unescape(piece) if self.is_webvtt else piece, tuple(opened)))
                elif not (name := _STYLE_NAME.match(piece)) or name[1].lower() not in closed:
                    lead += piece
                elif piece[1] != "/":
                    opened.append(Style(piece, f"</{name[1]}>"))
                    self.check_depth(len(opened), cue.start)
                else:
                    matching = [style for style in opened if style.closing.lower() == f"</{name[1]}>".lower()]
                    opened = [style for style in opened if style not in matching[-1:]]
            speech = styled(pieces).strip()
            dash = len(found[0]) if (found := _DASH.match(speech.text)) else 0
            yield _Turn(cue, lead, speech[:dash], speech[dash:])

    def _sentences(self, language: str) -> Iterator[_Sentence]:
        space = word_space(language)
        for turns in _stretches([turn for turn in self._turns if turn.speech.text]):
            speech = join((turn.speech for turn in turns), space)
            starts = [0, *accumulate(len(turn.speech.text) + len(space) for turn in turns)]
            for start, end in pairwise([0, *accumulate(map(len, split_sentences(speech.text, language)))]):
                rows = range(bisect_right(starts, start) - 1, bisect_left(starts, end))
                parts = [
                    (turns[row], speech[max(start, starts[row]) : min(end, starts[row + 1])].strip()) for row in rows
                ]
                sentence = _Sentence(speech[start:end].strip(), [part for part in parts if part[1].text])
                if sentence.parts:
                    yield _spelt(sentence)

    def _write_turn(self, turn: _Turn, speech: Styled, newline: str) -> str:
        lines = [speech[line].strip() for line in wrap(speech.text, len(turn.dash.text))]
        return turn.lead + join([turn.dash, join(lines, "\n")], "").spell(escape=self._escape).replace("\n", newline)

    def _escape(self, text: str) -> str:
        if self.is_webvtt:
            return html.escape(text, quote=False)
        # SRT has no escapes, so what would be read as markup gets a look-alike.
        return regex.sub(r"<(?=/?[A-Za-z])", "‹", text).replace("{\\", "{∖").replace("->", "→")


class WebVtt(Srt):
    is_webvtt = True


def _stretches(turns: list[_Turn]) -> Iterator[list[_Turn]]:
    """Runs of turns that no sentence goes beyond."""
    stretch: list[_Turn] = []
    length = 0
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        stretch.append(turn)
        length += len(turn.speech.text)
        if following is None or _ends_speech(turn, following, length):
            yield stretch
            stretch, length = [], 0


def _ends_speech(turn: _Turn, following: _Turn, length: int) -> bool:
    voices = [regex.findall(r"<v[ .][^<>]*>", other.lead + other.speech[:1].spell()) for other in (turn, following)]
    return bool(
        following.dash.text
        or voices[0] != voices[1]
        or any(_ASIDE.fullmatch(other.speech.text) for other in (turn, following))
        or following.cue.shown - turn.cue.hidden > _PAUSE_SECONDS
        or length > _LONGEST_CHARACTERS * (1 if _STOP.search(turn.speech.text) else 2)
    )


def _spelt(sentence: _Sentence) -> _Sentence:
    """With its segment, in which tokens stand for the styles."""
    taken = set(TOKEN.findall(sentence.speech.text))
    numbers = (number for number in count(1) if taken.isdisjoint({f"<m{number}>", f"</m{number}>"}))

    def token(style: Style) -> Style:
        number = next(numbers)
        sentence.styles[f"m{number}"] = style
        return Style(f"<m{number}>", f"</m{number}>")

    sentence.segment = sentence.speech.spell(token)
    return sentence


def _shared_out(sentence: _Sentence, translation: str) -> list[tuple[_Turn, Styled]]:
    pieces, opened = [], list[Style]()
    for piece in TOKEN.split(translation):
        if not (piece.startswith("<") and (style := sentence.styles.get(piece.strip("</>")))):
            pieces.append((piece, tuple(opened)))
        elif piece[1] == "/":
            opened.remove(style)
        else:
            opened.append(style)
    speech = styled(pieces).strip()
    shares = share_out(speech.text, [len(part.text) + 1 for _, part in sentence.parts])
    return [(turn, speech[share].strip()) for (turn, _), share in zip(sentence.parts, shares, strict=True)]
