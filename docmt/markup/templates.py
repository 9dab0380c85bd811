"""The syntax of template languages, which site generators allow in HTML and Markdown."""

from functools import reduce

import regex


def balanced_braces(content: str = "[^{}]++") -> str:
    """As deep as code in a page goes. The bound keeps the search linear where they never close."""
    return reduce(lambda inner, _: rf"\{{(?:{content}|{inner})*+\}}", range(9), "(?!)")


BRACES = balanced_braces()
TEMPLATE = regex.compile(
    rf"(?=\{{[{{%#]){BRACES}|<%(?:[^<%]++|<(?!%)|%(?!>))*+%>|<\?(?:php|=)(?:[^?]++|\?(?!>))*+(?:\?>)?"
)
# Statements, comments, shortcodes and attribute lists.
_SILENT = regex.compile(r"\{[%#:./]|\{\{[<%#/!]|<%(?!=)|<\?php(?!\s+echo)")


def stands_for_a_word(template: str) -> bool:
    return not _SILENT.match(template)
