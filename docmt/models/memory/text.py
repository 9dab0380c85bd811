"""What a memory is made from. No torch here."""

from collections.abc import Sequence
from typing import NamedTuple

from docmt.vocabulary.layout import Tokens
from docmt.windows import Integers


class Text(NamedTuple):
    """Documents as a memory holds them. A sentence without tokens is not read."""

    sources: Sequence[Tokens]
    # The sentences' translations. Only a memory in the decoder uses them.
    drafts: Sequence[Tokens]
    # Each document's first sentence, and then the number of sentences.
    bounds: Integers
