"""Writing a translation as Markdown, so that its text stays text and its emphasis stays emphasis."""

from functools import partial

import regex

from docmt.addresses import ADDRESS
from docmt.markup.parser import events
from docmt.markup.passages import Markup, Write

EMPHASES = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}

_SPECIAL = regex.compile(r"[\\`*\[\]<{}|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<!\S)#")
_ADDRESS = regex.compile(f"({ADDRESS})")
# At the start of a line, these would begin another block.
_BLOCK_MARK = regex.compile(r"^(\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[-+>=:!?](?=[\s\-=:!?]|$)|(?<!\d)>)")


def markdown_writer(source: str) -> Write:
    """The source's own addresses are left whole, as a backslash would become part of their links."""
    return partial(_write, set(_ADDRESS.findall(source)))


def _write(addresses: set[str], pieces: list[str | Markup]) -> str:
    neighbours = zip([None, *pieces], pieces, [*pieces[1:], None], strict=False)
    escaped = [
        _escape(before, piece, after, addresses) if isinstance(piece, str) else piece
        for before, piece, after in neighbours
    ]
    text = "".join(piece if isinstance(piece, str) else piece.raw for piece in escaped)
    wanted = [piece.as_html for piece in escaped if isinstance(piece, Markup) and piece.as_html]
    if not wanted or wanted == _emphasis_in(text):
        return text
    return "".join(piece if isinstance(piece, str) else piece.as_html or piece.raw for piece in escaped)


def emphasis_tag(role: str, kind: str) -> str:
    return f"<{'/' * (role == 'End')}{EMPHASES[kind]}>"


def _emphasis_in(text: str) -> list[str]:
    return [emphasis_tag(role, kind) for role, kind, *_ in events(text.encode()) if kind in EMPHASES]


def _escape(before: str | Markup | None, text: str, after: str | Markup | None, addresses: set[str]) -> str:
    text = "".join(part if part in addresses else _SPECIAL.sub(r"\\\g<0>", part) for part in _ADDRESS.split(text))
    if before is None:
        text = _BLOCK_MARK.sub(r"\1\\\2", text)
    # Beside brackets, these would give them a target, or make a link an image.
    if isinstance(before, Markup) and before.raw.endswith("]") and text.startswith(("(", ":")):
        text = f"\\{text}"
    if isinstance(after, Markup) and after.raw.startswith("[") and text.endswith("!"):
        text = f"{text[:-1]}\\!"
    return text
