"""Translating documents in each context mode: N segments in, N out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from docmt.choices import Context
from docmt.languages import word_space
from docmt.progress import log, track
from docmt.translation.direction import choose_direction
from docmt.translation.pieces import cut_to_fit
from docmt.translation.requests import Hypothesis, Request
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import Integers, chunks, offsets_of, sliding_windows

if TYPE_CHECKING:
    from docmt.translation.engine import TorchEngine

# Models lose text long before their position tables end, so a longer segment is translated in pieces.
_MOST_SEGMENT_TOKENS = 200
_WINDOW_TOKENS = 512
# An output may have this many tokens per source token, and some more for very short sources.
_GROWTH, _SLACK_TOKENS = 3, 16


@dataclass
class Tally:
    """What happened to the sentences of the calls so far."""

    # Translated with other sentences in view, and of those, the ones that fell back to none.
    in_context: int = 0
    fell_back: int = 0
    # Still going at the length limit, which usually means a loop.
    unfinished: int = 0


class Translator:
    def __init__(
        self,
        model: str,
        source: str | None = None,
        target: str | None = None,
        *,
        context: Context | None = None,
        context_sentences: int | None = None,
        beam: int = 4,
        any_direction: bool = False,
    ) -> None:
        location = locate_model(str(model))
        card = location.card
        trained_context = card.context if card else "none"
        self.context = context or trained_context
        self.vocabulary = Vocabulary(location, add_separator=self.context != "none")
        self.source, self.target = choose_direction(self.vocabulary, source, target, any_direction)
        if self.context != "none" and trained_context == "none":
            log.warning("%s was not trained with context; expect --context none to do better.", model)
        self.layout = self.vocabulary.layout(self.source, self.target)
        self.context_sentences = context_sentences or (card.context_sentences if card else 1)
        self.beam = beam
        self.tally = Tally()
        self._positions: int = location.config.get("max_position_embeddings", 2 * _WINDOW_TOKENS)
        self._window_tokens = min(_WINDOW_TOKENS, self._positions) - self.layout.overhead
        # Half of a window leaves the translation room to be longer than its source.
        self._segment_tokens = min(_MOST_SEGMENT_TOKENS, self._window_tokens // 2)
        self._chunk_tokens = min(card.chunk_source_tokens, self._window_tokens) if card else self._window_tokens // 2

    def translate(self, documents: Sequence[Sequence[str]]) -> list[list[str]]:
        """A translation for each segment of each document. Blank segments and outer spaces are kept."""
        segments = [*chain.from_iterable(documents)]
        pieces = self._pieces(segments)
        first_piece = offsets_of([*map(len, pieces)])
        bounds = first_piece[offsets_of([*map(len, documents)])]
        sentences = [*chain.from_iterable(pieces)]
        passes = {"none": self._translate_alone, "window": self._translate_windows, "chunk": self._translate_chunks}
        texts = map(self.vocabulary.decode, passes[self.context](sentences, bounds))
        outputs = (
            self._rejoin(segment, [*islice(texts, len(own))]) for segment, own in zip(segments, pieces, strict=True)
        )
        return [[*islice(outputs, len(document))] for document in documents]

    @cached_property
    def _engine(self) -> "TorchEngine":
        from docmt.translation.engine import TorchEngine  # Late, so that bad input is refused before torch loads.

        return TorchEngine(self.vocabulary, self.beam)

    def _pieces(self, segments: list[str]) -> list[list[Tokens]]:
        """Each segment as the sentences that the model will see: none if it is blank, and usually one."""

        def fits(text: str) -> bool:
            return len(self.vocabulary.encode([text], "source")[0]) <= self._segment_tokens

        pieces = []
        texts = [segment.strip() for segment in segments]
        for text, tokens in zip(texts, self.vocabulary.encode(texts, "source"), strict=True):
            parts = [tokens]
            if len(tokens) > self._segment_tokens:
                parts = self.vocabulary.encode([part.strip() for part in cut_to_fit(text, fits)], "source")
            pieces.append([part for part in parts if part])
        return pieces

    def _rejoin(self, segment: str, translations: list[str]) -> str:
        if not translations:
            return segment
        leading, _, trailing = segment.partition(segment.strip())
        # A model with byte tokens can write a line break, which would add a segment to plain text.
        return leading + word_space(self.target).join(translations).replace("\n", " ").replace("\r", " ") + trailing

    def _translate_alone(self, sentences: list[Tokens], bounds: Integers | None = None) -> list[Tokens]:
        title = "Drafting" if self.context == "window" else "Translating"
        hypotheses = self._search(title, [self._request([sentence]) for sentence in sentences])
        self.tally.unfinished += sum(not hypothesis.complete for hypothesis in hypotheses)
        return [hypothesis.tokens for hypothesis in hypotheses]

    def _translate_windows(self, sentences: list[Tokens], bounds: Integers) -> list[Tokens]:
        """Draft each sentence alone, then translate it again after the drafts of those before it."""
        outputs = self._translate_alone(sentences)
        costs = np.array([max(map(len, pair)) + 1 for pair in zip(sentences, outputs, strict=True)], dtype=np.int64)
        windows = sliding_windows(costs, bounds, self.context_sentences, self._window_tokens)
        windows = windows[windows[:, 1] - windows[:, 0] > 1]
        requests = [self._request(sentences[start:stop], outputs[start : stop - 1]) for start, stop in windows]
        self.tally.in_context += len(requests)
        for stop, hypothesis in zip(windows[:, 1], self._search("Translating in context", requests), strict=True):
            if hypothesis.complete and self.vocabulary.decode(hypothesis.tokens):
                outputs[stop - 1] = hypothesis.tokens
            else:
                self.tally.fell_back += 1
        return outputs

    def _translate_chunks(self, sentences: list[Tokens], bounds: Integers) -> list[Tokens]:
        """Translate many sentences at once. A chunk that does not end in time is redone sentence by sentence."""
        costs = np.array([len(sentence) + 1 for sentence in sentences], dtype=np.int64)
        windows = chunks(costs, bounds, self._chunk_tokens)
        hypotheses = self._search(
            "Translating chunks", [self._request(sentences[start:stop]) for start, stop in windows]
        )
        outputs: dict[int, Tokens] = {}
        for (start, stop), hypothesis in zip(windows.tolist(), hypotheses, strict=True):
            if hypothesis.complete:
                outputs.update(zip(range(start, stop), self.layout.split(hypothesis.tokens), strict=True))
        failed = [number for number in range(len(sentences)) if number not in outputs]
        outputs.update(zip(failed, self._translate_alone([sentences[number] for number in failed]), strict=True))
        self.tally.in_context += len(sentences)
        self.tally.fell_back += len(failed)
        return [outputs[number] for number in range(len(sentences))]

    def _request(self, sources: list[Tokens], drafts: Sequence[Tokens] = ()) -> Request:
        """Translate those of `sources` that follow the ones with `drafts`."""
        prefix, wanted = self.layout.forced_prefix(drafts), sources[len(drafts) :]
        enough = _GROWTH * sum(map(len, wanted)) + _SLACK_TOKENS
        limit = min(enough, self._positions - len(prefix) + 1)
        # Forbidding an empty second pass would force noise out of a model that has nothing to add.
        return Request(self.layout.source(sources), prefix, len(wanted), limit, may_be_empty=bool(drafts))

    def _search(self, title: str, requests: list[Request]) -> list[Hypothesis]:
        if not requests:
            return []
        engine = self._engine
        with track(title, sum(request.sentences for request in requests), "sentences") as advance:
            return engine.search(requests, advance)
