"""The passes of each context mode, and the retries of a doubtful output: less context, another search, halves."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from docmt.choices import DEFAULT_BEAM
from docmt.engines.requests import Hypothesis, Request
from docmt.models.memory.text import Text
from docmt.translation.guards import doubt_about, is_copy, strays_from
from docmt.translation.segments import halve
from docmt.translation.spans import says_nothing
from docmt.vocabulary.layout import Layout, Tokens
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import EARLIER_SENTENCES, WINDOW_TOKENS, Integers, chunks, sliding_windows

# Models lose text long before their position tables end, so a longer sentence is translated in pieces.
_MOST_SENTENCE_TOKENS = 200
# An output may have this many tokens per source token, and some more for very short sources.
_GROWTH, _SLACK_TOKENS = 3, 16
# Half of a shorter sentence is too little to translate.
_FEWEST_TOKENS_TO_HALVE = 8

# Takes a title for its progress, the requests and the number of beams.
Search = Callable[[str, list[Request], int], list[Hypothesis]]
# Takes a request for each of the text's sentences.
SearchWithMemory = Callable[[Text, list[Request]], list[Hypothesis]]


@dataclass
class Sentence:
    text: str
    source: Tokens
    output: Tokens = field(default_factory=list)
    # What is still wrong with the output, if anything.
    doubt: str | None = None
    in_context: bool = False
    fell_back: bool = False
    retried_alone: bool = False
    # The numbers of beams with which it has been searched alone.
    searches: set[int] = field(default_factory=set)

    @property
    def retried(self) -> bool:
        return self.fell_back or self.retried_alone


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
        self.chunk_sentences = None if card and card.context == "chunk" else max(EARLIER_SENTENCES) + 1

    def alone(self, sentences: list[Sentence], title: str = "Translating") -> None:
        self.translate_each(sentences, title, self.beams)
        doubtful = [sentence for sentence in sentences if sentence.doubt and not sentence.retried_alone]
        for sentence in doubtful:
            sentence.retried_alone = True
        # The two fail differently: beams favour stopping early, and a greedy search walks into loops.
        self.translate_each(doubtful, "Retrying", 1 if self.beams > 1 else DEFAULT_BEAM)
        self._in_halves([s for s in doubtful if s.doubt and len(s.source) >= _FEWEST_TOKENS_TO_HALVE])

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
        for (*_, current), hypothesis in zip(windows, hypotheses, strict=True):
            current.in_context = True
            current.fell_back = bool(self._doubt(hypothesis.tokens, current, hypothesis.complete)) or (
                not current.doubt and strays_from(hypothesis.tokens, current.output)
            )
            if not current.fell_back:
                current.output, current.doubt = hypothesis.tokens, None
        self.alone([sentence for sentence in sentences if sentence.fell_back or not sentence.in_context])

    def in_chunks(self, sentences: list[Sentence], bounds: Integers) -> None:
        """Translate many sentences at once. Where one comes out wrong its neighbours may be shifted, so all go."""
        costs = np.array([len(sentence.source) + 1 for sentence in sentences], dtype=np.int64)
        groups = [
            sentences[start:stop] for start, stop in chunks(costs, bounds, self.chunk_tokens, self.chunk_sentences)
        ]
        hypotheses = self.search("Translating chunks", [*map(self._request, groups)], self.beams)
        for group, hypothesis in zip(groups, hypotheses, strict=True):
            outputs = self.layout.split(hypothesis.tokens) if hypothesis.complete else [[] for _ in group]
            failed = any(map(self._doubt, outputs, group))
            for sentence, output in zip(group, outputs, strict=True):
                sentence.output, sentence.in_context, sentence.fell_back = [] if failed else output, True, failed
        self.alone([*compress(sentences, (sentence.fell_back for sentence in sentences))])

    def text_to_remember(self, sentences: list[Sentence], bounds: Integers, with_drafts: bool) -> Text:
        if with_drafts:
            self.draft(_with_neighbours(sentences, bounds))
        return Text([sentence.source for sentence in sentences], self.outputs_that_fit(sentences), bounds)

    def in_memory(self, sentences: list[Sentence], text: Text, search: SearchWithMemory) -> None:
        """Translate each sentence against the others of its document, as `text` has them."""
        hypotheses = search(text, [self._request([sentence]) for sentence in sentences])
        for sentence, hypothesis in zip(sentences, hypotheses, strict=True):
            sentence.in_context = True
            sentence.fell_back = bool(self._doubt(hypothesis.tokens, sentence, hypothesis.complete))
            if not sentence.fell_back:
                sentence.output, sentence.doubt = hypothesis.tokens, None
        self.alone([sentence for sentence in sentences if sentence.fell_back])

    def outputs_that_fit(self, sentences: list[Sentence]) -> list[Tokens]:
        """One that was put together from halves may be longer than the decoder can read."""
        return [sentence.output[: self.positions - len(self.layout.target_prefix) + 1] for sentence in sentences]

    def fits(self, text: str) -> bool:
        """Whether the model is given `text` in one piece. It has no more tokens than bytes, and a word boundary."""
        is_short = len(unicodedata.normalize("NFKC", text).encode()) < self.sentence_tokens
        return is_short or len(self.vocabulary.encode([text], "source")[0]) <= self.sentence_tokens

    def sentences(self, texts: list[str]) -> list[Sentence]:
        return [*map(Sentence, texts, self.vocabulary.encode(texts, "source"))]

    def translate_each(self, sentences: list[Sentence], title: str, beams: int) -> None:
        sentences = [sentence for sentence in sentences if beams not in sentence.searches]
        hypotheses = self.search(title, [self._request([sentence]) for sentence in sentences], beams)
        for sentence, hypothesis in zip(sentences, hypotheses, strict=True):
            doubt = self._doubt(hypothesis.tokens, sentence, hypothesis.complete)
            has_sound_draft = sentence.output and not sentence.doubt
            if not (doubt and has_sound_draft):
                sentence.output, sentence.doubt = hypothesis.tokens, doubt
            sentence.searches.add(beams)

    def _in_halves(self, sentences: list[Sentence]) -> None:
        halves = self.sentences([half.strip() for sentence in sentences for half in halve(sentence.text)])
        self.translate_each(halves, "Retrying in halves", self.beams)
        for sentence, first, second in zip(sentences, halves[::2], halves[1::2], strict=True):
            if not (first.doubt or second.doubt):
                sentence.output = first.output + second.output
                sentence.doubt = self._doubt(sentence.output, sentence)

    def _doubt(self, output: Tokens, sentence: Sentence, complete: bool = True) -> str | None:
        text = self.vocabulary.decode(output)
        if doubt := doubt_about([] if says_nothing(text) else output, sentence.source, complete):
            return doubt
        return "is still in the source language" if is_copy(text, sentence.text) else None

    def _request(self, wanted: list[Sentence], earlier: Sequence[Sentence] = ()) -> Request:
        source = self.layout.source([sentence.source for sentence in (*earlier, *wanted)])
        prefix = self.layout.forced_prefix([sentence.output for sentence in earlier])
        enough = _GROWTH * sum(len(sentence.source) for sentence in wanted) + _SLACK_TOKENS
        limit = min(enough, self.positions - len(prefix) + 1)
        # Forbidding an empty second pass would force noise out of a model that has nothing to add.
        return Request(source, prefix, len(wanted), limit, may_be_empty=bool(earlier))


def _with_neighbours(sentences: list[Sentence], bounds: Integers) -> list[Sentence]:
    """The only sentence of a document is context to none, and needs no draft."""
    lengths = np.diff(bounds)
    return [*compress(sentences, np.repeat(lengths > 1, lengths))]
