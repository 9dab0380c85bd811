"""Translating documents: N segments in, N out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING

from docmt.choices import DEFAULT_BEAM, Context
from docmt.progress import log, track
from docmt.translation.contexts import Passes, Sentence
from docmt.translation.direction import choose_direction
from docmt.translation.requests import Hypothesis, Request
from docmt.translation.segments import Segment
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import offsets_of

if TYPE_CHECKING:
    from docmt.translation.engine import TorchEngine


@dataclass(frozen=True)
class Translation:
    documents: list[list[str]]
    # For each segment that stayed doubtful after its retries, numbered through all documents: what is wrong.
    doubts: dict[int, str]
    # What the model read: its sentences, and what became of each.
    sentences: list[Sentence]


class Translator:
    def __init__(
        self,
        model: str,
        source: str | None = None,
        target: str | None = None,
        *,
        context: Context | None = None,
        context_sentences: int | None = None,
        beam: int | None = None,
        any_direction: bool = False,
    ) -> None:
        location = locate_model(str(model))
        card = location.card
        trained_context = card.context if card else "none"
        self.context, self.beam = context or trained_context, beam or (card.beam if card else DEFAULT_BEAM)
        self.vocabulary = Vocabulary(location, add_separator=self.context != "none")
        self.source, self.target = choose_direction(self.vocabulary, source, target, any_direction)
        if self.context != "none" and trained_context == "none":
            log.warning("%s was not trained with context; expect --context none to do better.", model)
        self.layout = self.vocabulary.layout(self.source, self.target)
        context_sentences = context_sentences or (card.context_sentences if card else 1)
        self._passes = Passes(self.vocabulary, self.layout, self._search, context_sentences)

    def translate(self, documents: Sequence[Sequence[str]]) -> Translation:
        """A translation for each segment of each document."""
        texts = chain.from_iterable(documents)
        segments = [Segment(text, self.source, self.target, self.vocabulary.lacks, self._fits) for text in texts]
        sentences = self._passes.sentences([piece for segment in segments for piece in segment.pieces])
        first_sentences = offsets_of([len(segment.pieces) for segment in segments])
        bounds = first_sentences[offsets_of([*map(len, documents)])]
        if self.context == "none":
            self._passes.alone(sentences)
        elif self.context == "window":
            self._passes.in_windows(sentences, bounds)
        else:
            self._passes.in_chunks(sentences, bounds)

        # A model with byte tokens can write a line break, which would add a segment to plain text.
        decoded = (" ".join(self.vocabulary.decode(sentence.output).splitlines()) for sentence in sentences)
        # Where every try gave nothing, the source is better than a gap.
        outputs = (text or sentence.text for text, sentence in zip(decoded, sentences, strict=True))
        assembled = (segment.assemble(outputs) for segment in segments)
        doubts = {
            number: sentence.doubt
            for number, (start, stop) in enumerate(pairwise(first_sentences))
            for sentence in sentences[start:stop]
            if sentence.doubt
        }
        return Translation([[*islice(assembled, len(document))] for document in documents], doubts, sentences)

    @cached_property
    def _engine(self) -> "TorchEngine":
        from docmt.translation.engine import TorchEngine  # Late, so that bad input is refused before torch loads.

        return TorchEngine(self.vocabulary, self.beam)

    def _fits(self, text: str) -> bool:
        return len(self.vocabulary.encode([text], "source")[0]) <= self._passes.sentence_tokens

    def _search(self, title: str, requests: list[Request]) -> list[Hypothesis]:
        if not requests:
            return []
        engine = self._engine
        with track(title, sum(request.sentences for request in requests), "sentences") as advance:
            return engine.search(requests, advance)
