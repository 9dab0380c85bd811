import csv
import io
import json

import pytest
from sacrebleu.dataset.wmt_xml import WMTXMLDataset

from docmt.errors import UserError
from docmt.scoring.inputs import Inputs, read_comparison
from tests.commands import docmt

JSONL = '{"id": 1, "en": ["x", "y"], "de": ["A", "B"]}\n{"id": 2, "en": ["z"], "de": ["C"]}\n'
XML = '<refset trglang="de"><doc docid="1"><seg>A</seg><seg>B</seg></doc><doc docid="2"><seg>C</seg></doc></refset>'
REFERENCES = {"ref.txt": "A\nB\n\nC\n", "marks.txt": "<d>\nA\nB\n<d>\nC\n", "ref.jsonl": JSONL, "ref.xml": XML}
REFERENCES |= {"ref.tsv": "doc\tde\n1\tA\n1\tB\n2\tC\n", "ref.sgm": XML.replace("<seg>", "\n<seg>")}
WMT = """<dataset>
<doc id="1"><src lang="en"><seg>x</seg></src><ref lang="de" translator="A"><seg>A</seg></ref>
<ref lang="de" translator="B"><seg>B</seg></ref>
<hyp lang="de" system="one"><seg>1</seg></hyp><hyp lang="de" system="two"><seg>2</seg></hyp></doc>
<doc id="2"><src lang="en"><seg>y</seg></src><ref lang="de" translator="A"><seg>AA</seg></ref>
<hyp lang="de" system="one"><seg>11</seg></hyp></doc>
<doc id="suite"><src lang="en"><seg>z</seg></src><hyp lang="de" system="one"><seg>111</seg></hyp></doc>
</dataset>"""


@pytest.fixture
def compare(tmp_path):
    def read(output, reference, names=("out.txt", "ref.txt"), language=None):
        for name, text in zip(names, (output, reference), strict=True):
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read_comparison(Inputs([tmp_path / names[0]], [tmp_path / names[1]], language))

    return read


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("out.txt", "a\n\nc\n"),
        ("out.txt", "a\n\n\nc\n"),
        ("out.txt", "<d>\na\n\n<d>\nc\n\n"),
        ("out.jsonl", '{"id": 1, "de": ["a", ""]}\n{"id": 2, "de": ["c"]}'),
        ("out.xml", XML.replace("A", "a").replace("B", "").replace("C", "c")),
    ],
)
def test_outputs_take_the_references_boundaries(compare, name, output, reference):
    comparison = compare(output, REFERENCES[reference], (name, reference), "de")
    assert comparison.references[0].documents == [["A", "B"], ["C"]]
    assert comparison.systems[0].documents == [["a", ""], ["c"]]


def test_an_empty_first_or_last_translation_is_no_boundary(compare):
    assert compare("\nb\n\n", "A\nB\nC\n").systems[0].segments == ["", "b", ""]


def test_the_language_is_the_one_that_was_translated(compare):
    names = "out.jsonl", "ref.jsonl"
    assert compare(JSONL.replace("A", "a"), JSONL, names).language == "de"
    with pytest.raises(UserError, match="--tgt"):
        compare(JSONL, JSONL, names)


@pytest.mark.parametrize(
    ("output", "reference", "suffix", "message"),
    [
        ("a\n", "A\nB\n", "txt", "has 1 segments but .* has 2"),
        ("a\nb\nc\n", "A\nB\n", "txt", "has 3 segments but .* has 2"),
        ("a\nb\nc\nd\n", "A\nB\n\nC\n", "txt", "out.txt:3: text stands opposite a document boundary"),
        ("a\nb\nc\n", "A\nB\n\nC\nD\n", "txt", "has 3 segments but .* has 4"),
        ("<d>\na\nb\n", "A\nB\nC\n", "txt", "has 2 segments but .* has 3"),
        ("", "\n", "txt", "holds no text"),
        (XML.replace('"2"', '"3"'), XML, "xml", 'document "3" stands opposite "2"'),
        (XML.replace('refset trglang="de"', 'refset trglang="en"'), XML, "xml", "holds English"),
    ],
)
def test_misaligned_files_are_refused(compare, output, reference, suffix, message):
    with pytest.raises(UserError, match=message):
        compare(output, reference, (f"out.{suffix}", f"ref.{suffix}"))


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize(
    ("name", "output", "expected"),
    [
        ("out.txt", "a\n\nb\nc\n", [["a"], ["b", "c"]]),
        ("out.txt", "<d>\na\n<d>\nb\nc\n", [["a"], ["b", "c"]]),
        ("out.txt", "a\nb\nc\n\nd\n", [["a", "b", "c"], ["d"]]),
        ("out.txt", "a b\nc\n", [["a b"], ["c"]]),
        ("out.jsonl", '{"id": 1, "de": ["a"]}\n{"id": 2, "de": ["b", "c"]}', [["a"], ["b", "c"]]),
    ],
)
def test_an_output_may_keep_only_the_documents(compare, name, output, expected, reference):
    comparison = compare(output, REFERENCES[reference], (name, reference), "de")
    assert comparison.systems[0].documents == expected and comparison.misalignment


def test_text_is_compared_in_nfc(compare):
    assert compare(" Cafe\u0301 ", "Café").systems[0].segments == ["Café"]


def test_the_references_other_language_is_the_source(compare):
    assert compare("a\nb\nc", JSONL, ("out.txt", "ref.jsonl"), "de").source.documents == [["x", "y"], ["z"]]


def test_an_empty_document_is_passed_over(compare):
    jsonl = '{"id": 0, "de": []}\n' + JSONL
    comparison = compare(jsonl, jsonl, ("out.jsonl", "ref.jsonl"), "de")
    assert (comparison.titles, comparison.systems[0].documents) == (["1", "2"], [["A", "B"], ["C"]])


def test_a_gap_in_one_reference_is_filled_from_another(tmp_path):
    first, second = tmp_path / "a.txt", tmp_path / "b.txt"
    first.write_text("A\nB\n\nC\n")
    second.write_text("a\n\nc\n")
    comparison = read_comparison(Inputs([first, first], [first, second]))
    assert comparison.references[1].documents == [["a", "B"], ["c"]]
    assert [system.name for system in comparison.systems] == ["a.txt", "a.txt (2)"]


def test_wmt_xml_brings_its_source_references_and_systems(tmp_path, caplog):
    path = tmp_path / "wmt.xml"
    path.write_text(WMT)
    for inputs in (Inputs([path], []), Inputs([], [path]), Inputs([path], [path])):
        comparison = read_comparison(inputs)
        texts = {text.name: text.segments for text in (comparison.source, *comparison.references, *comparison.systems)}
        assert texts == {"Source": ["x", "y"], "A": ["A", "AA"], "B": ["B", "AA"], "one": ["1", "11"], "two": ["2", ""]}
    assert 'two has no text for 1 document, such as "2"' in caplog.text
    chosen = read_comparison(Inputs([path], [], system_names=["two", "one"], reference_names=["B"]))
    assert [text.segments for text in (*chosen.references, *chosen.systems)] == [["B"], ["2"], ["1"]]
    with pytest.raises(UserError, match=r'no system "three".* one, two'):
        read_comparison(Inputs([path], [], system_names=["three"]))


@pytest.mark.parametrize(("tag", "message"), [("ref", "no reference"), ("hyp", "no system's output")])
def test_one_role_in_wmt_xml_never_stands_in_for_the_other(compare, tag, message):
    text = WMT.replace(f"<{tag} ", "<other ").replace(f"</{tag}>", "</other>")
    with pytest.raises(UserError, match=message):
        compare(text, text, ("out.xml", "ref.xml"))


def test_wmt22s_official_scores(corpora):
    with (corpora / "wmt22/automatic-scores.de-fr.tsv").open() as table:
        official = {(row["system"], row["metric"]): row["score"] for row in csv.DictReader(table, delimiter="\t")}
    systems = json.loads(docmt("score", corpora / "wmt22/wmttest2022.de-fr.all.xml", "--json").stdout)
    assert len(systems) == 6
    for system in systems:
        for ours, theirs in (("s-bleu", "bleu-A"), ("chrf", "chrf-A")):
            expected = float(official[system["system"], theirs])
            assert system["metrics"][ours]["score"] == pytest.approx(expected, abs=0.01)


def test_a_plain_file_follows_a_tables_rows_and_not_its_documents(compare):
    table = "doc,de\n1,A\n2,C\n1,B\n"
    assert compare("a\nc\nb\n", table, ("out.txt", "ref.csv")).systems[0].documents == [["a", "b"], ["c"]]
    assert compare(table, "a\nc\nb\n", ("out.csv", "ref.txt")).systems[0].segments == ["A", "C", "B"]


def test_rows_in_another_order_are_refused(compare):
    with pytest.raises(UserError, match=r'out\.csv translates "y" where .*ref\.csv has "x"'):
        compare("en,de\ny,b\nx,a\n", "en,de\nx,A\ny,B\n", ("out.csv", "ref.csv"), "de")


def wmt(*documents):
    """Each is its attributes, and the numbers of the reference's segments. The hypothesis states no language."""

    def segs(numbers, mark):
        return "".join(f'<seg id="{number}">{mark}{number}</seg>' for number in numbers)

    docs = (
        f'<doc {attributes}><src lang="en">{segs("123", "s")}</src><ref lang="de">{segs(numbers, "r")}</ref>'
        f'<hyp system="S">{segs("123", "h")}</hyp></doc>'
        for attributes, numbers in documents
    )
    return f"<dataset>{''.join(docs)}</dataset>"


@pytest.mark.parametrize("language", [None, "de"])
def test_wmt_xml_gives_the_segments_that_sacrebleu_reads(compare, language):
    text = wmt(('id="a" origlang="en"', "31"), ('id="b" testsuite="x"', "123"), ('id="c" origlang="en"', "123"))
    comparison = compare(text, text, ("out.xml", "ref.xml"), language)
    theirs = WMTXMLDataset._unwrap_wmt21_or_later(io.BytesIO(text.encode()))
    for ours, field in ((comparison.references[0], "ref"), (comparison.systems[0], "S")):
        assert [*filter(None, ours.segments)] == theirs[field] and len(theirs[field]) == 5


def test_a_row_without_a_reference_counts_for_nothing(compare, caplog):
    comparison = compare("en,de\nx,a\ny,b\n", "en,de\nx,\ny,B\n", ("out.csv", "ref.csv"))
    assert comparison.systems[0].segments == ["", "b"] and "1 segment without a reference" in caplog.text


def test_units_on_one_line_may_take_turns_between_documents(compare):
    unit = '<tu><prop type="doc">{}</prop><tuv xml:lang="de"><seg>{}</seg></tuv></tu>'
    memory = f"<tmx><body>{''.join(unit.format(*row) for row in ('1A', '2C', '1B'))}</body></tmx>"
    assert compare("a\nc\nb\n", memory, ("out.txt", "ref.tmx")).systems[0].documents == [["a", "b"], ["c"]]
