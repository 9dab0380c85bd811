"""A trained memory model: the Transformer, its context layer, and the frozen model that fills its memory."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from docmt.models.checkpoint import load_context_layer, load_model
from docmt.models.memory.layer import Recall
from docmt.models.memory.reach import Readers, find_readers
from docmt.models.memory.states import Memory, remember
from docmt.models.memory.text import Text
from docmt.models.packing import pack
from docmt.vocabulary.layout import Layout, Tokens
from docmt.vocabulary.vocabulary import Vocabulary
from docmt.windows import Integers


class MemoryModel(nn.Module):
    def __init__(self, vocabulary: Vocabulary, layout: Layout) -> None:
        """The vocabulary's card must describe a memory."""
        super().__init__()
        location = vocabulary.location
        assert location.memory
        self.design, self.layout = location.memory, layout
        self.transformer = load_model(vocabulary)
        self.layer = load_context_layer(location.folder, self.transformer.architecture, self.design)
        self.frozen = load_model(Vocabulary(location.without_memory()))

    def remember(self, text: Text, sentences: Integers) -> tuple[Memory, Readers]:
        """All that these sentences of the text can reach, and their places in it."""
        held, readers = find_readers(sentences, text.bounds, self.design)
        drafts = [text.drafts[row] for row in held] if self.design.side == "decoder" else None
        memory = remember(self.frozen, self.layout, [text.sources[row] for row in held], drafts)
        return replace(memory, states=memory.states.to(self.transformer.output_weight)), readers

    @torch.no_grad()
    def forward(self, text: Text, sentences: Integers, decoder_inputs: Sequence[Tokens]) -> Tensor:
        """Teacher-forced states [T, d] of the text's `sentences`, which may repeat, for `transformer.logits`."""
        device, recall = self.layer.gate_bias.device, self.layer.recall(*self.remember(text, sentences))
        sources = pack([self.layout.source([text.sources[row]]) for row in sentences], device)
        inputs = pack(decoder_inputs, device)
        return self.transformer(sources, inputs, inputs.lengths, recall.mixes(sources.lengths, inputs.lengths))

    @torch.no_grad()
    def attention(self, recall: Recall, sources: list[Tokens], outputs: list[Tokens]) -> list[Tensor]:
        """Each reader's `Recall.word_weights`: for the words of its source or, in the decoder, of its output."""
        # A query is taken at the same place as a key, though from the trained model.
        asking = remember(self.transformer, self.layout, sources, outputs if self.design.side == "decoder" else None)
        queries = asking.states[:, 0].split(asking.lengths.tolist())
        return [recall.word_weights(row, own) for row, own in enumerate(queries)]
