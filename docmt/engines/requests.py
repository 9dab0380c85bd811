"""What the translator asks of an engine, and what it gets back. No torch here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from docmt.progress import Advance
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.vocabulary import Vocabulary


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

    def __hash__(self) -> int:
        return hash((*self.source, *self.prefix))


@dataclass(frozen=True)
class Hypothesis:
    # Without the prefix and the end token.
    tokens: Tokens
    # False if no beam ended within `max_tokens`.
    complete: bool
    # The log-probability per token. A greedy search may leave it out.
    score: float = field(default=0.0, compare=False)


class Engine(Protocol):
    def search(self, requests: Sequence[Request], beams: int, advance: Advance) -> list[Hypothesis]:
        """The best hypothesis for each request. `advance` is told the `source_tokens` of those that are done."""


def source_tokens(requests: Iterable[Request]) -> int:
    return sum(len(request.source) for request in requests)


def never_written(vocabulary: Vocabulary, rows: int) -> list[int]:
    """Which of a model's `rows` are neither text nor a sentence's end."""
    return [*vocabulary.reserved - {vocabulary.end, vocabulary.separator}, *range(vocabulary.size, rows)]


def finalists(beams: int) -> int:
    """A search stops once its best beam, and this many hypotheses in all, have ended. So many go to `best_of`.

    They are the likeliest that have ended. Waiting for more is slower, and finds wordier output that scores lower.
    """
    return min(max(beams // 2, 2), beams)


def best_of(ended: Iterable[tuple[float, Tokens]]) -> Hypothesis | None:
    """By log-probability per token, the end token included. The plain total prefers one that leaves a clause out."""
    hypotheses = (Hypothesis(tokens, complete=True, score=total / (len(tokens) + 1)) for total, tokens in ended)
    return max(hypotheses, key=lambda hypothesis: hypothesis.score, default=None)


def plan_batches(
    requests: Sequence[Request], steps: Callable[[Request], int], cost: Callable[[Request], float], budget: float
) -> Iterator[list[int]]:
    """Indices of requests that take similar numbers of `steps`. Each is padded to the `cost` of the dearest.

    The longest come first, so that a lack of memory shows at once and no worker is left with a long last batch.
    """
    batch: list[int] = []
    dearest = 0.0
    for index in sorted(range(len(requests)), key=lambda index: -steps(requests[index])):
        dearest = max(dearest, own := cost(requests[index]))
        if batch and (len(batch) + 1) * dearest > budget:
            yield batch
            batch, dearest = [], own
        batch.append(index)
    if batch:
        yield batch
