import gzip

import pytest

from docmt.corpus.gathering import Languages, SplitFiles, gather
from docmt.errors import UserError
from tests.corpus.samples import PAIR


@pytest.fixture
def gathered(tmp_path):
    def read(files, patterns=("",), **options):
        for name, text in files.items():
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        given = [f"{label}{sign}{tmp_path}/in/{rest}" for label, sign, rest in (p.rpartition("=") for p in patterns)]
        return gather("train", SplitFiles(given, **options), PAIR, tmp_path)

    return read


@pytest.mark.parametrize(
    ("files", "lengths"),
    [
        ({"x.en.gz": "a\nb\n\nc\n", "x.de": "A\nB\n\nC\n"}, [2, 1]),
        ({"x.en": "a\nb\nc\n", "x.de": "A\nB\nC\n"}, [1, 1, 1]),
        ({"en/1.txt": "a\nb\n", "de/1.txt": "A\nB\n", "en/2.txt": "c\n", "de/2.txt": "C\n"}, [2, 1]),
        ({"en/x/1.txt": "a\nb\n", "de/x/1.txt": "A\nB\n", "en/y/1.txt": "c\n", "de/y/1.txt": "C\n"}, [2, 1]),
        ({"en/all.txt": "a\nb\nc\n", "de/all.txt": "A\nB\nC\n"}, [1, 1, 1]),
        ({"en/dev.txt": "a\nb\n", "de/dev.txt": "A\nB\n", "en/train.txt": "c\n", "de/train.txt": "C\n"}, [1, 1, 1]),
        ({"x.csv.gz": "doc,de,en\n1,A,a\n2,C,c\n1,B,b\n", "scores.tsv": "system\tbleu\n", "info.json": "{\n}"}, [2, 1]),
        ({"x.en": "a\nb\n\nc", "x.de": "A\nB\n\nC", "old/dataset.json": "", "old/train/de.npy": ""}, [2, 1]),
        ({"x.en-de.tsv": "a\tA\nb\tB\nc\tC\n"}, [1, 1, 1]),
        ({"x.en.csv": "doc,en\n1,a\n1,b\n2,c\n", "x.de.csv": "doc,de\n2,C\n1,A\n1,B\n"}, [2, 1]),
    ],
)
def test_layouts(gathered, files, lengths):
    corpus = gathered(files)
    assert corpus.lengths.tolist() == lengths
    assert [side.read(0, 3) for side in corpus.sides.values()] == [["a", "b", "c"], ["A", "B", "C"]]


def test_folders_that_are_given_a_language_pair_by_name(gathered):
    files = {"from/1.txt": "a\nb\n", "into/1.txt": "A\nB\n", "from/2.txt": "c\n", "into/2.txt": "C\n"}
    corpus = gathered(files, ["en=from", "de=into"])
    assert (corpus.ids, corpus.document(0).sides) == ({0: "1", 1: "2"}, {"en": ["a", "b"], "de": ["A", "B"]})


def test_a_stray_blank_line_in_a_large_corpus_marks_no_document(gathered):
    assert gathered(dict.fromkeys(["x.en", "x.de"], "a\n" * 100_001 + "\nb\n")).lengths.max() == 1


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"x.tsv": "a\tb\n"}, {}, "no header names a language"),
        (
            {"x.csv": "Französisch,fr,Deutsch\na,b,c\n"},
            {},
            r"holds French \(fr\), German \(de\), and not two of en, de",
        ),
        ({"x.csv": "en,de-AT,de-CH\na,b,c\n"}, {}, "more than once: de-AT, de-CH"),
        ({"x.csv": "en,de\na,b\n"}, {"docs": "ids"}, "no train file is that"),
        ({"x.tsv": "key\ten\tde\n1\ta\tA\n1\tb\tB\n"}, {"doc_id": "kye"}, "--doc-id kye groups no"),
        (
            {
                f"x.{code}.sgm": f'<doc docid="d">{"<seg>a</seg>" * count}</doc>'
                for code, count in [("en", 2), ("de", 3)]
            },
            {},
            r'x\.de\.sgm:1: document "d" has 3 segments, but 2 at .*x\.en\.sgm:1',
        ),
    ],
)
def test_refusals(gathered, files, options, message):
    with pytest.raises(UserError, match=message):
        gathered(files, **options)


@pytest.mark.parametrize(
    ("pattern", "pair", "options", "counts"),
    [
        ("ted/en-de", "en de", {}, (93, 8967)),
        ("ted/en-fr", "en fr", {}, (97, 9487)),
        ("ted/zh-en", "zh en", {}, (64, 6360)),
        ("ted/en-vi", "vi en", {}, (65, 6366)),
        ("wmt-news", "en de", {}, (111 + 119 + 110 + 99, 2525 + 2489 + 3003 + 3003)),
        ("ntrex", "en ar", {"docs": "ntrex/DOCUMENT_IDS.tsv"}, (123, 1997)),
        ("han/*.tc.*", "zh en", {"docs": "han/IWSLT15.TED.tst.doc"}, (56, 5473)),
        ("wmt22/*.xml", "de fr", {}, (271, 1984)),
        ("wmt22/general*", "de fr", {}, (1984, 1984)),
        ("maruf", "en de", {}, (81, 2169)),
        ("tmx", "en fr", {"doc_id": "tuid:[^:]+"}, (31, 3071)),
    ],
)
def test_public_corpora(corpora, tmp_path, pattern, pair, options, counts):
    files = SplitFiles(
        [f"{corpora}/{pattern}"], ("docs" in options and corpora / options["docs"]) or None, options.get("doc_id")
    )
    corpus = gather("train", files, Languages(*pair.split(), []), tmp_path)
    assert (len(corpus.lengths), len(corpus)) == counts
