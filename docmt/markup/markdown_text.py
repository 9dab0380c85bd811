"""Writing a translation as Markdown, so that its text stays text and its emphasis stays emphasis."""

import re

from docmt.markup.dialects import events
from docmt.markup.passages import Markup

EMPHASES = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}

# An address is left whole, as a backslash would become part of its link.
_ADDRESS = r"(?P<address>\b(?:https?://|www\.)(?:[A-Za-z0-9./?=%#:+@-]|(?<=\w)_(?=\w)|(?<=/)~|&(?!#?\w+;))+)"
_SPECIAL = re.compile(rf"{_ADDRESS}|[\\`*\[\]<{{}}|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<!\S)#")
# At the start of a line, these would begin another block.
_BLOCK_MARK = re.compile(r"^(\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[-+>=:!?](?=[\s\-=:!?]|$)|(?<!\d)>)")


def write_markdown(pieces: list[str | Markup]) -> str:
    neighbours = zip([None, *pieces], pieces, [*pieces[1:], None], strict=False)
    escaped = [
        _escape(before, piece, after) if isinstance(piece, str) else piece for before, piece, after in neighbours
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


def _escape(before: str | Markup | None, text: str, after: str | Markup | None) -> str:
    text = _SPECIAL.sub(lambda match: match["address"] or f"\\{match[0]}", text)
    if before is None:
        text = _BLOCK_MARK.sub(r"\1\\\2", text)
    # Beside brackets, these would give them a target, or make a link an image.
    if isinstance(before, Markup) and before.raw.endswith("]") and text.startswith(("(", ":")):
        text = f"\\{text}"
    if isinstance(after, Markup) and after.raw.startswith("[") and text.endswith("!"):
        text = f"{text[:-1]}\\!"
    return text
