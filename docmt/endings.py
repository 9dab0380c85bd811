"""What the ending of a file's name says about its format. Any other is plain text, which often ends in a language."""

from pathlib import Path

from docmt.choices import Format, MarkupFormat

_OF_CORPORA: dict[Format, str] = {
    "tsv": ".tsv",
    "csv": ".csv",
    "jsonl": ".json .jsonl .ndjson",
    "parquet": ".parquet",
    "xml": ".xml",
    "sgml": ".sgm .sgml",
    "tmx": ".tmx",
}
_OF_MARKUP: dict[MarkupFormat, str] = {
    "markdown": ".md .markdown .mdown .mkd .qmd .rmd",
    "mdx": ".mdx",
    "html": ".html .htm .xhtml",
    "srt": ".srt",
    "vtt": ".vtt",
}
# Read as plain text, these would have their markup translated or scored. Each group has its remedy.
_UNREAD_PROSE = {
    "Save it as HTML, Markdown or plain text.": (
        ".adoc .dita .doc .docx .epub .ipynb .odt .pdf .ppt .pptx .rst .rtf .tex"
    ),
    "Save it as SRT or WebVTT.": ".ass .dfxp .lrc .sbv .smi .ssa .sub .ttml",
    "Save it as TMX or CSV.": ".po .pot .resx .sdlxliff .strings .xlf .xliff",
}
_UNREAD = _UNREAD_PROSE | {
    "Save it as CSV.": ".arrow .ods .xls .xlsx",
    "Save its text as CSV or plain text.": ".ini .js .php .properties .py .svg .toml .yaml .yml",
    "Unpack it first.": ".7z .bz2 .tar .tgz .xz .zip .zst",
}
# These are also the codes of Tsonga, Standard Arabic and Oring, so they are refused unless the text is in that.
_UNREAD_OR_LANGUAGE = {
    ".ts": "Save it as TMX or CSV.",
    ".arb": "Save it as TMX or CSV.",
    ".org": "Save it as Markdown.",
}


def ending(path: Path) -> str:
    """In small letters, and before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: Path) -> Format | None:
    """None for a file that is no corpus."""
    if remedy_if_unread(path) or markup_format_of(path):
        return None
    return next((name for name, endings in _OF_CORPORA.items() if ending(path) in endings.split()), "text")


def markup_format_of(path: Path) -> MarkupFormat | None:
    """Unlike a corpus, such a document is not read through gzip."""
    return next((name for name, endings in _OF_MARKUP.items() if path.suffix.lower() in endings.split()), None)


def remedy_if_unread(path: Path) -> str | None:
    if path.suffix.lower() == ".gz" and markup_format_of(path.with_suffix("")):
        return "Unpack it first."
    return next((remedy for remedy, endings in _UNREAD.items() if ending(path) in endings.split()), None)


def remedy_if_no_language(path: Path) -> str | None:
    """For a file whose ending does not name its language."""
    return remedy_if_unread(path) or _UNREAD_OR_LANGUAGE.get(ending(path))


def is_unread_prose(path: Path) -> bool:
    return remedy_if_unread(path) in _UNREAD_PROSE
