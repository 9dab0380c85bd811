"""The settings above a Markdown page. A few of YAML's values are prose."""

import json
import re

import yaml

from docmt.markup.passages import Markup, Passage, PassageFile

_FRONT_MATTER = re.compile(r"(?ms)---[ \t]*\r?\n(?!\s*\n)(?P<yaml>.*?)^(?:---|\.\.\.)\s*?$|\+\+\+\s*\n.*?^\+\+\+\s*?$")
_PROSE_KEYS = ("description", "excerpt", "linkTitle", "sidebar_label", "subtitle", "summary", "tagline", "title")
# What YAML reads as the same string without quotes. One word could be a number, a date or `no`.
_PLAIN = re.compile(r"[^\W\d_][\w,.!?()/'’-]*(?: [\w,.!?()/'’-]+)+")


def read_front_matter(file: PassageFile) -> int:
    """Adds its passages, and returns where it ends."""
    if not (match := _FRONT_MATTER.match(file.source)):
        return 0
    if not match["yaml"]:
        return match.end()
    try:
        # Nodes only: nothing is built from the file's tags.
        settings = yaml.compose(match["yaml"], yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "nested too deeply")
        offset = match.start("yaml") + (mark.index if mark else 0)
        raise file.error(offset, f"the front matter is not valid YAML ({cause}). Repair it.") from error
    if isinstance(settings, yaml.ScalarNode):
        return 0  # Prose between two rules.
    for key, value in settings.value if isinstance(settings, yaml.MappingNode) else ():
        if key.value in _PROSE_KEYS and value.tag == "tag:yaml.org,2002:str" and any(map(str.isalpha, value.value)):
            raw = match["yaml"][value.start_mark.index : value.end_mark.index].rstrip()
            start = match.start("yaml") + value.start_mark.index
            if not raw.startswith("&"):  # Other values may refer to it.
                file.passages.append(Passage(start, start + len(raw), " ".join(value.value.split()), {}, _write_value))
    return match.end()


def _write_value(pieces: list[str | Markup]) -> str:
    text = "".join(map(str, pieces))
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)
