import json

import pytest

from docmt.errors import UserError
from docmt.scoring.inputs import read_comparison
from docmt.scoring.metrics import choose_tokenizer, score_systems
from tests.commands import docmt

JSONL = '{"id": 1, "en": ["x", "y"], "de": ["A", "B"]}\n{"id": 2, "en": ["z"], "de": ["C"]}\n'
XML = '<refset trglang="de"><doc docid="1"><seg>A</seg><seg>B</seg></doc><doc docid="2"><seg>C</seg></doc></refset>'
REFERENCES = {"ref.txt": "A\nB\n\nC\n", "marks.txt": "<d>\nA\nB\n<d>\nC\n", "ref.jsonl": JSONL, "ref.xml": XML}


@pytest.fixture
def compare(tmp_path):
    def read(output, reference, names=("out.txt", "ref.txt"), language=None):
        for name, text in zip(names, (output, reference), strict=True):
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read_comparison([tmp_path / names[0]], tmp_path / names[1], None, language)

    return read


def test_d_bleu_ignores_where_sentences_break(compare):
    output, reference = "the cat sat on the mat\nthen it slept all day", "the cat sat on the mat then\nit slept all day"
    [scores] = score_systems(compare(f"<d>\n{output}", f"<d>\n{reference}"))
    assert (scores["s-bleu"].score, scores["d-bleu"].score) == pytest.approx((86.28, 100), abs=0.01)
    assert scores["d-bleu"].signature.startswith("unit:document|nrefs:1|case:mixed|eff:no|tok:13a")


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
    assert (comparison.reference, comparison.systems) == ([["A", "B"], ["C"]], [[["a", ""], ["c"]]])


def test_an_empty_first_or_last_translation_is_no_boundary(compare):
    assert compare("\nb\n\n", "A\nB\nC\n").systems == [[["", "b", ""]]]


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
        ("a\n\nb\nc\n", "A\nB\n\nC\n", "txt", "out.txt:3: text stands opposite a document boundary"),
        ("a\nb\n\nc\n", "A\nB\n\nC\nD\n", "txt", "has 3 segments but .* has 4"),
        ("<d>\na\nb\n", "A\nB\nC\n", "txt", "has 2 segments but .* has 3"),
        ("", "\n", "txt", "holds no text"),
        (XML.replace("<seg>B</seg>", ""), XML, "xml", 'document "1" has 1 segments, but 2'),
        (XML.replace('"2"', '"3"'), XML, "xml", 'document "3" stands opposite "2"'),
        (XML.replace('refset trglang="de"', 'refset trglang="en"'), XML, "xml", "holds English"),
    ],
)
def test_misaligned_files_are_refused(compare, output, reference, suffix, message):
    with pytest.raises(UserError, match=message):
        compare(output, reference, (f"out.{suffix}", f"ref.{suffix}"))


def test_how_accents_are_encoded_does_not_count(compare):
    [scores] = score_systems(compare("Gru\u0308ße aus dem Cafe\u0301 hier", "Grüße aus dem Café hier"))
    assert [score.score for score in scores.values()] == pytest.approx([100, 100])


def test_d_bleu_needs_boundaries(compare):
    comparison = compare("a\nb\n", "A\nB\n")
    assert list(score_systems(comparison)[0]) == ["s-bleu", "chrf"]
    with pytest.raises(UserError, match="--docs"):
        score_systems(comparison, ["d-bleu"])


@pytest.mark.parametrize(
    ("text", "tokenizer"),
    [
        ("Das Zeichen 字 ist alt.", "13a"),
        ("我们用 Python 写程序。", "zh"),
        ("これは日本語です。", "char"),
        ("สวัสดีครับ", "char"),
    ],
)
def test_the_tokeniser_follows_the_script(text, tokenizer):
    assert choose_tokenizer([[text]]) == tokenizer


def test_han_scores_as_published(corpora):
    han = corpora / "han"
    options = "--ref", han / "IWSLT15.TED.tst.tc.en", "--docs", han / "IWSLT15.TED.tst.doc", "--tokenize", "none"
    [result] = json.loads(docmt("score", han / "TED_zh-en_HA-enc-dec.en", *options, "--json").stdout)
    assert [round(result["metrics"][name]["score"], 2) for name in ("s-bleu", "d-bleu")] == [17.68, 24.01]
