"""Documents for people to read. Their prose is translated in place, and all else keeps its bytes."""

from collections.abc import Callable
from pathlib import Path

from docmt.choices import MarkupFormat
from docmt.markup.base import MarkupFile
from docmt.markup.html import Html
from docmt.markup.markdown import Markdown, Mdx
from docmt.markup.subtitles import Srt, WebVtt

MARKUP_READERS: dict[MarkupFormat, Callable[[str, bytes], MarkupFile]] = {
    "markdown": Markdown,
    "mdx": Mdx,
    "html": Html,
    "srt": Srt,
    "vtt": WebVtt,
}
_ENDINGS: dict[MarkupFormat, str] = {
    "markdown": ".md .markdown .mdown .mkd .qmd .rmd",
    "mdx": ".mdx",
    "html": ".html .htm .xhtml",
    "srt": ".srt",
    "vtt": ".vtt",
}


def markup_format_of(path: Path) -> MarkupFormat | None:
    return next((name for name, endings in _ENDINGS.items() if path.suffix.lower() in endings.split()), None)
