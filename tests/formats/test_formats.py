import contextlib
import json
import random

import pytest

from docmt.errors import UserError
from docmt.formats import READERS, read_file
from docmt.formats.text import PlainText, divide

DOCUMENTS = [["Grüß dich.", "A & B <c>"], ["Zwei\u2028Zeilen\x85hier"]]
SAMPLES = {
    "text": "Grüß dich.\nA & B <c>\n\nZwei\u2028Zeilen\x85hier\n",
    "jsonl": "".join(
        json.dumps({"id": f"t{n}", "de": d, "year": 9}, ensure_ascii=False) + "\n" for n, d in enumerate(DOCUMENTS)
    ),
    "xml": '<?xml version="1.0" encoding="UTF-8"?>\n<mteval><srcset srclang="german">\n'
    '<doc docid="t0"><title>Titel</title><seg id="1">Grüß dich.</seg>\n<seg id="2">A &amp; B &lt;c></seg></doc>\n'
    '<doc docid="t1"><seg id="1">Zwei\u2028Zeilen\x85hier</seg></doc></srcset></mteval>\n',
}
SAVED_AS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "empty rows": lambda text: (text + "\n \n").encode(),
}


def segments(file, language="de"):
    return [document.segments for document in file.documents(language)]


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("kind", SAMPLES)
def test_files_as_people_save_them(kind, saved_as, tmp_path):
    path = tmp_path / f"Büro notes.{kind.upper()}"
    path.write_bytes(SAVED_AS[saved_as](SAMPLES[kind]))
    assert segments(read_file(path)) == DOCUMENTS


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_translation_reads_back_and_keeps_the_rest(kind):
    translations = [['</seg> & "x"', "ü"], ["z"]]
    written = READERS[kind]("in", SAMPLES[kind].encode()).translated(translations, "de", "id")
    assert segments(READERS[kind]("out", written.encode()), "id") == translations
    assert {"text": "\n\n", "jsonl": '"id": "t1"', "xml": "<title>Titel</title>"}[kind] in written


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        ("text", "ok\nGrüß".encode("cp1252"), "f:2: byte 0xfc .* Save it as UTF-8"),
        ("jsonl", b'{"de": ["a"]}\n{"de": ["a"', "f:2: not valid JSON"),
        ("text", b"one\rtwo\r", "CR alone"),
        ("jsonl", b'{"de": "a"}', "f:1: no language has a list"),
        ("jsonl", b'{"de": [1]}', "something other than text"),
        ("jsonl", b'{"de": ["\\ud800"]}', "f:1: not valid JSON"),
        ("jsonl", b"[" * 100_000, "f:1: not valid JSON"),
        ("xml", b"<mteval>\n<srcset>&</srcset></mteval>", "f:2: not well-formed"),
        ("xml", b"<html/>", "has 0 <srcset>"),
        ("xml", b"<srcset><seg>a</seg></srcset>", "outside any <doc>"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_refused_with_its_cause(kind, data, message):
    with pytest.raises(UserError, match=message):
        segments(READERS[kind]("f", data))


def test_xml_reads_no_other_file(tmp_path):
    (tmp_path / "other").write_text("private")
    declaration = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    with pytest.raises(UserError, match="not well-formed"):
        READERS["xml"]("f", f"{declaration}<srcset><doc><seg>&e;</seg></doc></srcset>".encode())


@pytest.mark.parametrize("kind", SAMPLES)
def test_damaged_files_read_or_are_refused(kind):
    draw, readable = random.Random(0), 0
    for _ in range(400):
        data = bytearray(SAMPLES[kind].encode())
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(data))
            data[at : at + draw.randrange(4)] = draw.choices(b'<>"[]{}\n\x00\xff&/ d', k=draw.randrange(3))
        with contextlib.suppress(UserError):
            file = READERS[kind]("f", bytes(data))
            assert file.translated(segments(file), "de", "en").encode()
            readable += 1
    assert 0 < readable < 400


@pytest.mark.parametrize("seed", range(30))
def test_plain_text_round_trips(seed):
    lines = random.Random(seed).choices(["", " ", "<d>", "a", " b ", "c\rd", "e\x0cf", "g\u2029"], k=seed)
    text = "".join(f"{line}\n" for line in lines)
    file = PlainText("f", text.encode())
    assert file.translated(segments(file), "de", "en") == text
    assert [line for document in segments(file) for line in document] == [x for x in lines if x not in ("", " ", "<d>")]


def test_only_a_line_blank_on_every_side_ends_a_document():
    sides = [PlainText("f", b"a\n\nb\n\nc\n"), PlainText("g", b"A\nX\nB\n\nC\n\n\n")]
    divide(sides)
    assert [segments(side) for side in sides] == [[["a", "", "b"], ["c"]], [["A", "X", "B"], ["C"]]]


@pytest.mark.parametrize("text", [b"a\nb\n", b"\na\nb\n\n"])
def test_blank_lines_at_the_edges_mark_no_document(text):
    assert not PlainText("f", text).marked


@pytest.mark.parametrize("listing", ["0\n2\n", "0\r\n2\r\n4\r\n", "x\nx\ny\ny\n", "7\n7\n3\n3"])
def test_ids_or_offsets_replace_the_marks(listing, tmp_path):
    (tmp_path / "docs").write_bytes(listing.encode())
    file = PlainText("f", b"a\n\nb\nc\n")
    divide([file], tmp_path / "docs")
    assert segments(file) == [["a", ""], ["b", "c"]]


@pytest.mark.parametrize("listing", ["1\n2\n", "0\n9\n", "0\n3\n2\n", "x\ny\n", ""])
def test_a_listing_that_does_not_fit_is_refused(listing, tmp_path):
    (tmp_path / "docs").write_text(listing)
    with pytest.raises(UserError, match="do not describe the 4 lines"):
        divide([PlainText("f", b"a\n\nb\nc\n")], tmp_path / "docs")
