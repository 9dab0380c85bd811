"""`docmt.json`: what a trained model knows about itself."""

from typing import Any

from docmt.choices import Context
from docmt.stored import Record

CARD_FILE = "docmt.json"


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
