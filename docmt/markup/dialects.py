"""What site generators add to Markdown, as patterns over bytes."""

import regex

from docmt.markup.templates import BRACES, balanced_braces

_LINE_START, _LINE_END = r"^(?P<lead>[ \t>]*+)", r"(?=[ \t]*\r?$)"
_NO_BLANK_LINE = r"\n(?![ \t\r]*\n)"

# Openings of a block that may have a title. An admonition's body is indented.
_CONTAINER = r"(?P<opening>:{3,}+ *+[\w.-]*+|/{3,}+ *+[\w-]*+(?: *\|)?)(?:(?P<title>\[).*(?P<title_end>\]))?"
_ADMONITION = rf"""(?P<opening>(?P<indents>!!!|\?\?\?\+?|===) [\w -]*+)(?:(?P<title>").*(?P<title_end>"))?{_LINE_END}"""
TITLE_MARKS = (":::", "///", "!!!", "???", "===")

_JSX = rf"""</?(?:[A-Za-z][\w.:-]*+(?:\s(?:[^<>{{}}"'`]++|"[^"`]*+"|'[^'`]*+'|{BRACES})*+)?/?)?>|<!--[^<>]*+>"""
_STATEMENT = rf"(?:[^{{\n]++|{BRACES}|{_NO_BLANK_LINE})*+"
_CODE_TAG = r"\{[%{]<? *(?:highlight|mermaid|katex|math)\b"
# Code that is a block of its own.
_CODE_LINES = [
    rf"{_CODE_TAG}(?:(?!{_CODE_TAG})[\s\S])*?\{{[%{{]<? *(?:end|/ *)(?:highlight|mermaid|katex|math)[^{{}}]*+\}}++",
    rf"(?=\{{[%#:/]|\{{\{{[<%]){BRACES}",  # statements, shortcodes and attribute lists
    rf"""(?=import\s(?:[\w\s,*{{}}]{{1,500}}\sfrom\s)?['"]|export (?:const|default|function)\b){_STATEMENT}""",
    r"\$\$[^$`]++\$\$",
    r"\\begin\{(?P<environment>[\w*]+)\}[^`]{1,5000}?\\end\{(?P=environment)\}",
    r"(?:<<<|-+8<-+|\*\[[^]\n]++\]:).*",  # snippets and abbreviations
]
_INLINE_CODE = [
    r"\[\[[^][\n]++\]\](?![(\[])",  # wiki links
    r"(?<![\w:]):[a-z][a-z0-9_+-]*+:(?![\w:])",  # emoji
    # Maths, told from escaped brackets by a doubled backslash, an operator or a lone letter.
    r"\\\\\(.{1,500}?\\\\\)",
    r"\\[(\[](?:\s*+[A-Za-z]\s*+|(?=[^)\]]{0,500}?(?:[=+^_]|\\[a-z]))[^`]{1,500}?)\\[)\]]",
]


def _syntax(lines: list[str], inline: list[str]) -> "regex.Pattern[bytes]":
    line = rf"(?P<line>{'|'.join(lines)}){_LINE_END}"
    return regex.compile(
        rf"(?m){_LINE_START}(?:{_CONTAINER}|{_ADMONITION}|{line})|(?<!\\)(?:{'|'.join(inline)})".encode()
    )


MARKDOWN = _syntax(_CODE_LINES, [*_INLINE_CODE, balanced_braces(rf"[^{{}}\n]++|{_NO_BLANK_LINE}")])
MDX = _syntax([*_CODE_LINES, rf"(?:import|export)\s{_STATEMENT}", _JSX], [*_INLINE_CODE, BRACES, _JSX])
JSX_LINE = regex.compile(rf"(?m){_LINE_START}\K(?:{_JSX}){_LINE_END}".encode())
# Where an HTML block goes on as Markdown for some generators, though no blank line has ended it.
MARKDOWN_IN_HTML = regex.compile(rb"\n(?= {0,3}(?:```|~~~))|<[^<>\n]*\smarkdown\b[^<>\n]*+>[ \t\r]*\K\n")
