"""What the translator asks of an engine, and what it gets back. No torch here."""

from dataclasses import dataclass

from docmt.vocabulary.layout import Tokens


@dataclass(frozen=True)
class Request:
    source: Tokens
    # Forced at the start of the output: the start token, any tag, and earlier sentences.
    prefix: Tokens
    # The search writes exactly this many after the prefix.
    sentences: int
    # Counts the end token.
    max_tokens: int
    may_be_empty: bool = False


@dataclass(frozen=True)
class Hypothesis:
    # Without the prefix and the end token.
    tokens: Tokens
    # False if no beam ended within `max_tokens`.
    complete: bool
