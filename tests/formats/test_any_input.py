"""Whatever is done to a file, it is read or refused with a message."""

import json
import random
import re
from contextlib import suppress

import pyarrow.parquet
import pytest

from docmt.corpus.gathering import Languages, SplitFiles, gather
from docmt.errors import UserError
from docmt.formats import read_file
from docmt.formats.text import PlainText, divide
from docmt.scoring.contrast.suites import read_suite
from docmt.scoring.inputs import Inputs, read_comparison
from docmt.scoring.measures import measure
from tests.formats.samples import SAMPLES, segments

ROUNDS = 100
PARALLEL = {
    "pair.csv": 'Title\n\ndoc;en;de\n1;"a ""b""";A\n2;c;C\n1;d;\n',
    "pair.en-de.tsv": 'a\t"A"\nb, c\tB\n\nd\tD\n',
    "pair.jsonl": '{"id": 1, "en": ["a", "b"], "de": ["A", null]}\n{"id": 2, "translation": {"en": "c", "de": "C"}}\n',
    "pair.tmx": '<tmx><body><tu tuid="1"><tuv xml:lang="en"><seg>a<bpt i="1">b</bpt><hi>c<ph/></hi></seg></tuv>'
    '<tuv xml:lang="de"><seg><ph/>A</seg></tuv></tu><tu><tuv xml:lang="de"><seg>B</seg></tuv></tu></body></tmx>',
    "pair.xml": '<dataset><doc id="1"><src lang="en"><seg id="1">a</seg><seg id="2">b</seg></src>'
    '<ref lang="de"><seg id="2">B</seg></ref><hyp system="S"><seg id="1">x</seg><seg id="2">y</seg></hyp></doc>'
    '<doc id="2"><src lang="en"><seg>c</seg></src><ref lang="de"><seg>C</seg></ref></doc></dataset>',
}
ITEM = {"source": ["a", "b"], "context": ["A"], "correct": "B", "wrong": ["C"], "distance": 1}
BLOCK = {"src": ["a", "b"], "trg": [{"correct": ["A", "B"], "incorrect": ["A", "C"], "type": "m"}]}
ENTRY = {"src segment": "b", "ref segment": "B", "src pronoun": "it", "ref pronoun": "es", "ante distance": 1}
SUITES = {
    "items.jsonl": f"{json.dumps(ITEM)}\n" * 2,
    "blocks.json": json.dumps({"1": BLOCK, "2": {"examples": [{"src": ["a", "b"], "trg": BLOCK["trg"][0]}]}}),
    "contrapro.json": json.dumps([ENTRY | {"errors": [{"contrastive": "C"}]}]),
}
# Whole elements, tags, values and words, so that much of the damage gets past the syntax.
PARTS = [
    re.compile(pattern)
    for pattern in (
        r"<(\w+)[^<>]*>.*?</\1>",
        r"<[^<>]*>",
        r'"[^"]*"|\[[^\[\]]*\]|\{[^{}]*\}',
        r"\w+",
        r".*\n?",
        "(?s).",
    )
]
STRAYS = [*'<>"[]{}\n\r\t\0&/ ,;\ufeff', "", '""', "null", "[]", "{}", "1e999", "<d>", "<seg/>", "<doc/>", '"\\ud800"']


def damaged(text, seed):
    draw = random.Random(seed)
    for _ in range(draw.randint(1, 3)):
        if parts := list(draw.choice(PARTS).finditer(text)):
            part, other = draw.choices(parts, k=2)
            new = draw.choice(["", other[0], other[0] + part[0], draw.choice(STRAYS)])
            text = text[: part.start()] + new + text[part.end() :]
    return text.encode()


def survivors(path, text, use):
    count = 0
    for seed in range(ROUNDS):
        path.write_bytes(damaged(text, seed))
        with suppress(UserError):
            use()
            count += 1
    return count


@pytest.mark.parametrize("name", SAMPLES | PARALLEL)
def test_translating_a_damaged_file(name, tmp_path):
    def translate():
        file = read_file(path)
        file.check_holds("de", "")
        assert isinstance(file.translated(segments(file), "de", "fr").encode(), bytes)

    path = tmp_path / f"x.{name}"
    assert survivors(path, (SAMPLES | PARALLEL)[name], translate)


@pytest.mark.parametrize("name", SAMPLES | PARALLEL)
def test_scoring_with_a_damaged_file(name, tmp_path):
    def score(output, reference):
        comparison = read_comparison(Inputs([output], [reference], "de"))
        for found in measure(comparison):
            assert found.statistics.shape[1] == len(comparison.titles)

    path, clean, text = tmp_path / f"x.{name}", tmp_path / f"clean.{name}", (SAMPLES | PARALLEL)[name]
    clean.write_bytes(text.encode())
    assert survivors(path, text, lambda: score(*random.Random(path.read_bytes()).sample([path, clean], 2)))


@pytest.mark.parametrize("name", PARALLEL)
def test_gathering_a_damaged_file(name, tmp_path):
    def read():
        corpus = gather("train", SplitFiles([str(path)]), Languages("en", "de", []), tmp_path)
        assert corpus.lengths.min() > 0 and {len(side.facts) for side in corpus.sides.values()} == {len(corpus)}

    path = tmp_path / name
    assert survivors(path, PARALLEL[name], read)


@pytest.mark.parametrize(
    "row", [{"id": "a", "en": ["a", "b"], "de": ["A", "B"]}, {"translation": {"en": "a", "de": "A"}}]
)
def test_parquet_with_a_changed_byte(row, tmp_path):
    path, draw, read = tmp_path / "x.parquet", random.Random(0), 0
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row] * 3), path, compression="none")
    whole = path.read_bytes()
    for place in draw.choices(range(len(whole)), k=ROUNDS):
        path.write_bytes(whole[:place] + draw.randbytes(1) + whole[place + 1 :])
        with suppress(UserError):
            (file := read_file(path)).check_holds("de", "")
            read += file.translated(segments(file, "de"), "de", "fr").startswith(b"PAR1")
    assert 0 < read < ROUNDS


@pytest.mark.parametrize("listing", ["0\n2\n3\n", "doc\nx\nx\ny\nz\n"])
def test_a_damaged_listing(listing, tmp_path):
    def read():
        divide([file := PlainText("f", b"a\nb\nc\nd\n")], tmp_path / "docs")
        assert [line for document in segments(file) for line in document] == [*"abcd"]

    assert survivors(tmp_path / "docs", listing, read)


@pytest.mark.parametrize("name", SUITES)
def test_a_damaged_suite(name, tmp_path):
    for language in ("en", "de"):
        (tmp_path / f"contrapro.context.{language}").write_text("a\na\n")
    assert survivors(tmp_path / name, SUITES[name], lambda: read_suite(tmp_path / name))
