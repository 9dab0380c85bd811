"""The CTranslate2 engine, for a CPU. It writes one sentence per request, and needs no torch."""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import psutil

from docmt.allocator import keep_freed_memory
from docmt.engines.requests import Hypothesis, Request, best_of, finalists, never_written, plan_batches, source_tokens
from docmt.progress import Advance
from docmt.vocabulary.vocabulary import Vocabulary

# Source tokens times beams. Twice as many are a little faster, but only a small model leaves each worker room for them.
_BATCH_TOKENS, _SMALL_MODEL_BYTES = 4096, 2**27
# Sentences times beams. With more, a step's logits outgrow the CPU's cache, and short sentences take a third longer.
_BATCH_ROWS = 256
# Batches side by side scale better than threads within one, but a lone sentence can only use the latter.
_CORES_PER_ADDED_THREAD, _MOST_THREADS_PER_BATCH = 4, 4


class CTranslate2Engine:
    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        """`folder` is the vocabulary's model, as `write_ctranslate2` writes it."""
        keep_freed_memory()
        use_wide_vectors()
        cores = _cores()
        threads = min(max(cores // _CORES_PER_ADDED_THREAD, 1), _MOST_THREADS_PER_BATCH)
        self.workers = cores // threads
        # It sets the OpenMP threads of whichever thread makes it, and torch would be left with that number.
        with ThreadPoolExecutor(1) as maker:
            options = {"inter_threads": self.workers, "intra_threads": threads}
            self.translator = maker.submit(ctranslate2.Translator, str(folder), **options).result()
        self.pieces: list[str] = json.loads((folder / "shared_vocabulary.json").read_bytes())
        self.ids = vocabulary.ids
        self.batch_tokens = _BATCH_TOKENS * (2 if (folder / "model.bin").stat().st_size < _SMALL_MODEL_BYTES else 1)
        # Whichever of the two the model writes, its sentence is over.
        self.ends = [token for token in (vocabulary.end, vocabulary.separator) if token is not None]
        self.banned = [[self.pieces[row]] for row in never_written(vocabulary, len(self.pieces))]

    def search(self, requests: Sequence[Request], beams: int, advance: Advance) -> list[Hypothesis]:
        found: dict[int, Hypothesis] = {}
        for indices, results in self._run(requests, beams):
            for index, result in zip(indices, results, strict=True):
                found[index] = self._best(requests[index], result.result())
            advance(source_tokens(requests[index] for index in indices))
        return [found[index] for index in range(len(requests))]

    def _run(self, requests: Sequence[Request], beams: int) -> Iterator[tuple[list[int], list[Any]]]:
        """Few batches are queued at a time, since an interrupted process waits for them."""

        def length(request: Request) -> int:
            return len(request.source)

        def cost(request: Request) -> float:
            return max(length(request), self.batch_tokens / _BATCH_ROWS)

        # A small job is shared out too, so that every worker has some of it.
        budget = min(self.batch_tokens / beams, sum(map(cost, requests)) / self.workers)
        running: deque[tuple[list[int], list[Any]]] = deque()
        for indices in plan_batches(requests, length, cost, budget):
            running.append((indices, self._start([requests[index] for index in indices], beams)))
            if len(running) > 2 * self.workers:
                yield running.popleft()
        yield from running

    def _start(self, batch: list[Request], beams: int) -> list[Any]:
        # The start token is CTranslate2's to add. Its lengths count the rest of the prefix.
        prefixes = [request.prefix[1:] for request in batch]
        return self.translator.translate_batch(
            [[self.pieces[token] for token in request.source] for request in batch],
            [[self.pieces[token] for token in prefix] for prefix in prefixes],
            asynchronous=True,
            beam_size=beams,
            # Its own length penalty would count the prefix, which favours short output.
            length_penalty=0,
            num_hypotheses=finalists(beams),
            return_scores=beams > 1,
            end_token=self.ends,
            return_end_token=True,
            suppress_sequences=self.banned,
            max_input_length=0,
            min_decoding_length=min(len(request.prefix) - request.may_be_empty for request in batch),
            max_decoding_length=max(len(request.prefix) - 1 + request.max_tokens for request in batch),
        )

    def _best(self, request: Request, result: Any) -> Hypothesis:
        start = len(request.prefix) - 1
        # The limit on length is the batch's, so a request's own is applied here.
        outputs = [[self.ids[piece] for piece in pieces[start:][: request.max_tokens]] for pieces in result.hypotheses]
        scored = zip(result.scores or [0.0], outputs, strict=True)
        ended = [(score, tokens[:-1]) for score, tokens in scored if tokens and tokens[-1] in self.ends]
        return best_of(ended) or Hypothesis(outputs[0], complete=False)


def use_wide_vectors() -> None:
    """CTranslate2 uses AVX-512 only if asked before its first work. CPUs from before Ice Lake slow down under it."""
    if "AVX512_ICL" in np.show_config("dicts")["SIMD Extensions"].get("found", ()):
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")


def _cores() -> int:
    """As many as torch would use: OMP_NUM_THREADS, or else the physical cores that this process may run on."""
    if (stated := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(stated):
        return int(stated)
    physical = psutil.cpu_count(logical=False) or 1
    return min(physical, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else physical
