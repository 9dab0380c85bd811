"""The memory: a sentence model's states for each word of some sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from docmt.models.packing import pack, to_device
from docmt.models.transformer import Mixes, Transformer
from docmt.vocabulary.layout import Layout, Tokens
from docmt.windows import Integers, offsets_of, ranges

_SENTENCES_PER_PASS = 64


@dataclass(frozen=True)
class Memory:
    # [W, 2, d]: each word's key and value. [W, 1, d] where they are the same.
    states: Tensor
    lengths: Integers  # [S]
    # [S], the sentences without words. Each holds one state that nobody reads, so that no length is zero.
    blank: np.ndarray

    def sentence_means(self) -> Tensor:
        """As `states`, with a row for each sentence."""
        lengths = to_device(self.lengths, self.states.device)
        return torch.segment_reduce(self.states.float(), "mean", lengths=lengths).to(self.states.dtype)


def concatenate(parts: Sequence[Memory]) -> Memory:
    return Memory(
        torch.cat([part.states for part in parts]),
        np.concatenate([part.lengths for part in parts]),
        np.concatenate([part.blank for part in parts]),
    )


@torch.no_grad()
def remember(model: Transformer, layout: Layout, sources: list[Tokens], drafts: list[Tokens] | None) -> Memory:
    """The encoder's states for the sources or, given their `drafts`, the decoder's for those."""
    spans = [slice(start, start + _SENTENCES_PER_PASS) for start in range(0, len(sources), _SENTENCES_PER_PASS)]
    if drafts is None:
        return concatenate([_monolingual(model, layout, sources[span]) for span in spans])
    return concatenate([_bilingual(model, layout, sources[span], drafts[span]) for span in spans])


def _monolingual(model: Transformer, layout: Layout, sources: list[Tokens]) -> Memory:
    packed = pack([layout.source([source]) for source in sources], model.output_weight.device)
    return _words_only(model.encoder_states(packed)[:, None], packed.lengths, len(layout.source_prefix), sources)


def _bilingual(model: Transformer, layout: Layout, sources: list[Tokens], drafts: list[Tokens]) -> Memory:
    """A draft's word is the step that writes it, so the last word is never read in."""
    device, seen = model.output_weight.device, []

    def note(queries: Tensor, states: Tensor) -> Tensor:
        seen.append(torch.stack([queries, states], dim=1))
        return states

    inputs = pack([layout.target_prefix + draft[:-1] for draft in drafts], device)
    model(pack([layout.source([source]) for source in sources], device), inputs, inputs.lengths, Mixes(decoder=note))
    return _words_only(seen[0], inputs.lengths, len(layout.target_prefix) - 1, drafts)


def _words_only(states: Tensor, lengths: Integers, first: int, sentences: list[Tokens]) -> Memory:
    """Leaves out tags, prompts and the end token. In each sequence, the words start at `first`."""
    words = np.array([*map(len, sentences)])
    kept = words.clip(min=1)
    index = ranges(offsets_of(lengths)[:-1] + first, kept)
    return Memory(states[to_device(index, states.device)], kept, words == 0)
