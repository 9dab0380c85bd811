import gzip
import json
from collections import Counter

import pytest

from docmt.errors import UserError
from docmt.scoring.contrast.accuracy import contrast
from docmt.scoring.contrast.items import Item
from docmt.scoring.contrast.suites import read_suite

ITEM = {"source": ["A cat.", "It purrs."], "context": ["Eine Katze."], "correct": "Sie", "wrong": ["Er", "Es"]}
NOUNS = {"Hund": "er", "Katze": "sie", "Buch": "es"}


def pronoun_item(noun, fillers=0):
    context = [noun, *["…"] * fillers]
    wrong = [pronoun for pronoun in NOUNS.values() if pronoun != NOUNS[noun]]
    fields = {"correct": NOUNS[noun], "wrong": wrong, "category": NOUNS[noun], "distance": fillers + 1}
    return Item(source=[*context, "it"], context=context, **fields)


def reads_one_sentence(cases):
    """Knows the gender of a noun just before, and otherwise leans to "es"."""
    return [2 * (NOUNS.get(earlier[-1][1] if earlier else "") == text) + (text == "es") for earlier, _, text in cases]


def test_accuracy_by_category_and_distance():
    items = [pronoun_item(noun, fillers) for noun in NOUNS for fillers in (0, 4)]
    assert contrast(items, reads_one_sentence, controls=False) == {
        "accuracy": pytest.approx(400 / 6),
        "items": 6,
        "categories": {name: {"accuracy": share, "items": 2} for name, share in (("er", 50), ("es", 100), ("sie", 50))},
        "distances": {"1": {"accuracy": 100, "items": 3}, ">3": {"accuracy": pytest.approx(100 / 3), "items": 3}},
    }


def test_the_controls_take_the_right_context_away():
    result = contrast([pronoun_item(noun) for noun in NOUNS] * 5, reads_one_sentence, controls=True)
    assert (result["accuracy"], result["shuffled_context"], result["no_context"]) == pytest.approx((100, 0, 100 / 3))


def test_a_tie_is_a_miss():
    assert contrast([Item(**ITEM)], lambda cases: [0.0, -1.0, 0.0], controls=False)["accuracy"] == 0


@pytest.mark.parametrize("name", ["suite.jsonl", "suite.json"])
@pytest.mark.parametrize("count", [1, 2])
def test_jsonl(name, count, tmp_path):
    (tmp_path / name).write_text(f"{json.dumps(ITEM)}\r\n\r\n" * count, encoding="utf-16")
    assert read_suite(tmp_path / name).items == [Item(**ITEM)] * count


def test_a_zipped_item_over_several_lines(tmp_path):
    (tmp_path / "suite.json.gz").write_bytes(gzip.compress(json.dumps(ITEM, indent=2).encode()))
    assert read_suite(tmp_path / "suite.json.gz").items == [Item(**ITEM)]


def test_a_json_list_of_items(tmp_path):
    (tmp_path / "suite.json").write_text(json.dumps([ITEM] * 2, indent=2))
    assert read_suite(tmp_path / "suite.json").items == [Item(**ITEM)] * 2


def test_discevalmts_two_layouts(tmp_path):
    targets = [{kind: ["Un chat.", "Il"], "incorrect": ["Un chat.", "Elle"]} for kind in ("correct", "semi-correct")]
    blocks = {
        "1": {"src": ITEM["source"], "trg": [target | {"type": "m.sg"} for target in targets]},
        "2": {"type": "repet", "examples": [{"src": ITEM["source"], "trg": targets[0]}]},
    }
    (tmp_path / "suite.json").write_text(json.dumps(blocks, indent=2))
    suite, fields = read_suite(tmp_path / "suite.json"), {"context": ["Un chat."], "correct": "Il", "wrong": ["Elle"]}
    assert suite.items == [Item(**ITEM | fields, category=kind, distance=1) for kind in ("m.sg", "m.sg", "repet")]
    assert (suite.source, suite.target) == ("en", "fr")


def test_discevalmt_as_published(corpora):
    anaphora, lexical = (read_suite(corpora / f"discevalmt/{name}.json") for name in ("anaphora", "lexical-choice"))
    assert Counter(item.category for item in anaphora.items) == dict.fromkeys(["m.sg", "f.sg", "m.pl", "f.pl"], 50)
    assert len(lexical.items) == 200


def test_contrapros_layout(tmp_path):
    entry = {"src segment": "It purrs.", "ref segment": "Sie", "src pronoun": "It", "ref pronoun": "Sie"}
    entry |= {"ante distance": 1, "errors": [{"contrastive": "Er"}, {"contrastive": "Es"}]}
    path = tmp_path / "contrapro.json"
    path.write_text(json.dumps([entry] * 2))
    with pytest.raises(UserError, match="json2text_and_context"):
        read_suite(path)
    (tmp_path / "contrapro.context.en").write_text("Look.\nA cat.\n" * 3 + "\nA cat.\n" * 3)
    (tmp_path / "contrapro.context.de").write_text("Schau.\nEine Katze.\n" * 3 + "\nEine Katze.\n" * 3)
    suite, seen = read_suite(path), []
    assert (suite.source, suite.target) == ("en", "de")
    assert "it:sie" in contrast(suite.items, lambda cases: seen.extend(cases) or [0] * 6, controls=False)["categories"]
    assert seen[0] == ((("Look.", "Schau."), ("A cat.", "Eine Katze.")), "It purrs.", "Sie")
    assert seen[5] == ((("A cat.", "Eine Katze."),), "It purrs.", "Es")
    (tmp_path / "contrapro.text.en").write_text("It hums.\n" * 6)
    (tmp_path / "contrapro.text.de").write_text("sie\ner\nes\n" * 2 + "\n")
    item = read_suite(path).items[1]
    assert (item.source[-1], item.correct, item.wrong) == ("It hums.", "sie", ["er", "es"])
    (tmp_path / "contrapro.context.de").write_text("a\nb\nc\n" * 2)
    with pytest.raises(UserError, match="each of the 6 translations"):
        read_suite(path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", "\n", "holds no items"),
        ("a.jsonl", json.dumps(ITEM) + "\n{", "a.jsonl:2: not a contrastive item"),
        ("a.jsonl", json.dumps(ITEM | {"wrong": []}), 'a.jsonl:1: "wrong"'),
        ("a.jsonl", json.dumps(ITEM | {"context": []}), "1 earlier sentences, and the context 0"),
        ("a.jsonl", json.dumps(ITEM | {"correct": "\ud800"}), "a.jsonl:1"),
        ("a.jsonl", "[" * 100_000, "a.jsonl:1"),
        ("a.json", '{"1": {"src": []', "not valid JSON"),
        ("a.json", '{"7": {"src": ["a", "b"]}}', 'block "7": "trg" is missing'),
    ],
    ids=range(8),
)
def test_a_bad_suite_is_refused_with_its_place(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=message):
        read_suite(tmp_path / name)
