"""`docmt.json`: what a trained model knows about itself."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from docmt.choices import Context, MemoryAttention, MemoryScope, MemorySide
from docmt.stored import Record

CARD_FILE = "docmt.json"
# Inside a memory model's folder: the frozen sentence model, which drafts and fills the memory.
SENTENCE_FOLDER = "sentence"


class MemoryDesign(BaseModel, frozen=True):
    attention: MemoryAttention
    side: MemorySide
    scope: MemoryScope
    # The most sentences that are read before a sentence, and after it.
    reach: int


class Trial(BaseModel):
    """One translation of dev at the end of training."""

    # "starting" or "trained".
    model: str
    context: Context
    # The earlier ones that `window` read.
    sentences: int
    d_bleu: float
    # How many of dev's were translated.
    segments: int | None = None
    is_kept: bool = False

    @property
    def way(self) -> str:
        return f"window, {self.sentences}" if self.context == "window" else self.context


class ModelCard(Record):
    source: str
    target: str
    directions: list[tuple[str, str]]
    context: Context
    # How many earlier sentences `window` reads by default.
    context_sentences: int
    # Source tokens in a chunk whose translation fills a training window.
    chunk_source_tokens: int
    beam: int
    update: int
    dev_loss: float
    settings: dict[str, Any]
    trials: Sequence[Trial] = ()
    memory: MemoryDesign | None = None
