"""The frozen sentence model in training: it drafts and remembers the dataset's sentences."""

from functools import cached_property, partial

from docmt.engines.requests import Request
from docmt.engines.torch_engine import TorchEngine
from docmt.models.checkpoint import load_model, peek_architecture
from docmt.models.memory.states import Memory, remember
from docmt.models.precision import DTYPES
from docmt.models.transformer import Transformer
from docmt.training.cluster import Cluster
from docmt.training.examples import Examples
from docmt.training.memory_store import MemoryStore
from docmt.training.settings import Settings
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

    def _remember(self, examples: Examples, sentences: range) -> Memory:
        layout, positions = examples.layout, self.vocabulary.location.positions
        room = self.settings.window_tokens - layout.overhead
        # A sentence that is too long to train on is no context either.
        sources = [source * (len(source) < room) for source in map(examples.main_columns[0].__getitem__, sentences)]
        drafts = None
        if self.bilingual:
            prefix = layout.target_prefix
            requests = [
                Request(layout.source([source]), prefix, 1, min(3 * len(source) + 16, positions - len(prefix) + 1))
                for source in sources
            ]
            found = self._engine.search(requests, 1, lambda amount, note="": None)
            drafts = [draft.tokens * bool(source) for draft, source in zip(found, sources, strict=True)]
        return remember(self._model, layout, sources, drafts)

    @cached_property
    def _model(self) -> Transformer:
        return load_model(self.vocabulary).to(self.cluster.device, DTYPES[self.settings.precision])

    @cached_property
    def _engine(self) -> TorchEngine:
        return TorchEngine([load_model(self.vocabulary)], self.vocabulary)


def sample_memory(model: Transformer, examples: Examples, settings: Settings) -> Memory:
    """Of the first few sentences that fit, with their references for drafts."""
    rows = examples.sampler("none", settings.window_tokens).disjoint_windows()[:_SAMPLE_SENTENCES, 0]
    sources, targets = ([column[row] for row in rows] for column in examples.main_columns)
    return remember(model, examples.layout, sources, targets if settings.memory_side == "decoder" else None)
