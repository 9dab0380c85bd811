"""SRT and WebVTT. A sentence that runs across cues is translated whole, and then shared out among them."""

import html
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, groupby, pairwise

import regex

from docmt.languages import word_space
from docmt.markup.base import MarkupFile
from docmt.markup.cues import find_cues
from docmt.markup.cutting import share_out, wrap
from docmt.markup.passages import TOKEN, token_names
from docmt.markup.styled import Style, Styled, join, styled
from docmt.markup.turns import Turn, read_turns, stretches
from docmt.sentences import split_sentences

# YouTube's files name it in the header, which ends at an empty line or a cue.
_STATED_LANGUAGE = regex.compile(r"(?i)\A\s*+(?:(?!.*-->)[^\r\n]++\r?\n)+?Language:[ \t]*+\K[\w-]++")


@dataclass
class _Sentence:
    speech: Styled
    # The turns that it runs through, each with its own part.
    parts: list[tuple[Turn, Styled]]
    segment: str = ""
    styles: dict[str, Style] = field(default_factory=dict)


class Srt(MarkupFile):
    is_webvtt = False

    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name, data)
        self._turns = read_turns(self, find_cues(self, self.is_webvtt), has_entities=self.is_webvtt)
        self._sentences = cache(lambda language: [*_sentences(self._turns, language)])

    def segments(self, language: str) -> list[tuple[int, str]]:
        return [(sentence.parts[0][0].cue.start, sentence.segment) for sentence in self._sentences(language)]

    def written(self, translations: list[str], source: str, target: str) -> str:
        shares: dict[Turn, list[Styled]] = defaultdict(list)
        changed = set()
        for sentence, translation in zip(self._sentences(source), translations, strict=True):
            parts = sentence.parts
            if translation != sentence.segment:
                parts = _shared_out(sentence, translation)
                changed |= {turn for turn, _ in parts}
            for turn, part in parts:
                shares[turn].append(part)
        newline = "\r\n" if "\r\n" in self.source else "\n"
        output, done, speech = [], 0, Styled()
        for cue, turns in groupby(self._turns, lambda turn: turn.cue):
            lines, is_changed = [], False
            for turn in turns:
                is_changed |= (turn.repeats or turn) in changed
                own = join(shares[turn.repeats or turn], word_space(target))
                # Where a translation has fewer words than its sentence had cues, the last of them stay on screen.
                speech = own if own.text or not turn.speech.text else speech
                lines.append(self._write_turn(turn, speech, newline))
            if is_changed:
                output += [self.source[done : cue.start], newline.join(lines)]
                done = cue.end
        return "".join([*output, self.source[done:]])

    def _write_turn(self, turn: Turn, speech: Styled, newline: str) -> str:
        speech = _timed(speech, turn.word_times)
        lines = [speech[line].strip() for line in wrap(speech.text, len(turn.speaker.text))]
        spelt = join([turn.speaker, join(lines, "\n")], "").spell(escape=self._escape)
        return turn.lead + spelt.replace("\n", newline) + turn.tail

    def _escape(self, text: str) -> str:
        if self.is_webvtt:
            return html.escape(text, quote=False)
        # SRT has no escapes, so what would be read as markup gets a look-alike.
        return regex.sub(r"<(?=/?[A-Za-z])", "‹", text).replace("{\\", "{∖").replace("->", "→")


class WebVtt(Srt):
    is_webvtt = True

    def written(self, translations: list[str], source: str, target: str) -> str:
        return _STATED_LANGUAGE.sub(target, super().written(translations, source, target))


def _sentences(all_turns: list[Turn], language: str) -> Iterator[_Sentence]:
    space = word_space(language)
    for turns in stretches(all_turns, has_spaces=bool(space)):
        speech = join((turn.speech for turn in turns), space)
        starts = [0, *accumulate(len(turn.speech.text) + len(space) for turn in turns)]
        for start, end in pairwise([0, *accumulate(map(len, split_sentences(speech.text, language)))]):
            rows = range(bisect_right(starts, start) - 1, bisect_left(starts, end))
            parts = [(turns[row], speech[max(start, starts[row]) : min(end, starts[row + 1])].strip()) for row in rows]
            sentence = _Sentence(speech[start:end].strip(), [part for part in parts if part[1].text])
            if sentence.parts:
                yield _spelt(sentence)


def _spelt(sentence: _Sentence) -> _Sentence:
    """With its segment, in which tokens stand for the styles."""
    names = token_names(sentence.speech.text)

    def token(style: Style) -> Style:
        sentence.styles[name := next(names)] = style
        return Style(f"<{name}>", f"</{name}>")

    sentence.segment = sentence.speech.spell(token)
    return sentence


def _shared_out(sentence: _Sentence, translation: str) -> list[tuple[Turn, Styled]]:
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


def _timed(speech: Styled, word_times: list[tuple[str, int]]) -> Styled:
    """Its words light up at the pace at which the source's did."""
    if not any(time for time, _ in word_times):
        return speech
    times, lengths = zip(*word_times, strict=True)
    shares = (speech[share] for share in share_out(speech.text, [length + 1 for length in lengths]))
    # A player can style only elements as past or future, hence the span.
    timed = (
        share.within(Style(f"{time}<c>", "</c>")) if time else share for time, share in zip(times, shares, strict=True)
    )
    return join(timed, "")
