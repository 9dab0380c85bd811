"""The frozen sentence model in training: it drafts and remembers the dataset's sentences."""

from functools import cached_property, partial

from docmt.engines.choice import load_engine
from docmt.engines.requests import Engine, Hypothesis, Request
from docmt.models.checkpoint import load_model, peek_architecture
from docmt.models.memory.states import Memory, remember
from docmt.models.precision import DTYPES
from docmt.models.transformer import Transformer
from docmt.training.cluster import Cluster
from docmt.training.examples import Examples
from docmt.training.memory_store import MemoryStore
from docmt.training.settings import Settings
from docmt.translation.contexts import Passes, Sentence
from docmt.vocabulary.vocabulary import Vocabulary

# Enough to tell how large a model's states are.
_SAMPLE_SENTENCES = 16


class FrozenModel:
    """Its weights load only if a store has something left to compute."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings, cluster: Cluster) -> None:
        self.vocabulary, self.settings, self.cluster = vocabulary, settings, cluster
        self.bilingual = settings.memory_side == "decoder"

    def fill(self, store: MemoryStore, examples: Examples) -> None:
        width = peek_architecture(self.vocabulary.location).width
        words = len(examples.main_columns[self.bilingual].tokens)
        size = words * (1 + self.bilingual) * width * DTYPES[self.settings.precision].itemsize
        store.fill(partial(self._remember, examples), size, self.cluster)

    def _remember(self, examples: Examples, rows: range) -> Memory:
        """The drafts are made as they will be in translation."""
        layout = examples.layout
        room = self.settings.window_tokens - layout.overhead
        # A sentence that is too long to train on is no context either.
        sources = [source if len(source) < room else [] for source in (examples.main_columns[0][row] for row in rows)]
        if not self.bilingual:
            return remember(self._model, layout, sources, None)
        passes = Passes([self.vocabulary], layout, self._search, beams=1, context_sentences=0)
        sentences = [Sentence(self.vocabulary.decode(source), source) for source in sources]
        passes.draft([sentence for sentence in sentences if sentence.source])
        return remember(self._model, layout, sources, passes.outputs_that_fit(sentences))

    def _search(self, title: str, requests: list[Request], beams: int) -> list[Hypothesis]:
        return self._engine.search(requests, beams, lambda amount, note="": None) if requests else []

    @cached_property
    def _model(self) -> Transformer:
        return load_model(self.vocabulary).to(self.cluster.device, DTYPES[self.settings.precision])

    @cached_property
    def _engine(self) -> Engine:
        return load_engine("auto", [self.vocabulary], "none")


def sample_memory(model: Transformer, examples: Examples, settings: Settings) -> Memory:
    """Of the first few sentences that fit, with their references for drafts."""
    rows = examples.sampler("none").windows()[:_SAMPLE_SENTENCES, 0]
    sources, targets = ([column[row] for row in rows] for column in examples.main_columns)
    return remember(model, examples.layout, sources, targets if settings.memory_side == "decoder" else None)
