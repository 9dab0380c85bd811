"""The passes of each context mode, and the retries of a doubtful output: less context, another search, halves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from math import inf
from typing import NamedTuple

import numpy as np

from docmt.choices import DEFAULT_BEAM
from docmt.engines.requests import Hypothesis, Request
from docmt.models.memory.text import Text
from docmt.translation.guards import COPY, NO_PLACE, doubt_about, echoes, gravity, is_copy, rewrites, strays_from
from docmt.translation.segments import halve
from docmt.translation.spans import drops_a_span, says_nothing
from docmt.vocabulary.layout import Layout, Tokens
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import WINDOW_SENTENCES, WINDOW_TOKENS, Integers, chunks, sliding_windows

# Models lose text long before their position tables end, so a longer sentence is translated in pieces.
_MOST_SENTENCE_TOKENS = 200
# An output may have this many tokens per source token, and some more for very short sources.
_GROWTH, _SLACK_TOKENS = 3, 16
# Half of a shorter sentence is too little to translate.
_FEWEST_TOKENS_TO_HALVE, _MOST_HALVINGS = 8, 3

# Takes a title for its progress, the requests and the number of beams.
Search = Callable[[str, list[Request], int], list[Hypothesis]]
# Takes a request for each of the text's sentences.
SearchWithMemory = Callable[[Text, list[Request]], list[Hypothesis]]


class _Attempt(NamedTuple):
    output: Tokens
    translation: str
    doubt: str | None


@dataclass(slots=True)
class Sentence:
    text: str
    source: Tokens
    output: Tokens = field(default_factory=list)
    # The output as text.
    translation: str = ""
    # What is still wrong with the output, if anything.
    doubt: str | None = None
    in_context: bool = False
    fell_back: bool = False
    retried_alone: bool = False
    # Set where the context has rewritten the draft. A search without context takes over if it scores higher.
    score_to_beat: float = -inf
    # The numbers of beams with which it has been searched alone.
    searches: tuple[int, ...] = ()

    @property
    def retried(self) -> bool:
        return self.fell_back or self.retried_alone

    def accept(self, attempt: _Attempt) -> None:
        """Unless an earlier one had less wrong with it."""
        if not self.translation or gravity(attempt.doubt) <= gravity(self.doubt):
            self.output, self.translation, self.doubt = attempt

    def accept_in_context(self, attempt: _Attempt, failed: bool = False) -> None:
        self.in_context, self.fell_back = True, failed or bool(attempt.doubt)
        if not self.fell_back:
            self.accept(attempt)


class Passes:
    """Each pass fills in the outputs of `sentences`. `bounds` are the documents' first sentences."""

    def __init__(
        self, members: Sequence[Vocabulary], layout: Layout, search: Search, beams: int, context_sentences: int
    ) -> None:
        self.vocabulary, self.layout, self.search = members[0], layout, search
        self.beams, self.context_sentences = beams, context_sentences
        self.positions = min(member.location.positions for member in members)
        self.window_tokens = min(WINDOW_TOKENS, self.positions) - layout.overhead
        # Half of a window leaves the translation room to be longer than its source.
        self.sentence_tokens = min(_MOST_SENTENCE_TOKENS, self.window_tokens // 2)
        card = self.vocabulary.location.card
        self.chunk_tokens = min(card.chunk_source_tokens, self.window_tokens) if card else self.window_tokens // 2
        # A model loses its place in a chunk of more sentences than it has been trained on.
        self.chunk_sentences = None if card and card.context == "chunk" else max(WINDOW_SENTENCES)

    def alone(self, sentences: list[Sentence], title: str = "Translating") -> None:
        self.translate_each(sentences, title, self.beams)
        doubtful = [sentence for sentence in sentences if sentence.doubt and not sentence.retried_alone]
        for sentence in doubtful:
            sentence.retried_alone = True
        # The two fail differently: beams favour stopping early, and a greedy search walks into loops.
        self.translate_each(doubtful, "Retrying", 1 if self.beams > 1 else DEFAULT_BEAM)
        self._in_halves(doubtful, _MOST_HALVINGS)

    def draft(self, sentences: list[Sentence]) -> None:
        """A greedy translation is context enough, at a third of the cost."""
        self.translate_each(sentences, "Drafting", beams=1)
        self.alone([sentence for sentence in sentences if sentence.doubt], "Retrying drafts")

    def in_windows(self, sentences: list[Sentence], bounds: Integers) -> None:
        """Draft each sentence alone, then translate it again after the drafts of those before it."""
        self.draft(_with_neighbours(sentences, bounds))
        # A doubtful draft is no context: what follows it starts afresh, as a document does.
        after_doubts = [number + 1 for number, sentence in enumerate(sentences) if sentence.doubt]
        bounds = np.union1d(bounds, np.array(after_doubts, dtype=np.int64))
        costs = np.array([max(len(s.source), len(s.output) * (not s.doubt)) + 1 for s in sentences], dtype=np.int64)
        spans = sliding_windows(costs, bounds, self.context_sentences, self.window_tokens)
        windows = [sentences[start:stop] for start, stop in spans if stop - start > 1]
        requests = [self._request([current], earlier) for *earlier, current in windows]
        hypotheses = self.search("Translating in context", requests, self.beams)
        # From the end, so that each is judged while those before it still hold the drafts that it read.
        for window, hypothesis in reversed([*zip(windows, hypotheses, strict=True)]):
            current = window[-1]
            attempt, draft = self._judge(current, hypothesis), current.output
            current.accept_in_context(attempt, failed=_is_led_astray(window, attempt))
            if not current.fell_back and rewrites(attempt.output, draft):
                current.score_to_beat = hypothesis.score
        self.alone([s for s in sentences if s.fell_back or not s.in_context or s.score_to_beat > -inf])

    def in_chunks(self, sentences: list[Sentence], bounds: Integers) -> None:
        """Translate many sentences at once. Where one comes out wrong its neighbours may be shifted, so all go."""
        costs = np.array([len(sentence.source) + 1 for sentence in sentences], dtype=np.int64)
        groups = [
            sentences[start:stop] for start, stop in chunks(costs, bounds, self.chunk_tokens, self.chunk_sentences)
        ]
        hypotheses = self.search("Translating chunks", [*map(self._request, groups)], self.beams)
        for group, hypothesis in zip(groups, hypotheses, strict=True):
            outputs = self.layout.split(hypothesis.tokens) if hypothesis.complete else [[] for _ in group]
            attempts = [self._judge(s, Hypothesis(output, True)) for s, output in zip(group, outputs, strict=True)]
            failed = any(attempt.doubt for attempt in attempts)
            for sentence, attempt in zip(group, attempts, strict=True):
                sentence.accept_in_context(attempt, failed)
        self.alone([sentence for sentence in sentences if sentence.fell_back])

    def text_to_remember(self, sentences: list[Sentence], bounds: Integers, with_drafts: bool) -> Text:
        if with_drafts:
            self.draft(_with_neighbours(sentences, bounds))
        return Text([sentence.source for sentence in sentences], self.outputs_that_fit(sentences), bounds)

    def in_memory(self, sentences: list[Sentence], text: Text, search: SearchWithMemory) -> None:
        """Translate each sentence against the others of its document, as `text` has them."""
        hypotheses = search(text, [self._request([sentence]) for sentence in sentences])
        for sentence, hypothesis in zip(sentences, hypotheses, strict=True):
            sentence.accept_in_context(self._judge(sentence, hypothesis))
        self.alone([sentence for sentence in sentences if sentence.fell_back])

    def outputs_that_fit(self, sentences: list[Sentence]) -> list[Tokens]:
        """One that was put together from halves may be longer than the decoder can read."""
        return [sentence.output[: self.positions - len(self.layout.target_prefix) + 1] for sentence in sentences]

    def sentences(self, texts: list[str]) -> list[Sentence]:
        return [*map(Sentence, texts, self.vocabulary.encode(texts, "source"))]

    def translate_each(self, sentences: list[Sentence], title: str, beams: int) -> None:
        sentences = [sentence for sentence in sentences if beams not in sentence.searches]
        hypotheses = self.search(title, [self._request([sentence]) for sentence in sentences], beams)
        for sentence, hypothesis in zip(sentences, hypotheses, strict=True):
            attempt = self._judge(sentence, hypothesis)
            if sentence.score_to_beat == -inf or hypothesis.score > sentence.score_to_beat:
                sentence.accept(attempt)
            sentence.searches += (beams,)

    def _in_halves(self, sentences: list[Sentence], halvings: int) -> None:
        sentences = [s for s in sentences if s.doubt and len(s.source) >= _FEWEST_TOKENS_TO_HALVE]
        halves = self.sentences([half.strip() for sentence in sentences for half in halve(sentence.text)])
        self.translate_each(halves, "Retrying in halves", self.beams)
        if halvings > 1:
            self._in_halves(halves, halvings - 1)
        for sentence, first, second in zip(sentences, halves[::2], halves[1::2], strict=True):
            if not (first.doubt or second.doubt):
                sentence.accept(self._judge(sentence, Hypothesis(first.output + second.output, True)))

    def _judge(self, sentence: Sentence, hypothesis: Hypothesis) -> _Attempt:
        # A model with byte tokens can write a line break, which would add a segment to plain text.
        text = " ".join(self.vocabulary.decode(hypothesis.tokens).splitlines())
        is_empty = says_nothing(text)
        doubt = doubt_about([] if is_empty else hypothesis.tokens, sentence.source, hypothesis.complete)
        if not doubt and is_copy(text, sentence.text):
            doubt = COPY
        if not doubt and drops_a_span(text, sentence.text):
            doubt = NO_PLACE
        # Where every try gives nothing, the source is better than a gap.
        return _Attempt(hypothesis.tokens, sentence.text if is_empty else text, doubt)

    def _request(self, wanted: list[Sentence], earlier: Sequence[Sentence] = ()) -> Request:
        source = self.layout.source([sentence.source for sentence in (*earlier, *wanted)])
        prefix = self.layout.forced_prefix([sentence.output for sentence in earlier])
        enough = _GROWTH * sum(len(sentence.source) for sentence in wanted) + _SLACK_TOKENS
        limit = min(enough, self.positions - len(prefix) + 1)
        # Forbidding an empty second pass would force noise out of a model that has nothing to add.
        return Request(source, prefix, len(wanted), limit, may_be_empty=bool(earlier))


def _is_led_astray(window: list[Sentence], attempt: _Attempt) -> bool:
    """Whether its context has spoilt the last sentence, as far as a sound draft of that can tell."""
    current, drafts = window[-1], [sentence.translation for sentence in window]
    return not current.doubt and (
        strays_from(attempt.output, current.output)
        or echoes([*drafts[:-1], attempt.translation], drafts, [sentence.text for sentence in window])
    )


def _with_neighbours(sentences: list[Sentence], bounds: Integers) -> list[Sentence]:
    """The only sentence of a document is context to none, and needs no draft."""
    lengths = np.diff(bounds)
    return [*compress(sentences, np.repeat(lengths > 1, lengths))]
