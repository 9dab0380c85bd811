"""Decoding one token at a time, for several beams per source, from a cache that is never reordered.

Each step writes its keys and values into fresh slots. A table of origins says, for every beam and step,
which slot holds that beam's history, so following a beam moves a few integers and no keys. A source's
keys and those of its forced prefix are stored once and read by all of its beams.

Shapes: B sources, K beams, H heads, D head width, P prefix slots, N steps, V vocabulary.
"""

from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from docmt.models.attention import Attend, hide
from docmt.models.packing import Packed, pack, padded_slots, to_device
from docmt.models.transformer import KeysAndValues, Transformer
from docmt.windows import Integers


class CachedDecoder:
    def __init__(
        self,
        model: Transformer,
        sources: Sequence[Sequence[int]],
        prefixes: Sequence[Sequence[int]],
        beams: int,
        max_steps: int,
    ) -> None:
        """Reads the sources, and the `prefixes` that precede the first step's tokens, in one pass each."""
        self.model, self.beams, self.steps = model, beams, 0
        like, shape = model.output_weight, model.architecture.decoder
        packed_sources, packed_prefixes = pack(sources, like.device), pack(prefixes, like.device)
        encoded = model.encode(packed_sources)
        index, filled = (to_device(array, like.device) for array in padded_slots(packed_sources.lengths))
        self.source_mask = hide(filled[:, None, None], None, like.dtype)  # [B, 1, 1, S]
        self.source = [torch.stack(pair)[:, index].transpose(2, 3).contiguous() for pair in encoded]

        self.prefix_lengths = to_device(packed_prefixes.lengths, like.device)  # [B]
        self.prefix_slots = int(packed_prefixes.lengths.max())
        slots = self.prefix_slots + max_steps * beams
        # Per layer, keys and values [2, B, H, P + N·K, D]; step n of beam k writes slot P + n·K + k.
        self.cache = [like.new_empty(2, len(sources), shape.heads, slots, shape.head_width) for _ in encoded]
        self.origins = torch.arange(beams, device=like.device)[:, None].repeat(len(sources), 1, max_steps)
        if self.prefix_slots:
            self._read_prefixes(packed_prefixes, encoded, packed_sources.lengths)

    def step(self, tokens: Tensor) -> Tensor:
        """Each beam's latest token [B, K] to the log-probabilities of its next one [B, K, V]."""
        positions = self.prefix_lengths + self.steps
        if limit := self.model.architecture.max_positions:  # A finished source may idle in the batch.
            positions = positions.clamp(max=limit - 1)
        self.steps += 1
        mask = self._history_mask(positions)
        states = self.model.decode(
            tokens.flatten(),
            positions.repeat_interleave(self.beams),
            [partial(self._attend_history, layer, mask) for layer in self.cache],
            [partial(self._attend, layer, self.source_mask) for layer in self.source],
        )
        return self.model.logits(states).log_softmax(1, dtype=torch.float32).unflatten(0, tokens.shape)

    def follow(self, parents: Tensor) -> None:
        """Beam k of source b continues what was beam `parents[b, k]`."""
        known = self.origins[..., : self.steps]  # [B, K, n]
        known.copy_(known.gather(1, parents[..., None].expand_as(known)))

    def keep(self, rows: Tensor) -> None:
        """Go on with these sources only."""
        used = self._used_slots
        for layer in self.cache:
            layer[:, : len(rows), :, :used] = layer[:, rows, :, :used]
        self.cache = [layer[:, : len(rows)] for layer in self.cache]
        self.source = [layer[:, rows] for layer in self.source]
        self.source_mask, self.origins = self.source_mask[rows], self.origins[rows]
        self.prefix_lengths = self.prefix_lengths[rows]

    @property
    def _used_slots(self) -> int:
        return self.prefix_slots + self.steps * self.beams

    def _read_prefixes(self, prefixes: Packed, encoded: list[KeysAndValues], source_lengths: Integers) -> None:
        like = encoded[0][0]
        index = to_device(padded_slots(prefixes.lengths)[0], like.device)  # [B, P]
        attend = self.model.decoder.plan(like, prefixes.lengths)

        def storing_in(layer: Tensor) -> Attend:
            def store_and_attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
                layer[..., : self.prefix_slots, :] = torch.stack([key, value])[:, index].transpose(2, 3)
                return attend(query, key, value)

            return store_and_attend

        attend_source = self.model.plan_reading(encoded, source_lengths, prefixes.lengths)
        self.model.decode(prefixes.tokens, prefixes.positions, [*map(storing_in, self.cache)], attend_source)

    def _history_mask(self, positions: Tensor) -> Tensor:
        """[B, 1 or H, K, slots]: each beam sees its prefix and, per step, the slot of its origin."""
        prefix = torch.arange(self.prefix_slots, device=positions.device)
        in_prefix = (prefix < self.prefix_lengths[:, None, None]).expand(-1, self.beams, -1)  # [B, K, P]
        beams = torch.arange(self.beams, device=positions.device)
        in_history = (self.origins[..., : self.steps, None] == beams).flatten(2)  # [B, K, n·K]
        bias = None
        if relative_bias := self.model.decoder.relative_bias:
            back = torch.arange(1 - self.steps, 1, device=positions.device).repeat_interleave(self.beams)
            offsets = torch.cat([prefix - positions[:, None], back.expand(len(positions), -1)], dim=1)
            bias = relative_bias(offsets).transpose(1, 2)[:, :, None].contiguous()  # [B, H, 1, slots]
        return hide(torch.cat([in_prefix, in_history], dim=2)[:, None], bias, self.cache[0].dtype)

    def _attend_history(self, layer: Tensor, mask: Tensor, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        history = layer[..., : self._used_slots, :]
        history[..., -self.beams :, :] = torch.stack([key, value]).unflatten(1, (-1, self.beams)).transpose(2, 3)
        return self._attend(history, mask, query)

    def _attend(self, keys_and_values: Tensor, mask: Tensor, query: Tensor) -> Tensor:
        # The beams of a source are one sequence of queries.
        query = query.unflatten(0, (-1, self.beams)).transpose(1, 2)  # [B, H, K, D]
        key, value = keys_and_values
        read = F.scaled_dot_product_attention(query, key, value, mask, scale=self.model.decoder.attention_scale)
        return read.transpose(1, 2).flatten(0, 1)
