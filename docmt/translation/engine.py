"""The torch engine: runs requests through the beam search, in batches of similar length."""

from collections.abc import Iterator, Sequence

import torch

from docmt.models.cache import CachedDecoder
from docmt.models.checkpoint import load_model
from docmt.models.precision import DTYPES, gpu_precision
from docmt.progress import Advance
from docmt.translation.requests import Hypothesis, Request
from docmt.translation.search import SpecialTokens, beam_search
from docmt.vocabulary.vocabulary import Vocabulary

_MOST_BEAMS_PER_BATCH = {"cpu": 384, "cuda": 2048}
# Pages of the cache that no step writes cost a CPU nothing, so most of this is never used.
_CPU_BYTES = 2**31
_GPU_SHARE = 0.5


class TorchEngine:
    def __init__(self, vocabulary: Vocabulary, beams: int) -> None:
        self.beams = beams
        self.model = load_model(vocabulary)
        if torch.cuda.is_available():
            self.model.to("cuda", DTYPES[gpu_precision(vocabulary.family)])
        self.device = self.model.output_weight.device
        unused_rows = range(vocabulary.size, self.model.architecture.vocabulary_size)
        banned = torch.tensor([*vocabulary.reserved, *unused_rows], device=self.device)
        self.special = SpecialTokens(vocabulary.end, vocabulary.separator, vocabulary.space, banned)

    @torch.inference_mode()
    def search(self, requests: Sequence[Request], advance: Advance) -> list[Hypothesis]:
        found: dict[int, Hypothesis] = {}
        for indices in self._batches(requests):
            batch = [requests[index] for index in indices]
            decoder = CachedDecoder(
                self.model,
                sources=[request.source for request in batch],
                prefixes=[request.prefix[:-1] for request in batch],
                beams=self.beams,
                max_steps=max(request.max_tokens for request in batch),
            )
            found.update(zip(indices, beam_search(decoder, batch, self.special, self.beams), strict=True))
            del decoder  # Frees the cache before the next one is made.
            advance(sum(request.sentences for request in batch))
        return [found[index] for index in range(len(requests))]

    def _batches(self, requests: Sequence[Request]) -> Iterator[list[int]]:
        """Longest first, so that a lack of memory shows at once and the ETA errs on the long side."""
        shape = self.model.architecture.decoder
        slot_bytes = 2 * shape.layers * shape.heads * shape.head_width * self.model.output_weight.element_size()
        # A step holds each beam's logits, its log-probabilities in fp32 and a temporary of those.
        logit_bytes = self.beams * self.model.architecture.vocabulary_size * 12
        budget: float = _CPU_BYTES
        if self.device.type == "cuda":
            torch.cuda.empty_cache()
            budget = torch.cuda.mem_get_info()[0] * _GPU_SHARE
        most_requests = _MOST_BEAMS_PER_BATCH[self.device.type] // self.beams
        batch: list[int] = []
        widest = 0
        for index in sorted(range(len(requests)), key=lambda index: -requests[index].max_tokens):
            request = requests[index]
            slots = len(request.source) + len(request.prefix) + request.max_tokens * self.beams
            widest = max(widest, slots)
            if batch and (
                len(batch) >= most_requests or (len(batch) + 1) * (widest * slot_bytes + logit_bytes) > budget
            ):
                yield batch
                batch, widest = [], slots
            batch.append(index)
        if batch:
            yield batch
