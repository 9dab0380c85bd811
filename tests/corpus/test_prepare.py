import json

import pytest

from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages, SplitFiles, gather_splits
from docmt.corpus.prepare import prepare
from docmt.errors import UserError
from tests.commands import read_jsonl
from tests.parity import vocabulary_of

PAIR, TRIPLE = Languages("en", "de", []), Languages("en", "de", ["fr"])
DEV = [{"id": "dev", "en": ["Only in dev."], "de": ["Nur in dev."]}]


def talk(name, sentences=6):
    english = [f"This is sentence {number} of the talk called {name}." for number in range(sentences)] + ["Thank you."]
    return {"id": name, "en": english, "de": [f"de {text}" for text in english]}


@pytest.fixture
def files(tmp_path):
    def write(**splits):
        for name, documents in splits.items():
            (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, documents)))
        return {
            name: SplitFiles([str(tmp_path / f"{name}.jsonl")] * (name in splits)) for name in ("train", "dev", "test")
        }

    return write


@pytest.mark.parametrize("french_id", ["a", "another id", None])
@pytest.mark.parametrize("shared", ["en", "de"])
def test_triplets_join_on_text_and_in_order(files, shared, french_id):
    main = {"id": "a", "en": ["Yes.", "One, two.", "Alone.", "Yes.", "The very last one."]}
    main["de"] = [f"de {text}" for text in main["en"]]
    text = ["yes", "One ,  two", "Extra.", "Yes.", "The very last one!"]
    french = {"id": french_id, shared: [f"de {line}" if shared == "de" else line for line in text]}
    french["fr"] = ["Oui 1.", "Un, deux.", "En plus.", "Oui 2.", "Fin."]
    splits, _ = gather_splits(files(train=[main, talk("b"), french], dev=DEV), TRIPLE, seed=1)
    assert [document.sides.get("fr") for document in splits["train"]] == [
        ["Oui 1.", "Un, deux.", "", "Oui 2.", "Fin."],
        None,
    ]


def test_held_out_text_is_dropped_from_training(files):
    renamed = talk("test") | {"id": "copy"}
    renamed["en"][2] = "A sentence that was edited."
    splits, dropped = gather_splits(
        files(train=[talk("a"), renamed, talk("b") | {"id": "test"}], dev=DEV, test=[talk("test")]), PAIR, 1
    )
    assert [document.id for document in splits["train"]] == ["a", "test"]
    assert dropped == {"in dev or test": 7}


def test_lone_held_out_sentences_are_dropped_where_they_stand(files):
    lone = [{language: [talk("a")[language][row]] for language in ("en", "de")} for row in (2, 6)]
    splits, dropped = gather_splits(files(train=[talk("a")], dev=lone), PAIR, 1)
    assert splits["train"][0].sides["en"] == talk("a")["en"][:2] + talk("a")["en"][3:]
    assert dropped == {"in dev or test": 1}


def test_a_long_document_is_held_out_last(files):
    given = files(train=[talk("a", 300), talk("b", 20), talk("c", 200)])
    assert {gather_splits(given, PAIR, seed)[0]["dev"][0].id for seed in range(5)} == {"b"}


def test_without_dev_whole_documents_are_held_out_by_seed(files):
    given = files(train=[talk(str(number)) for number in range(40)])
    first, again, other = (gather_splits(given, PAIR, seed)[0] for seed in (1, 1, 2))
    assert first == again != other
    assert (len(first["train"]), len(first["dev"])) == (38, 2)
    assert len({document.id for documents in first.values() for document in documents}) == 40


def test_lines_without_marks_are_single_sentences(tmp_path):
    for language in ("en", "de", "fr"):
        (tmp_path / f"x.{language}").write_text("".join(f"{language} {number}\n" for number in range(20)))
    splits, _ = gather_splits({"train": SplitFiles([str(tmp_path)])}, TRIPLE, 1)
    assert [*map(len, splits["train"])] == [1] * 19


def test_the_dataset_holds_the_text(files, tmp_path):
    gappy = {
        "id": "g",
        "en": ["One.", " ", "Cafe\u0301 字."],
        "de": ["Eins.", "Zwei.", " Drei. "],
        "fr": ["Un.", "Deux.", None],
    }
    given = files(train=[gappy, talk("a", 1)], dev=DEV, test=[talk("t")])
    report = prepare(tmp_path / "data", given, TRIPLE, "scratch:tiny", 1)
    dataset, vocabulary = Dataset(tmp_path / "data"), vocabulary_of(tmp_path / "data/scratch")
    assert dataset.train.bounds.tolist() == [0, 2, 4]
    stored = {
        name: [vocabulary.decode(column[row]) for row in range(2)] for name, column in dataset.train.columns.items()
    }
    assert stored == {
        ("en", "source"): ["One.", "Café 字."],
        ("de", "target"): ["Eins.", "Drei."],
        ("fr", "source"): ["Un.", ""],
        ("fr", "target"): ["Un.", ""],
    }
    assert (report.dropped, report.splits["train"].aux) == ({"empty side": 1}, {"fr": 1})
    assert read_jsonl(tmp_path / "data/test.jsonl") == [talk("t")]
    prepare(tmp_path / "data", given, TRIPLE, "scratch:tiny", 1)
    assert Dataset(tmp_path / "data").info == dataset.info


def test_scratch_base_is_paper_twos_transformer(files, tmp_path):
    prepare(tmp_path / "data", files(train=[talk("a")], dev=DEV), PAIR, "scratch:base", 1)
    config = vocabulary_of(tmp_path / "data/scratch").location.config
    shape = [
        config[key]
        for key in ("encoder_layers", "decoder_layers", "d_model", "decoder_attention_heads", "encoder_ffn_dim")
    ]
    assert shape == [4, 4, 512, 8, 2048]


@pytest.mark.parametrize(
    ("train", "languages", "message"),
    [
        ([{"id": "t", "en": ["a", "b"], "de": ["a"]}], PAIR, 'train.jsonl:1: document "t" has 1 segments, but 2'),
        ([talk("a"), {"en": ["a"]}], PAIR, "train.jsonl:2: the document has en text only"),
        ([{"en": [""], "de": [" "]}], PAIR, "train corpus is empty"),
        (DEV, PAIR, "Every training document is also in dev"),
        ([talk("a")], TRIPLE, "No training segment has French"),
        ([talk("a")], Languages("en", "de", ["en"]), "name a language twice"),
        ([{"en": ["it"], "de": ["字 字 字"]}], PAIR, "lacks German"),
    ],
)
def test_a_refusal_leaves_no_dataset(files, checkpoints, tmp_path, train, languages, message):
    with pytest.raises(UserError, match=message):
        prepare(tmp_path / "data", files(train=train, dev=DEV), languages, str(checkpoints["t5"]), 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dev.jsonl", "train.jsonl"]


def test_only_a_dataset_is_overwritten(files, tmp_path):
    given = files(train=[talk("a")], dev=DEV)
    with pytest.raises(UserError, match="is not a dataset"):
        prepare(tmp_path, given, PAIR, "scratch:tiny", 1)
    prepare(tmp_path / "data", given, PAIR, "scratch:tiny", 1)
    (tmp_path / "data/my-output.jsonl").touch()
    with pytest.raises(UserError, match=r"would delete my-output\.jsonl"):
        prepare(tmp_path / "data", given, PAIR, "scratch:tiny", 1)


def test_ted(corpora):
    patterns = {"train": ["dev2010", "tst201[0-3]"], "dev": ["tst2014"], "test": ["tst2015"]}
    given = {name: SplitFiles([f"{corpora}/ted/*/*{year}*" for year in years]) for name, years in patterns.items()}
    splits, dropped = gather_splits(given, TRIPLE, 1)
    counts = {name: (len(documents), sum(map(len, documents))) for name, documents in splits.items()}
    assert (counts, dropped) == ({"train": (66, 6582), "dev": (15, 1305), "test": (12, 1080)}, {})
    assert sum(bool(text) for document in splits["train"] for text in document.sides.get("fr", ())) > 0.95 * 6582


@pytest.mark.parametrize(
    ("folder", "docs", "counts"), [("maruf", None, (81, 2169)), ("ntrex", "DOCUMENT_IDS.tsv", (123, 1997))]
)
def test_plain_corpora(corpora, folder, docs, counts):
    splits, _ = gather_splits({"train": SplitFiles([f"{corpora}/{folder}"], docs and corpora / folder / docs)}, PAIR, 1)
    documents = splits["train"] + splits["dev"]
    assert (len(documents), sum(map(len, documents))) == counts
