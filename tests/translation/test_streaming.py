import io
import random
import tracemalloc
from itertools import cycle, islice

import pytest

from docmt import UserError
from docmt.engines.requests import Hypothesis
from docmt.translation import streaming
from docmt.translation.findings import Findings
from tests.translation.echo import echoing

LINES = ["the dog", "it is red", "Hund is red. Hund wartet!", "the moon", "***", "12", "", " <d>", " it\u2028is "]


def streamed(translator, lines, report=None):
    streaming.translate_stream(translator, lines, output := io.BytesIO(), Findings(report))
    return output.getvalue().decode()


@pytest.mark.parametrize(("context", "earlier"), [("none", 1), ("window", 1), ("window", 3)])
@pytest.mark.parametrize("seed", range(6))
def test_blocks_change_nothing(context, earlier, seed, checkpoints, monkeypatch):
    def shows_its_context(request):
        if "moon" in translator.vocabulary.decode(request.source):
            return Hypothesis([], True)
        return Hypothesis([10 + hash(request) % 30, 10 + hash(request) % 29] * (len(request.source) // 7 + 2), True)

    monkeypatch.setattr(streaming, "BLOCK_LINES", seed + 1)
    lines = random.Random(seed).choices(LINES, [9, 9, 3, 1, 3, 1, 1, 1, 1], k=40)
    translator = echoing(checkpoints, context, shows_its_context, context_sentences=earlier)
    assert streamed(translator, lines) == translator.translate_text("".join(f"{line}\n" for line in lines))


def test_a_chunk_is_not_cut_where_a_block_is_full(checkpoints, monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_LINES", 5)
    translator, lines = echoing(checkpoints, "chunk"), ["dog", "cat", "", "moon", "door", "book"]
    assert streamed(translator, lines).splitlines() == lines
    assert [request.sentences for request in translator._engine.requests] == [2, 3]


def test_doubts_are_numbered_through_the_blocks_and_listed_once(checkpoints, monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_LINES", 2)
    translator = echoing(checkpoints, "window", lambda request: Hypothesis([], True))
    streamed(translator, ["a", "d", "", "a", "d"], report := io.BytesIO())
    assert [line.split(b",")[1] for line in report.getvalue().splitlines()] == [b'"line":%d' % n for n in (1, 2, 4, 5)]


def test_lines_before_a_bad_one_are_written(checkpoints):
    def lines():
        yield "the dog"
        raise UserError("bad byte")

    with pytest.raises(UserError, match="bad byte"):
        streaming.translate_stream(echoing(checkpoints, "none"), lines(), output := io.BytesIO(), Findings())
    assert output.getvalue() == b"the dog\n"


def test_memory_does_not_grow_with_the_input(checkpoints, monkeypatch, tmp_path):
    def peak_bytes(count):
        with (tmp_path / "out").open("wb") as output:
            tracemalloc.start()
            streaming.translate_stream(translator, islice(cycle(LINES[:2]), count), output, Findings())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    monkeypatch.setattr(streaming, "BLOCK_LINES", 100)
    translator = echoing(checkpoints, "window")
    assert peak_bytes(500) * 2 > peak_bytes(5000)
