"""What each speaker says in each cue, and which of those turns one sentence may run through."""

import html
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import regex

from docmt.markup.base import MarkupFile
from docmt.markup.cues import Cue
from docmt.markup.styled import Style, Styled, styled

# Speech that no stop ends is taken to end at such a pause, or at the first cue's end past so many characters.
_PAUSE_SECONDS = 3.0
_LONGEST_AT_A_STOP, _LONGEST, _LONGEST_UNPUNCTUATED = 300, 600, 100
# A file is unpunctuated, or its captions roll, by these shares of its cues.
_FEWEST_STOPS, _FEWEST_ECHOES = 0.05, 0.5

_WORD_TIME = regex.compile(r"<\d++:[\d:.]++>")
_TAG = rf"</?[A-Za-z][^<>]*>|\{{\\[^{{}}]*\}}|{_WORD_TIME.pattern}"
_PIECES = regex.compile(f"({_TAG})")
# The bare spans that go with word times are made anew, and a translation has no use for a ruby's pronunciation.
_OF_SOURCE_WORDS = regex.compile(r"<c>([^<>]*)</c>|</?ruby>|<rt>[^<>]*(?:</rt>)?")
_LINE_BREAK = regex.compile(r"(?i:<br ?/?>)|\\N")
_STYLE = regex.compile(
    r"(?i)<(?P<end>/)?(?P<name>b|c|font|i|lang|rt|ruby|s|span|u|v)\b|\{\\(?P<name>[bisu])(?:1|(?P<end>0))\}"
)
_SPEAKER = r"(?:(?:[-–—‐](?!\d)|>>+|&gt;&gt;) ?)?\p{Lu}[\p{Lu}\d .]{1,20}: |(?:[-–—‐](?!\d)|>>+|&gt;&gt;) ?"
# A sound, a song or a sign, which is no part of the speech around it.
_ASIDE = r"[(\[♪♫][^\n]*[)\]♪♫]"
_NEW_TURN = regex.compile(
    rf"(?m)\n(?=(?:{_TAG}|[ \t])*+(?:{_SPEAKER}|{_ASIDE}\s*$))|^{_ASIDE}\s*\n|(?<=[^\s>]\s*|</v>\s*)(?=<v[ .])"
)
_STOP = regex.compile(r"""(?<!\.\.)[.!?。！？؟।]["'”»)]*(?:$| )""")


@dataclass(eq=False)
class Turn:
    cue: Cue
    # Tags that style nothing within the cue, such as a position, before the speech and after it.
    lead: str
    tail: str
    # A dash or a name.
    speaker: Styled
    speech: Styled
    # In karaoke and live captions: each time at which words light up, and how many characters they have.
    word_times: list[tuple[str, int]]
    # In rolling captions, the turn that this one shows again.
    repeats: "Turn | None" = None


def read_turns(file: MarkupFile, cues: list[Cue], has_entities: bool) -> list[Turn]:
    texts = [_OF_SOURCE_WORDS.sub(r"\1", _LINE_BREAK.sub("\n", file.source[cue.start : cue.end])) for cue in cues]
    lines = [[line.strip() for line in _WORD_TIME.sub("", text).split("\n")] for text in texts]
    echoes = [False, *(earlier[-1] == later[0] for earlier, later in pairwise(lines))]
    rolls = sum(echoes) >= max(_FEWEST_ECHOES * len(cues), 2)
    turns: list[Turn] = []
    for cue, text, is_echo in zip(cues, texts, echoes, strict=False):
        cuts = [0, *(cut.end() for cut in (regex.compile("\n") if rolls else _NEW_TURN).finditer(text)), len(text)]
        own = [*_read_cue(file, cue, [text[start:end] for start, end in pairwise(sorted(set(cuts)))], has_entities)]
        if rolls and is_echo and own and turns:
            own[0].repeats = turns[-1].repeats or turns[-1]
        turns += own
    return turns


def stretches(turns: list[Turn], has_spaces: bool) -> Iterator[list[Turn]]:
    """Runs of turns that no sentence goes beyond. `has_spaces` is whether the language has them."""
    turns = [turn for turn in turns if turn.speech.text and not turn.repeats]
    stops = [bool(_STOP.search(turn.speech.text)) for turn in turns]
    longest = {True: _LONGEST_AT_A_STOP, False: _LONGEST}
    if sum(stops) < _FEWEST_STOPS * len(turns):
        # Chinese and Japanese subtitles leave out the stop that a cue's end stands for.
        longest[False] = _LONGEST_UNPUNCTUATED * has_spaces
    start = length = 0
    for end, turn in enumerate(turns, start=1):
        length += len(turn.speech.text)
        if end == len(turns) or length > longest[stops[end - 1]] or _are_apart(turn, turns[end]):
            yield turns[start:end]
            start, length = end, 0


def _read_cue(file: MarkupFile, cue: Cue, parts: list[str], has_entities: bool) -> Iterator[Turn]:
    closed = {style["name"].lower() for style in _STYLE.finditer("".join(parts)) if style["end"]}
    opened: list[tuple[str, Style]] = []
    for part in parts:
        lead, tail, pieces, times = "", "", [], [("", 0)]
        for index, piece in enumerate(_PIECES.split(part)):
            name = style["name"].lower() if (style := _STYLE.match(piece)) else ""
            if index % 2 == 0:
                text = unicodedata.normalize("NFC", html.unescape(piece) if has_entities else piece)
                pieces.append((text, tuple(style for _, style in opened)))
                times[-1] = times[-1][0], times[-1][1] + len(text.strip())
            elif _WORD_TIME.match(piece):
                times.append((piece, 0))
            elif name not in closed:
                lead += piece
            elif not style["end"]:
                opened.append((name, Style(piece, f"</{style['name']}>" if piece[0] == "<" else f"{{\\{name}0}}")))
                file.check_depth(len(opened), cue.start)
            elif depths := [depth for depth, (other, _) in enumerate(opened) if other == name]:
                del opened[depths[-1]]
            else:
                tail += piece
        speech = styled(pieces).strip()
        speaker = len(found[0]) if (found := regex.match(_SPEAKER, speech.text)) else 0
        yield Turn(cue, lead, tail, speech[:speaker], speech[speaker:], [time for time in times if time[1]])


def _are_apart(turn: Turn, following: Turn) -> bool:
    voices = [regex.findall(r"<v[ .][^<>]*>", other.lead + other.speech[:1].spell()) for other in (turn, following)]
    return bool(
        following.speaker.text
        or voices[0] != voices[1]
        or any(regex.fullmatch(_ASIDE, other.speech.text) for other in (turn, following))
        or following.cue.shown - turn.cue.hidden > _PAUSE_SECONDS
    )
