"""Where the sentences of a text end."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import sentencex

# The splitter's time grows with the square of a text's quotes, so it is shown this much at once.
_STRETCH_CHARACTERS = 4_000


def split_sentences(text: str, language: str) -> list[str]:
    """They join to `text` again."""
    # With no space after it, an ASCII stop is part of a name, a path or code.
    cuts = [cut for cut in _cuts(text, language) if not ("!" <= text[cut - 1] <= "~" and text[cut].strip())]
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]


def _cuts(text: str, language: str) -> Iterator[int]:
    start = 0
    while stretch := text[start : start + _STRETCH_CHARACTERS]:
        found = [*filter(None, sentencex.segment(language.partition("-")[0], stretch))]
        ends = [*accumulate(map(len, found[:-1]))] if "".join(found) == stretch else []
        yield from (start + end for end in ends)
        # The last sentence may go on, so the next stretch begins with it.
        start += ends[-1] if ends and len(stretch) == _STRETCH_CHARACTERS else len(stretch)
