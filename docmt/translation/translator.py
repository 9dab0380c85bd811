"""Translating documents: N segments in, N out."""

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import chain, islice
from typing import TYPE_CHECKING, get_args

from docmt.cache import digest
from docmt.choices import DEFAULT_BEAM, Context, EngineName
from docmt.engines.choice import load_engine
from docmt.engines.converted import model_digest
from docmt.engines.requests import Engine, Hypothesis, Request, source_tokens
from docmt.errors import UserError
from docmt.formats.text import PlainText
from docmt.models.memory.text import Text
from docmt.progress import Advance, log, track, waiting
from docmt.translation.attention import AttentionMap
from docmt.translation.contexts import Passes, Sentence
from docmt.translation.direction import choose_direction
from docmt.translation.members import check_members, check_memories_alike
from docmt.translation.texts import Texts
from docmt.vocabulary.location import locate_model
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import Integers, offsets_of

if TYPE_CHECKING:
    from docmt.engines.memory_engine import MemoryEngine

# A RUN, a transformers folder or a hub name.
Model = str | os.PathLike[str]


@dataclass(frozen=True)
class Translation:
    documents: list[list[str]]
    # For each segment, numbered through all documents: the sentences that the model read, and what became of each.
    readings: list[list[Sentence]]

    @property
    def sentences(self) -> list[Sentence]:
        return [*chain.from_iterable(self.readings)]

    @property
    def doubts(self) -> dict[int, str]:
        """For each segment that stayed doubtful after its retries: what is wrong."""
        return {number: s.doubt for number, reading in enumerate(self.readings) for s in reading if s.doubt}


class Translator:
    """A model and a direction. The options are those of `docmt translate`, and bad ones raise `UserError`."""

    def __init__(
        self,
        model: Model,
        source: str | None = None,
        target: str | None = None,
        *,
        context: Context | None = None,
        context_sentences: int | None = None,
        beam: int | None = None,
        engine: EngineName = "auto",
        ensemble: Sequence[Model] | Model = (),
        average_memory: bool = False,
        attention_map: bool = False,
        any_direction: bool = False,
    ) -> None:
        if isinstance(ensemble, str | os.PathLike):
            ensemble = [ensemble]
        if any(number is not None and number < 1 for number in (beam, context_sentences)):
            raise UserError("The beam and the number of context sentences must be at least 1.")
        locations = [locate_model(os.fspath(member)) for member in (model, *ensemble)]
        card = locations[0].card
        self.context = context or (card.context if card else "none")
        self.beam = beam or (card.beam if card else DEFAULT_BEAM)
        self.context_sentences = context_sentences or (card.context_sentences if card else 1)
        self.engine_name, self.average_memory = engine, average_memory
        for option, given, choices in (("context", self.context, Context), ("engine", engine, EngineName)):
            if given not in get_args(choices):
                raise UserError(f'There is no {option} "{given}". Choose from: {", ".join(get_args(choices))}.')
        # A model that has learnt the separator has it in any context, and so must the others of its ensemble.
        add_separator = self.context != "none" or (bool(ensemble) and any(place.card for place in locations))
        self.members = [Vocabulary(location, add_separator=add_separator, cached=True) for location in locations]
        self.vocabulary = self.members[0]
        self.source, self.target = choose_direction(self.vocabulary, source, target, any_direction)
        self.layout = self.vocabulary.layout(self.source, self.target)
        check_members(self.members, self.context)
        for member in self.members[1:]:
            choose_direction(member, self.source, self.target, any_direction)
        design = locations[0].memory if self.context == "memory" else None
        if (average_memory or attention_map) and not design:
            option = "--average-memory" if average_memory else "--attention-map"
            raise UserError(f"{option} needs --context memory, and a model that was trained with it.")
        if average_memory:
            check_memories_alike(locations)
        # It gathers what is translated from here on. Its `page()` is the HTML.
        self.attention_map = AttentionMap(self.vocabulary, design) if attention_map and design else None
        self._passes = Passes(self.members, self.layout, self._search, self.beam, self.context_sentences)

    def translate(self, documents: Iterable[Sequence[str]]) -> Translation:
        """A translation for each segment of each document."""
        documents = [documents] if isinstance(documents, str) else list(documents)
        if any(isinstance(document, str) for document in documents):
            raise TypeError(
                "translate takes a list of documents, each a list of strings; translate_text takes a string"
            )
        for segment in chain.from_iterable(documents):
            if not isinstance(segment, str):
                raise TypeError(f"a segment must be a string, not {segment!r}")
        texts = Texts(chain.from_iterable(documents), self.source, self.target, self._passes)
        sentences, bounds = texts.sentences, texts.first_sentences[offsets_of([*map(len, documents)])]
        if self.context == "none":
            self._passes.alone(sentences)
        elif self.context == "window":
            self._passes.in_windows(sentences, bounds)
        elif self.context == "chunk":
            self._passes.in_chunks(sentences, bounds)
        elif sentences:
            self._translate_with_memory(sentences, bounds)
        outputs = iter(texts.translations())
        return Translation([[*islice(outputs, len(document))] for document in documents], texts.readings)

    def translate_text(self, text: str) -> str:
        """Plain text, line for line. A blank line ends a document, and what stays doubtful is logged."""
        if not isinstance(text, str):
            raise TypeError("translate_text takes a string; translate takes a list of documents")
        file = PlainText("<text>", text.encode())
        documents = file.documents(self.source)
        translation = self.translate([document.segments for document in documents])
        lines = [line for document in documents for line in document.segment_lines]
        for number, doubt in translation.doubts.items():
            log.warning("Line %d: the translation %s.", lines[number], doubt)
        translated = str(file.translated(translation.documents, self.source, self.target))
        return translated if text.endswith("\n") else translated.removesuffix("\n")

    @cached_property
    def fingerprint(self) -> str:
        """Equal for translators that do the same job."""
        options = self.source, self.target, self.context, self.context_sentences, self.beam, self.engine_name
        models = [model_digest(member.location) for member in self.members]
        return digest([version("docmt"), *options, self.average_memory, *models])

    @cached_property
    def _engine(self) -> Engine:
        """Loaded late, so that bad input is refused at once. For a model with a memory, it runs the sentence model."""
        members = [member.without_memory() for member in self.members]
        return load_engine(self.engine_name, members, "none" if self.context == "memory" else self.context)

    @cached_property
    def _memory_engine(self) -> "MemoryEngine":
        with waiting("Loading the model"):
            from docmt.engines.memory_engine import MemoryEngine

            return MemoryEngine(self.members, self.layout, self.average_memory)

    def _translate_with_memory(self, sentences: list[Sentence], bounds: Integers) -> None:
        sides = {member.location.memory.side for member in self.members if member.location.memory}
        text = self._passes.text_to_remember(sentences, bounds, with_drafts="decoder" in sides)
        self._passes.in_memory(sentences, text, self._search_with_memory)
        if self.attention_map:
            outputs = self._passes.outputs_that_fit(sentences)
            self.attention_map.add(sentences, text, outputs, self._memory_engine.attention(text, outputs))

    def _search_with_memory(self, text: Text, requests: list[Request]) -> list[Hypothesis]:
        engine = self._memory_engine
        with _tracked("Translating with the memory", requests) as advance:
            return engine.search(text, requests, self.beam, advance)

    def _search(self, title: str, requests: list[Request], beams: int) -> list[Hypothesis]:
        """What is asked several times is searched once."""
        if not requests:
            return []
        engine, distinct = self._engine, [*dict.fromkeys(requests)]
        with _tracked(title, distinct) as advance:
            found = dict(zip(distinct, engine.search(distinct, beams, advance), strict=True))
        return [found[request] for request in requests]


def _tracked(title: str, requests: list[Request]) -> AbstractContextManager[Advance]:
    """In tokens, as the longest sentences come first, and a count of sentences would make the ETA far too long."""
    return track(title, source_tokens(requests), "tokens", summary=False)
