"""The syntax of template languages, which site generators allow in HTML and Markdown."""

from functools import reduce

import regex

# Balanced braces, as deep as code in a page goes. The bound keeps the search linear where they never close.
BRACES = reduce(lambda inner, _: rf"\{{(?:[^{{}}]++|{inner})*+\}}", range(8), r"\{[^{}]*+\}")
TEMPLATE = regex.compile(rf"(?=\{{[{{%#]){BRACES}")
# Statements, comments, shortcodes and attribute lists.
_SILENT = regex.compile(r"\{[%#:./]|\{\{[<%#/!]")


def stands_for_a_word(template: str) -> bool:
    return not _SILENT.match(template)
