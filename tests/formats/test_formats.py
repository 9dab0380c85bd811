import gzip
import random
import unicodedata

import pytest

from docmt.document import clean_segment
from docmt.errors import UserError
from docmt.formats import read_file
from docmt.formats.content import output_bytes
from docmt.formats.text import PlainText, divide
from tests.formats.samples import DOCUMENTS, SAMPLES, read, segments

KEPT = {"text": "\n\n", "xml": "<title>Titel</title>", "wmt.xml": 'domain="news"', "sgm": "<hl>"}
SAVED_AS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "nfd": lambda text: unicodedata.normalize("NFD", text).encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "empty rows": lambda text: (text + "\n \n").encode(),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("kind", SAMPLES)
def test_files_as_people_save_them(kind, saved_as, tmp_path):
    path = tmp_path / f"Büro notes.{kind.upper()}{'.gz' * (saved_as == 'gzip')}"
    path.write_bytes(SAVED_AS[saved_as](SAMPLES[kind]))
    assert [[*map(clean_segment, document)] for document in segments(read_file(path))] == DOCUMENTS


@pytest.mark.parametrize("kind", sorted(SAMPLES.keys() - {"rows.jsonl"}))
def test_windows_1252_is_named_as_the_cause(kind):
    with pytest.raises(UserError, match=r"f:\d+: .*Save it as UTF-8"):
        read(kind, SAMPLES[kind].encode("cp1252", "replace"))


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_translation_reads_back_and_keeps_the_rest(kind):
    translations = [['</seg> & "x"', "ü"], ["z"]]
    written = read(kind, SAMPLES[kind].encode()).translated(translations, "de", "id")
    assert segments(read(kind, written.encode()), "id") == translations
    assert KEPT.get(kind, "t1") in written


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        ("text", "ok\nGrüß".encode("cp1252"), "f:2: byte 0xfc .* Save it as UTF-8"),
        ("jsonl", b'{"de": ["a"]}\n{"de": ["a"', "f:2: not valid JSON"),
        ("text", b"one\rtwo\r", "CR alone"),
        ("text", b"one\rtwo", "CR alone"),
        ("jsonl", b'\n[\n{"de": "a"}\n]', "spreads its JSON over several lines"),
        ("jsonl", b'[{"de": "a"}]', "f:1: this is not one object"),
        ("xml", b"<srcset><doc><seg>a</seg>\n<doc/></doc></srcset>", "f:2: this <doc> is inside another"),
        ("sgm", b"<doc><seg id=>>a</seg>\n<seg <b>b</seg></doc>", "f:2: this </seg> has no <seg>"),
        ("jsonl", b'{"text": "a"}', "f:1: no key is a language"),
        ("jsonl", b'{"de": [1]}', "something other than text"),
        ("jsonl", b'{"de": ["\\ud800"]}', "f:1: not valid JSON"),
        ("jsonl", b"[" * 100_000, "f:1: not valid JSON"),
        ("xml", b"<mteval>\n<srcset>&</srcset></mteval>", "f:2: not well-formed"),
        ("tmx", b'<?xml version="1.0" encoding="utf-16"?><tmx version="1.4"/>', "Save it as UTF-8, and declare that"),
        ("xml", b"<html/>", "has no <doc> in a <srcset>"),
        ("xml", b"<srcset><seg>a</seg></srcset>", "outside any <doc>"),
        ("sgm", b"<doc>\n<seg>a\n<seg>b</seg></doc>", "f:2: this <seg> has no </seg>"),
        ("sgm", b"<doc></doc><seg>a</seg>", "outside any <doc>"),
        ("text", gzip.compress(b"a\n" * 99)[:-9], "damaged gzip"),
        ("csv", b"a,b\nc,d\n", "no header names a language"),
        ("csv", b"en,de\nYes, sir.,Ja.\n", "f:2: the row has 3 cells"),
        ("csv", b'en,de\na,b\n"open,c\nd,e\n', "f:3: the row cannot be read"),
        ("parquet", b"PAR1 nothing", "not readable Parquet"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_refused_with_its_cause(kind, data, message):
    with pytest.raises(UserError, match=message):
        segments(read(kind, data))


@pytest.mark.parametrize("root", ["srcset", "dataset", "tmx"])
def test_xml_reads_no_other_file(root, tmp_path):
    (tmp_path / "other").write_text("private")
    declaration = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    with pytest.raises(UserError, match="not well-formed"):
        read("xml", f"{declaration}<{root}><doc><seg>&e;</seg></doc></{root}>".encode())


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


@pytest.mark.parametrize(
    "listing",
    [
        "0\n2\n",
        "0\r\n2\r\n4\r\n",
        "x\nx\ny\ny\n",
        "7\n7\n3\n3",
        "Doc ID\né\ne\u0301\ny\ny",
        "web\tx\nweb\tx\nweb\ty\nweb\ty",
    ],
)
def test_ids_or_offsets_replace_the_marks(listing, tmp_path):
    (tmp_path / "docs").write_bytes(listing.encode())
    file = PlainText("f", b"a\n\nb\nc\n")
    divide([file], tmp_path / "docs")
    assert segments(file) == [["a", ""], ["b", "c"]]


@pytest.mark.parametrize("listing", ["1\n2\n", "0\n9\n", "0\n3\n2\n", "x\ny\n", "", "0\n" + "9" * 5_000], ids=range(6))
def test_a_listing_that_does_not_fit_is_refused(listing, tmp_path):
    (tmp_path / "docs").write_text(listing)
    with pytest.raises(UserError, match="do not describe the 4 lines"):
        divide([PlainText("f", b"a\n\nb\nc\n")], tmp_path / "docs")


@pytest.mark.parametrize(
    ("listing", "message"), [("Talks\nx\nx\ny\n", "no title above"), ("x\t1\nx\t2\ny\t1\n", "several columns")]
)
def test_a_listing_that_would_fit_by_chance_is_refused(listing, message, tmp_path):
    (tmp_path / "docs").write_text(listing)
    with pytest.raises(UserError, match=message):
        divide([PlainText("f", b"a\nb\nc\n\n")], tmp_path / "docs")


def test_output_is_zipped_where_its_name_says_so(tmp_path):
    assert gzip.decompress(output_bytes("ü", tmp_path / "a.de.GZ")) == output_bytes("ü", None) == "ü".encode()


@pytest.mark.parametrize("wrap", ["{}", '<doc docid="9" genre="lectures">\n{}</doc>\n\n'])
def test_talks_with_and_without_doc_elements(wrap):
    talk = "<url>u</url>\n<talkid>9</talkid>\n<title>T</title>\nOne.\n\n<3 you\n<translator href='x'>N</translator>\n"
    talks = read("tags", (wrap.format(talk) * 2).encode()).documents(None)
    assert [(talk.id, talk.segments) for talk in talks] == [("9", ["One.", "", "<3 you"])] * 2


def test_wmt_xml_gives_each_reference_and_system():
    versions = ['src lang="de"', 'hyp system="S" lang="fr"', *(f'ref translator="{n}" lang="fr"' for n in "AB")]
    texts = [f"<{version}><seg>{number}</seg></{version[:3]}>" for number, version in enumerate(versions)]
    file = read("xml", f"<dataset><doc>{''.join(texts)}</doc><doc>{''.join(texts[:3])}</doc></dataset>".encode())
    assert (file.languages, segments(file, "fr")) == (["de", "fr"], [["2"], ["2"]])
    references = {name: segments(view, None) for name, view in file.references().items()}
    assert references == {"A": [["2"], ["2"]], "B": [["3"], []]}
    for text in ("first", "again"):
        file = read("xml", file.translated([[text], [text]], "de", "fr").encode())
    systems = {name: segments(view, "fr") for name, view in file.systems().items()}
    assert systems == {"S": [["1"], ["1"]], "docmt": [["again"], ["again"]]}


def test_sgml_gives_each_reference():
    docs = "".join(f'<doc sysid="{name}" docid="d"><seg>{name} &amp; ?a&copy=1</seg></doc>' for name in "AB")
    file = read("sgm", f'<refset trglang="de">{docs}</refset>'.encode())
    assert segments(file) == [["A & ?a&copy=1"]]
    assert {name: segments(view) for name, view in file.references().items()}["B"] == [["B & ?a&copy=1"]]


@pytest.mark.parametrize("kind", ["xml", "sgm"])
@pytest.mark.parametrize(
    "sets",
    [
        '<refset refid="A"><doc docid="d"><seg>a</seg></doc></refset>'
        '<refset refid="B"><doc docid="d"><seg>b</seg></doc></refset>',
        '<refset><DOC docid="d" site="A"><seg>a</seg></DOC><DOC docid="d" site="B"><seg>b</seg></DOC></refset>',
    ],
)
def test_references_as_nist_and_cwmt_write_them(kind, sets):
    source = '<srcset srclang="de"><doc docid="d" sysid="ref"><seg>x</seg></doc></srcset>'
    file = read(kind, f"<mteval>{sets}{source}</mteval>".encode())
    assert segments(file) == [["x"]]
    written = read(kind, file.translated([["y"]], "de", "en").encode())
    for views, expected in ((written.references(), {"A": "a", "B": "b"}), (written.systems(), {"docmt": "y"})):
        assert {name: segments(view, "en")[0][0] for name, view in views.items()} == expected


@pytest.mark.parametrize("kind", ["xml", "sgm"])
def test_documents_by_different_translators_are_one_reference(kind):
    docs = "".join(f'<doc sysid="{name}" docid="d{name}"><seg>{name}</seg></doc>' for name in "AB")
    assert segments(read(kind, f"<refset>{docs}</refset>".encode())) == [["A"], ["B"]]
