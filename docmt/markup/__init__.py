"""Documents for people to read. Their prose is translated in place, and all else keeps its bytes."""

from collections.abc import Callable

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
