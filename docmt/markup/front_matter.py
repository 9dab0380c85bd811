"""The settings above a page, in YAML or TOML. A few of their values are prose."""

import json
import re
import tomllib
from collections.abc import Iterator
from functools import partial

import yaml

from docmt.markup.passages import Markup, Passage, PassageFile

_YAML = re.compile(r"(?ms)[\ufeff\r\n]*---[ \t]*\r?\n(?=\s*?^(?:[\w\"'-]+ *:|#|---)|\S)(.*?)^(?:---|\.\.\.)\s*?$")
_TOML = re.compile(r"(?ms)[\ufeff\r\n]*\+\+\+[ \t]*\r?\n(.*?)^\+\+\+\s*?$")
_PROSE_KEYS = ("description", "excerpt", "linktitle", "sidebar_label", "subtitle", "summary", "tagline", "title")
# As on a home page, under `hero` and `features`.
_NESTED_PROSE_KEYS = (*_PROSE_KEYS, "details", "text")
_TOML_STRING = "|".join(
    [r'"{3}(?s:[^"\\]|\\.|"(?!""))*+"{3,5}', r"'{3}(?:[^']|'(?!''))*+'{3,5}", r'"(?:[^"\\\n]|\\.)*+"', r"'[^'\n]*+'"]
)
# Every key's string is taken whole, so that no line within one passes for a setting.
_TOML_SETTING = re.compile(
    rf"""(?m)^[ \t]*+(?P<table>\[)|^[ \t]*+#.*"""
    rf"""|(?:^|(?P<within>[{{,.]))[ \t]*+["']?(?P<key>[\w-]++)["']?[ \t]*+=[ \t]*+"""
    rf"(?P<value>{_TOML_STRING})"
)
# Any space but that between paragraphs, or before a list's item.
_SOFT_SPACE = re.compile(r"(?<!\s)(?![ \t]*+\n(?:[ \t]*+\n|[ \t]*+(?:[-*+]|\d++\.) ))\s++")
# What YAML reads as the same string without quotes. One word could be a number, a date or `no`.
_PLAIN = re.compile(r"[^\W\d_][\w,.!?()/'’-]*(?: [\w,.!?()/'’-]+)+")


def read_front_matter(file: PassageFile) -> int:
    """Adds its passages, and returns where it ends."""
    if match := _TOML.match(file.source):
        in_table = False
        for setting in _TOML_SETTING.finditer(file.source, *match.span(1)):
            in_table |= bool(setting["table"])
            if (setting["key"] or "").lower() in (_NESTED_PROSE_KEYS if in_table or setting["within"] else _PROSE_KEYS):
                _add(file, setting.start("value"), setting["value"], _toml_text(file, setting), needs_quotes=True)
        return match.end()
    if not (match := _YAML.match(file.source)):
        return 0
    try:
        # Nodes only: nothing is built from the file's tags.
        settings = yaml.compose(match[1], yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "nested too deeply")
        offset = match.start(1) + (mark.index if mark else 0)
        raise file.error(offset, f"the front matter is not valid YAML ({cause}). Repair it.") from error
    if isinstance(settings, yaml.ScalarNode):
        return 0  # Prose between two rules.
    for node, in_braces in _prose_values(settings, _PROSE_KEYS, set()):
        raw = match[1][node.start_mark.index : node.end_mark.index].rstrip()
        if not raw.startswith("&"):  # Other values may refer to it.
            _add(file, match.start(1) + node.start_mark.index, raw, node.value, needs_quotes=in_braces)
    return match.end()


def _toml_text(file: PassageFile, setting: re.Match[str]) -> str:
    try:
        return tomllib.loads(f"text = {setting['value']}")["text"]
    except tomllib.TOMLDecodeError as error:
        raise file.error(setting.start(), f"the {setting['key']} is not valid TOML. Repair it.") from error


def _prose_values(node: yaml.Node | None, keys: tuple[str, ...], seen: set[int]) -> Iterator[tuple[yaml.Node, bool]]:
    """Each with whether it stands within braces. An alias leads to a node that has been `seen`."""
    if not isinstance(node, yaml.CollectionNode) or id(node) in seen:
        return
    seen.add(id(node))
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ((node, item) for item in node.value):
        if isinstance(key.value, str) and key.value.lower() in keys and value.tag == "tag:yaml.org,2002:str":
            yield value, bool(node.flow_style)
        yield from _prose_values(value, _NESTED_PROSE_KEYS, seen)


def _add(file: PassageFile, start: int, raw: str, text: str, needs_quotes: bool) -> None:
    if any(map(str.isalpha, text)):
        write = partial(_write_value, needs_quotes)
        file.passages.append(Passage(start, start + len(raw), _SOFT_SPACE.sub(" ", text.strip()), {}, write))


def _write_value(needs_quotes: bool, pieces: list[str | Markup]) -> str:
    text = "".join(map(str, pieces))
    return text if _PLAIN.fullmatch(text) and not needs_quotes else json.dumps(text, ensure_ascii=False)
