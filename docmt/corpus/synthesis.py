"""Synthetic auxiliaries: the training target, translated by a model into each auxiliary language."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched
from pathlib import Path

import numpy as np

from docmt.cache import digest
from docmt.corpus.keys import match_words
from docmt.corpus.segments import Mask
from docmt.corpus.store import Corpus, Languages
from docmt.document import clean_segment
from docmt.errors import UserError
from docmt.files import read_bytes
from docmt.languages import describe
from docmt.progress import log, track
from docmt.staging import write_text
from docmt.translation.guards import is_copy
from docmt.vocabulary.scratch import find_scratch_model

_BEAM = 5
# An interruption costs at most this many translations.
_SEGMENTS_PER_BLOCK = 512
# A few segments are only names or numbers, which any model copies.
_CHANCE_COPIES = 10


class Synthesis:
    """Finished blocks wait in a folder beside DATA until it is written, so that the same command resumes."""

    def __init__(self, model: str, languages: Languages, out: Path) -> None:
        from docmt.translation.translator import Translator  # Late, since most runs never translate.

        if not languages.auxiliaries:
            raise UserError("--synthesize needs a language to translate into. Name one with --aux.")
        if find_scratch_model(model):
            raise UserError(f"{model} cannot translate before it is trained. Name a model with --synthesis-model.")
        self._folder = out.resolve().with_name(f"{out.resolve().name}.synthesis")
        self._translators = {
            language: Translator(model, languages.target, language, context="none", beam=_BEAM, any_direction=True)
            for language in languages.auxiliaries
        }
        self._model, self._target = model, languages.target

    def fill(self, corpus: Corpus, rows: Mask) -> dict[str, Mask]:
        """Give `rows` the auxiliaries that they lack. Returns those that got one, for each language."""
        filled = {}
        for language in self._translators:
            missing = rows & ~corpus.sides[language].present
            targets = corpus.sides[corpus.languages.target].stream(np.flatnonzero(missing))
            corpus.fill(language, missing, self.translate(targets, int(missing.sum()), language))
            filled[language] = missing & corpus.sides[language].present
        return filled

    def translate(self, texts: Iterable[str], count: int, language: str) -> Iterator[str]:
        """Empty where the model gave nothing to learn from."""
        job = self._translators[language].fingerprint
        with track(f"Synthesising {language}", count, "segments") as advance:
            for block in map(list, batched(texts, _SEGMENTS_PER_BLOCK)):
                saved = self._folder / f"{digest([job, block])}.json"
                if not saved.exists():
                    write_text(saved, json.dumps(self._translate_block(block, language)))
                advance(len(block))
                yield from json.loads(read_bytes(saved))

    def clear(self) -> None:
        for saved in self._folder.glob(f"{'[0-9a-f]' * 64}.json"):
            saved.unlink()
        with suppress(OSError):  # It was never made, or holds something of the user's.
            self._folder.rmdir()

    def _translate_block(self, texts: list[str], language: str) -> list[str]:
        level = log.level
        log.setLevel(max(level, logging.WARNING))  # Or each block would show its own progress.
        try:
            translation = self._translators[language].translate([[text] for text in texts])
        finally:
            log.setLevel(level)
        outputs = [clean_segment(output) for [output] in translation.documents]
        # A model that does not know the direction tends to copy, and so does the translator where every try fails.
        pairs = zip(outputs, texts, strict=True)
        copies = [is_copy(output, text) or match_words(output) == match_words(text) for output, text in pairs]
        if sum(copies) > max(len(texts) / 2, _CHANCE_COPIES):
            raise UserError(
                f"{self._model} does not translate {describe(self._target)} into {describe(language)}: it copied "
                f"{sum(copies)} of {len(texts)} segments. Name another model with --synthesis-model."
            )
        return ["" if copies[row] or row in translation.doubts else output for row, output in enumerate(outputs)]
