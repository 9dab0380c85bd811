"""Decoding one token at a time, for several beams per source, from a cache that is never reordered.

Each step writes its keys and values into fresh slots. A table says, for every beam and position, which slot
holds that beam's history, so following a beam moves a few integers and no keys. A source's keys and those of
its forced prefix are stored once and read by all of its beams. A step changes its state in place and keeps
none on the host, so that a CUDA graph can replay it.

Shapes: B sources, K beams, H heads, D head width, P prefix slots, N steps, V vocabulary.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from docmt.kernels.choice import uses_kernels
from docmt.kernels.history_attention import History, attend_by_source, history_attention
from docmt.models.attention import Attend, hide, is_fused
from docmt.models.memory.layer import Recall
from docmt.models.packing import Packed, pack, padded_slots, to_device
from docmt.models.transformer import NO_MEMORY, Mixes, Transformer
from docmt.windows import Integers


class CachedDecoder:
    def __init__(
        self,
        model: Transformer,
        sources: Sequence[Sequence[int]],
        prefixes: Sequence[Sequence[int]],
        beams: int,
        max_steps: int,
        recall: Recall | None = None,
    ) -> None:
        """Reads the sources, and the `prefixes` that precede the first step's tokens, in one pass each.

        A `recall` has a reader for each source.
        """
        self.model, self.beams, self.recall = model, beams, recall
        like, shape = model.output_weight, model.architecture.decoder
        packed_sources, packed_prefixes = pack(sources, like.device), pack(prefixes, like.device)
        self.source_lengths = packed_sources.lengths
        self.mixes = self._mixes()
        encoded = model.encode(packed_sources, self.mixes.encoder)
        reader = _PackedSources if is_fused(shape.head_width, like.device, like.dtype) else _PaddedSources
        self.sources = reader(model, encoded, packed_sources.lengths, beams)

        self.prefix_slots = int(packed_prefixes.lengths.max())
        capacity = self.prefix_slots + max_steps * beams
        # Per layer, keys and values [2, B, H, P + N·K, D]; step n of beam k writes slot P + n·K + k.
        self.cache = [like.new_empty(2, len(sources), shape.heads, capacity, shape.head_width) for _ in encoded]
        self.fresh_slots = self.prefix_slots + torch.arange(beams, device=like.device)  # [K]
        self.positions = to_device(packed_prefixes.lengths.copy(), like.device)  # [B]
        steps = torch.arange(self.prefix_slots + max_steps, device=like.device)
        self.slots = steps.repeat(len(sources), beams, 1)  # [B, K, P + N]
        relative_bias = model.decoder.relative_bias
        self.bias = None if relative_bias is None else relative_bias(-steps).T.contiguous()  # [H, P + N]
        # The plain twin's shapes grow with the history, and a memory's depend on what it reads.
        self.replayable = uses_kernels(like.device) and self.mixes.decoder is None
        if self.prefix_slots:
            self._read_prefixes(packed_prefixes, encoded, packed_sources.lengths)

    def step(self, tokens: Tensor) -> Tensor:
        """Each beam's latest token [B, K] to the log-probabilities of its next one [B, K, V]."""
        positions, scale = self.positions[:, None].expand_as(tokens), self.model.decoder.attention_scale
        self.slots.scatter_(2, positions[..., None], self.fresh_slots.expand_as(tokens)[..., None])
        attend = history_attention(History(self.slots, self.positions, self.bias, scale))
        if limit := self.model.architecture.max_positions:  # A finished source may idle in the batch.
            positions = positions.clamp(max=limit - 1)
        states = self.model.decode(
            tokens.flatten(),
            positions.flatten(),
            [partial(attend, layer) for layer in self.cache],
            self.sources.attend,
            self.mixes.decoder,
        )
        self.positions += 1
        self.fresh_slots += self.beams
        return self.model.logits(states).log_softmax(1, dtype=torch.float32).unflatten(0, tokens.shape)

    def follow(self, parents: Tensor) -> None:
        """Beam k of source b continues what was beam `parents[b, k]`."""
        self.slots.copy_(self.slots.gather(1, parents[..., None].expand_as(self.slots)))

    def keep(self, rows: Tensor) -> None:
        """Go on with these sources only."""
        used = int(self.fresh_slots[0])
        for layer in self.cache:
            layer[:, : len(rows), :, :used] = layer[:, rows, :, :used]
        self.cache = [layer[:, : len(rows)] for layer in self.cache]
        self.sources.keep(rows)
        self.slots, self.positions = self.slots[rows], self.positions[rows]
        if self.recall and self.mixes.decoder:
            self.recall, self.source_lengths = self.recall.select(rows.tolist()), self.source_lengths[rows.tolist()]
            self.mixes = self._mixes()

    def _mixes(self) -> Mixes:
        if self.recall is None:
            return NO_MEMORY
        return self.recall.mixes(self.source_lengths, np.full_like(self.source_lengths, self.beams))

    def _read_prefixes(self, prefixes: Packed, encoded: list[Tensor], source_lengths: Integers) -> None:
        like = encoded[0]
        index = to_device(padded_slots(prefixes.lengths)[0], like.device)  # [B, P]
        attend = self.model.decoder.plan(like, prefixes.lengths)

        def storing_in(layer: Tensor) -> Attend:
            def store_and_attend(projected: Tensor) -> Tensor:
                layer[..., : self.prefix_slots, :] = _padded(projected[:, 1:], index)
                return attend(projected)

            return store_and_attend

        attend_source = self.model.plan_reading(encoded, source_lengths, prefixes.lengths)
        self.model.decode(prefixes.tokens, prefixes.positions, [*map(storing_in, self.cache)], attend_source)


class _PackedSources:
    """Each layer's attention to the sources, for the kernel, which reads them where they lie."""

    def __init__(self, model: Transformer, encoded: list[Tensor], lengths: Integers, beams: int) -> None:
        self.plan, self.readers = partial(model.plan_reading, encoded, lengths), np.full_like(lengths, beams)
        self.attend = self.plan(self.readers)

    def keep(self, rows: Tensor) -> None:
        self.readers[np.delete(np.flatnonzero(self.readers), rows.tolist())] = 0
        self.attend = self.plan(self.readers)


class _PaddedSources:
    """The same for plain torch. They are padded once, and not at every step."""

    def __init__(self, model: Transformer, encoded: list[Tensor], lengths: Integers, beams: int) -> None:
        index, filled = (to_device(array, encoded[0].device) for array in padded_slots(lengths))
        self.mask, self.scale = hide(filled[:, None, None], None, encoded[0].dtype), model.decoder.attention_scale
        self.layers = [_padded(layer, index).contiguous() for layer in encoded]

    @property
    def attend(self) -> list[Attend]:
        return [partial(attend_by_source, layer, self.mask, self.scale) for layer in self.layers]

    def keep(self, rows: Tensor) -> None:
        self.mask, self.layers = self.mask[rows], [layer[:, rows] for layer in self.layers]


def _padded(keys_and_values: Tensor, index: Tensor) -> Tensor:
    """From packed [·, 2, H, D] to [2, B, H, L, D], given each slot's packed index [B, L]."""
    return keys_and_values[index].permute(2, 0, 3, 1, 4)
