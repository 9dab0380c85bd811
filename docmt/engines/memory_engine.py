"""The torch engine for models with a memory. It works through a text in passages, and holds one's memory at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from docmt.engines.requests import Hypothesis, Request
from docmt.engines.torch_engine import TorchEngine
from docmt.models.memory.layer import Recall
from docmt.models.memory.model import MemoryModel
from docmt.models.memory.text import Text
from docmt.models.precision import DTYPES, faster_cpu_precision
from docmt.progress import Advance
from docmt.vocabulary.layout import Layout, Tokens
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import Integers, chunks

# Source tokens. A longer passage has more sentences of like length to batch, and takes more room.
_PASSAGE_TOKENS = {"cpu": 2**14, "cuda": 2**17}
# The weights of a sentence's words take far more room than its states.
_SENTENCES_WEIGHED_AT_ONCE = 64


class MemoryEngine:
    def __init__(self, vocabularies: Sequence[Vocabulary], layout: Layout, average: bool) -> None:
        """Several models are an ensemble. Each reads its own memory or, with `average`, the mean of all."""
        self.members, self.average = [MemoryModel(vocabulary, layout) for vocabulary in vocabularies], average
        self.engine = TorchEngine([member.transformer for member in self.members], vocabularies[0])
        for member in self.members:
            member.to(member.transformer.output_weight)
            if self.engine.device.type == "cpu":  # As in training. Unlike a search step, this is large products.
                member.frozen.to(DTYPES[faster_cpu_precision(member.frozen.architecture.width)])

    @torch.inference_mode()
    def search(self, text: Text, requests: Sequence[Request], beams: int, advance: Advance) -> list[Hypothesis]:
        """`requests` has one for each of the text's sentences."""
        found = []
        for rows in self._passages(text):
            found += self.engine.search([requests[row] for row in rows], beams, advance, self._recalls(text, rows))
        return found

    @torch.inference_mode()
    def attention(self, text: Text, outputs: Sequence[Tokens]) -> Iterator[tuple[range, np.ndarray]]:
        """What the first model reads for each sentence: a range of sentences, and `Recall.word_weights` there."""
        for passage in self._passages(text):
            recall = self._recalls(text, passage)[0]
            for start in range(0, len(passage), _SENTENCES_WEIGHED_AT_ONCE):
                places = np.arange(len(passage))[start : start + _SENTENCES_WEIGHED_AT_ONCE]
                part, rows = recall.select(places), passage[places]
                sources, written = [text.sources[row] for row in rows], [outputs[row] for row in rows]
                weights = self.members[0].attention(part, sources, written)
                for row, own, first, stop, read in zip(rows, *part.readers, weights, strict=True):
                    yield range(row - own + first, row - own + stop), read.cpu().numpy()

    def _passages(self, text: Text) -> list[Integers]:
        costs = np.array([*map(len, text.sources)], dtype=np.int64)
        spans = chunks(costs, np.array([0, len(costs)]), _PASSAGE_TOKENS[self.engine.device.type])
        return [np.arange(*span) for span in spans]

    def _recalls(self, text: Text, rows: Integers) -> list[Recall]:
        memories, readers = zip(*(member.remember(text, rows) for member in self.members), strict=True)
        if self.average:
            mean = replace(memories[0], states=torch.stack([memory.states for memory in memories]).mean(0))
            memories = (mean,) * len(memories)
        return [member.layer.recall(*read) for member, *read in zip(self.members, memories, readers, strict=True)]
