"""Translating plain text as it arrives, in blocks, so that memory stays flat and a slow writer gets answers."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from queue import Empty, Queue
from threading import Thread
from typing import BinaryIO

from docmt.choices import Context
from docmt.formats.text import is_break
from docmt.progress import log
from docmt.translation.contexts import Sentence
from docmt.translation.findings import Findings
from docmt.translation.translator import Translator

STDIN = "<stdin>"
# Enough for batches of like lengths, on a GPU too.
BLOCK_LINES = 4096
# How long a line waits for others to join its block.
_WAIT_SECONDS = 0.1


def translate_stream(translator: Translator, lines: Iterable[str], output: BinaryIO, findings: Findings) -> None:
    """Where the blocks fall changes nothing: each is read after the sentences that its first window needs."""
    context_sentences = translator.context_sentences if translator.context == "window" else 0
    lead_in: list[str] = []
    done = 0
    for block in _blocks(lines, translator.context):
        run = [*lead_in, *block]
        rows = [row for row, line in enumerate(run) if not is_break(line)]
        translation = translator.translate([[*group] for breaks, group in groupby(run, is_break) if not breaks])
        fresh, readings = rows[len(lead_in) :], translation.readings
        outputs = [*islice(chain.from_iterable(translation.documents), len(lead_in), None)]
        numbers = [done + row - len(lead_in) + 1 for row in fresh]
        findings.add_segments(STDIN, numbers, [run[row] for row in fresh], outputs, readings[len(lead_in) :])
        translated = dict(zip(fresh, outputs, strict=True))
        output.write("".join(f"{translated.get(row, run[row])}\n" for row in range(len(lead_in), len(run))).encode())
        output.flush()
        lead_in = _last_lines(run, dict(zip(rows, readings, strict=True)), context_sentences)
        done += len(block)
        if len(block) >= BLOCK_LINES:
            log.info("%s lines are done.", f"{done:,}")


def _last_lines(lines: list[str], readings: dict[int, list[Sentence]], sentences: int) -> list[str]:
    """Those that hold the last `sentences` of the open document."""
    kept: list[str] = []
    for row in reversed(range(len(lines))):
        if sentences <= 0 or row not in readings:
            break
        if readings[row]:
            kept.insert(0, lines[row])
            sentences -= len(readings[row])
    return kept


def _blocks(lines: Iterable[str], context: Context) -> Iterator[list[str]]:
    """A block ends when it is full, or when its first line has waited and no more have come."""
    # In other contexts a sentence depends on later ones, so a pause within a document is waited out.
    whole_documents = context not in ("none", "window")
    arrived: Queue[str | Exception | None] = Queue(BLOCK_LINES)

    def read() -> None:
        try:
            for line in lines:
                arrived.put(line)
            arrived.put(None)
        except Exception as error:  # To be raised in the caller's thread.
            arrived.put(error)

    Thread(target=read, daemon=True).start()
    block: list[str] = []
    deadline = 0.0
    while True:
        may_end = block and (not whole_documents or is_break(block[-1]))
        try:
            item = arrived.get(timeout=max(deadline - time.monotonic(), 0) if may_end else None)
        except Empty:
            yield block
            block = []
            continue
        if not isinstance(item, str):
            break
        if not block:
            deadline = time.monotonic() + _WAIT_SECONDS
        block.append(item)
        # A memory would lose its reach at a cut, so there a block takes in the rest of its last document.
        if len(block) >= BLOCK_LINES and (context != "memory" or is_break(item)):
            last_break = next((row for row in reversed(range(len(block))) if is_break(block[row])), -1)
            end = last_break + 1 if whole_documents and last_break >= 0 else len(block)
            yield block[:end]
            block = block[end:]
    yield block
    if item is not None:
        raise item
