"""The torch engine: runs requests through docmt's beam search, in batches that are sized to the memory."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import torch
import torch.nn.functional as F
from torch import nn

from docmt.choices import Precision
from docmt.engines.ensemble import EnsembleDecoder
from docmt.engines.graphs import idle_bytes
from docmt.engines.requests import Hypothesis, Request, never_written, plan_batches, source_tokens
from docmt.engines.search import VOCABULARY_BLOCK, Decoder, SpecialTokens, beam_search
from docmt.models.cache import CachedDecoder
from docmt.models.memory.layer import Recall
from docmt.models.precision import DTYPES, gpu_precision
from docmt.models.transformer import Transformer
from docmt.progress import Advance
from docmt.vocabulary.vocabulary import Vocabulary

_MOST_BEAMS_PER_BATCH = {"cpu": 384, "cuda": 2048}
# Pages of the cache that no step writes cost a CPU nothing, so most of this is never used.
_CPU_BYTES = 2**31
_GPU_SHARE = 0.5


class TorchEngine:
    def __init__(
        self, models: Sequence[Transformer], vocabulary: Vocabulary, precision: Precision | None = None
    ) -> None:
        """Takes the models over. Several are an ensemble."""
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        if self.device.type == "cuda":
            precision = precision or gpu_precision(vocabulary.family)
        most_rows = max(len(model.output_weight) for model in models)
        self.rows = most_rows + -most_rows % VOCABULARY_BLOCK
        banned, dtype = never_written(vocabulary, self.rows), DTYPES[precision or "fp32"]
        self.models = [_restricted(model, self.rows, banned).to(self.device, dtype) for model in models]
        self.special = SpecialTokens(vocabulary.end, vocabulary.separator, vocabulary.space)

    @torch.inference_mode()
    def search(
        self, requests: Sequence[Request], beams: int, advance: Advance, recalls: Sequence[Recall] = ()
    ) -> list[Hypothesis]:
        """`recalls` are the models' memories, if they have any, with a reader for each request."""
        found: dict[int, Hypothesis] = {}
        for indices in self._batches(requests, beams):
            batch = [requests[index] for index in indices]
            decoder = self._decoder(batch, beams, [recall.select(indices) for recall in recalls])
            found.update(zip(indices, beam_search(decoder, batch, self.special, beams, self.device), strict=True))
            del decoder  # Frees the cache before the next one is made.
            advance(source_tokens(batch))
        return [found[index] for index in range(len(requests))]

    def _decoder(self, batch: list[Request], beams: int, recalls: list[Recall]) -> Decoder:
        sources, prefixes = [request.source for request in batch], [request.prefix[:-1] for request in batch]
        max_steps = max(request.max_tokens for request in batch)
        members = [
            CachedDecoder(model, sources, prefixes, beams, max_steps, recall)
            for model, recall in zip_longest(self.models, recalls)
        ]
        return members[0] if len(members) == 1 else EnsembleDecoder(members)

    def _batches(self, requests: Sequence[Request], beams: int) -> Iterator[list[int]]:
        shapes = [model.architecture.decoder for model in self.models]
        slot_values = sum(2 * shape.layers * shape.heads * shape.head_width for shape in shapes)
        slot_bytes = slot_values * self.models[0].output_weight.element_size()
        # A step holds each beam's logits and its log-probabilities in fp32, and so does the step's graph.
        logit_bytes = 12 * beams * self.rows * min(len(self.models), 2)
        budget: float = _CPU_BYTES
        if self.device.type == "cuda":
            budget = (torch.cuda.mem_get_info()[0] + idle_bytes()) * _GPU_SHARE
        least_bytes = budget * beams / _MOST_BEAMS_PER_BATCH[self.device.type]

        def cost(request: Request) -> float:
            # A source's keys exist twice for a moment: packed, and padded.
            slots = 2 * len(request.source) + len(request.prefix) + request.max_tokens * beams
            return max(slots * slot_bytes + logit_bytes, least_bytes)

        return plan_batches(requests, lambda request: request.max_tokens, cost, budget)


def _restricted(model: Transformer, rows: int, banned: list[int]) -> Transformer:
    """With `rows` logits. The new and the `banned` ones have no probability; as in CTranslate2, the others share it."""
    weight = model.output_weight.detach()
    bias = weight.new_zeros(len(weight)) if model.logits_bias is None else model.logits_bias.detach()
    bias = F.pad(bias, (0, rows - len(weight)), value=-torch.inf)
    model.logits_bias = bias.index_fill(0, torch.tensor(banned), -torch.inf)
    if added := rows - len(weight):
        owner = model.embedding if model.architecture.tied_head else model.head
        owner.weight = nn.Parameter(F.pad(weight, (0, 0, 0, added)))
    return model
