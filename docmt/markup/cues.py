"""Finding the cues of an SRT or WebVTT file.

Subtitle libraries renumber cues and drop their settings, comments and most styling, so only the text is located here.
"""

import re
from dataclasses import dataclass

from docmt.markup.base import MarkupFile

_TIME = r"(?:\d{1,3}:){1,2}\d{1,2}(?:[,.:]\d{1,3})?"
_TIMES = re.compile(rf"[ \t]*({_TIME})[ \t]*(?:-{{1,2}} ?>|[–—]>)[ \t]*({_TIME})(?!\S)")
_BROKEN_TIMES = re.compile(r"\s*-?\d+:\d\S*\s*-->")
_OTHER_FORMATS = {
    "SubViewer (SBV)": re.compile(rf"(?m)^{_TIME},{_TIME}\s*?$"),
    "SubStation Alpha (ASS)": re.compile(r"(?mi)^\[Script Info\]"),
    "MicroDVD": re.compile(r"(?m)^\{\d+\}\{\d+\}"),
    "markup, such as TTML or a web page": re.compile(r"\A\s*<"),
}
_WEBVTT = re.compile(r"[\s\ufeff]*WEBVTT", re.IGNORECASE)


@dataclass(frozen=True)
class Cue:
    # Of its text in the source.
    start: int
    end: int
    # When it is shown and hidden, in seconds.
    shown: float
    hidden: float


def find_cues(file: MarkupFile, is_webvtt: bool) -> list[Cue]:
    """Those that have text."""
    lines, starts = file.source.split("\n"), file.line_starts
    timed = [(row, times) for row, line in enumerate(lines) if (times := _TIMES.match(line))]
    for start, line in zip(starts, lines, strict=True):
        if _BROKEN_TIMES.match(line) and not _TIMES.match(line):
            raise file.error(start, "these times cannot be read. Write them as 00:01:02,500 --> 00:01:04,000.")
    _check_format(file, is_webvtt, has_cues=bool(timed))
    cues = []
    for (row, times), (next_row, _) in zip(timed, [*timed[1:], (len(lines), None)], strict=False):
        rows = [other for other in range(row + 1, next_row) if lines[other].strip()]
        if rows and next_row < len(lines) and lines[rows[-1]].strip().lstrip("\ufeff").isdecimal():
            is_next_number = rows[-1] == next_row - 1 or not is_webvtt
            rows = rows[: len(rows) - is_next_number]
        if is_webvtt:  # After an empty line come comments, styles and the next cue's name.
            block_end = next((other for other in range(row + 1, next_row) if not lines[other].strip("\r")), next_row)
            rows = [other for other in rows if other < block_end]
        if rows:
            end = starts[rows[-1]] + len(lines[rows[-1]].rstrip())
            cues.append(Cue(starts[rows[0]], end, *map(_seconds, times.groups())))
    return cues


def _check_format(file: MarkupFile, is_webvtt: bool, has_cues: bool) -> None:
    expected, has_header = "WebVTT" if is_webvtt else "SRT", bool(_WEBVTT.match(file.source))
    if has_header and not is_webvtt:
        raise file.error(0, "this is WebVTT, not SRT. Give it the ending .vtt, or add --format vtt.")
    if not (has_cues or has_header or not file.source.strip()):
        found = next((name for name, sign in _OTHER_FORMATS.items() if sign.search(file.source)), None)
        cause = f"this is {found}, not {expected}" if found else f"no line has {expected}'s `start --> end`"
        raise file.error(0, f"{cause}. Convert it to {expected}.")
    if has_cues and is_webvtt and not has_header:
        raise file.error(0, "the line WEBVTT is missing. Add it or, if this is SRT, give it the ending .srt.")


def _seconds(time: str) -> float:
    parts = re.split("[:,.]", time)
    fraction = parts.pop() if len(parts) == 4 or re.search("[,.]", time) else "0"
    return sum(int(part) * 60**power for power, part in enumerate(reversed(parts))) + float(f"0.{fraction}")
