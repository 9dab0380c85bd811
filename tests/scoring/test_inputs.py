import pytest

from docmt.errors import UserError
from docmt.scoring.inputs import read_comparison

JSONL = '{"id": 1, "en": ["x", "y"], "de": ["A", "B"]}\n{"id": 2, "en": ["z"], "de": ["C"]}\n'
XML = '<refset trglang="de"><doc docid="1"><seg>A</seg><seg>B</seg></doc><doc docid="2"><seg>C</seg></doc></refset>'
REFERENCES = {"ref.txt": "A\nB\n\nC\n", "marks.txt": "<d>\nA\nB\n<d>\nC\n", "ref.jsonl": JSONL, "ref.xml": XML}


@pytest.fixture
def compare(tmp_path):
    def read(output, reference, names=("out.txt", "ref.txt"), language=None):
        for name, text in zip(names, (output, reference), strict=True):
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read_comparison([tmp_path / names[0]], [tmp_path / names[1]], None, language)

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
    comparison = read_comparison([first, first], [first, second])
    assert comparison.references[1].documents == [["a", "B"], ["c"]]
    assert [system.name for system in comparison.systems] == ["a.txt", "a.txt (2)"]
