import pytest

from docmt.corpus.filters import Filters
from tests.corpus.samples import DEV, TRIPLE, kept_documents, split, talk, translated

TEST = talk("test")
TEXT = TEST["en"]


def outcome(splits):
    return [document.id for document in kept_documents(splits.train)], +splits.train.dropped


@pytest.mark.parametrize(
    "english",
    [
        [*TEXT[:2], "A sentence that was edited.", *TEXT[3:]],
        [text.upper().replace(".", " &quot; .") for text in TEXT],
        [" ".join(TEXT[:3]), " ".join(TEXT[3:])],
        [part for text in TEXT for part in (text[:26], text[26:]) if part],
        [" ".join(TEXT)],
        TEXT[:4],
        [*talk("long", 40)["en"], *TEXT],
    ],
    ids=["edited", "tokenised", "merged", "split", "one segment", "part", "within"],
)
def test_a_version_of_a_test_document_is_dropped(tmp_path, english):
    leak = {
        "id": "copy",
        "en": english,
        "de": [f"Anders übersetzt {number}: {'x' * len(text)}" for number, text in enumerate(english)],
    }
    splits = split(tmp_path, train=[talk("a"), leak], dev=DEV, test=[TEST])
    assert outcome(splits) == (["a"], {"in dev or test": len(english)})


def test_a_leak_in_an_auxiliary_language_or_another_pair_is_dropped(tmp_path):
    same_french = talk("a") | {"fr": [f"fr {text}" for text in TEXT]}
    only_with_french = talk("b", languages=["fr"])
    train = [same_french, talk("b"), only_with_french, talk("c", languages=["de", "fr"])]
    splits = split(
        tmp_path, TRIPLE, train=train, dev=DEV, test=[talk("test", languages=["de", "fr"]), only_with_french]
    )
    assert outcome(splits) == (["c"], {"in dev or test": 14, "auxiliary pair in dev or test": 7})


def test_chance_likeness_drops_nothing(tmp_path):
    train = [talk("a") | {"id": "test"}, talk("testing"), translated(["Thank you."], "short")]
    train.append(translated([*talk("b")["en"], TEXT[0]], "quotes"))
    assert outcome(split(tmp_path, train=train, dev=DEV, test=[TEST])) == (["test", "testing", "short", "quotes"], {})


@pytest.mark.parametrize(("name", "shared"), [("12", 2), ("https://example.org/talks/a", 0)])
def test_a_namesake_is_dropped_with_some_text_in_common_or_a_unique_id(tmp_path, name, shared):
    namesake = translated([*talk("b")["en"], *TEXT[:shared]], name)
    splits = split(tmp_path, train=[talk("a"), namesake], dev=DEV, test=[TEST | {"id": name}])
    assert outcome(splits) == (["a"], {"in dev or test": 7 + shared})


def test_lone_held_out_sentences_are_dropped_where_they_stand(tmp_path):
    lone = [translated([talk("a")["en"][row]]) for row in (2, 6)]
    splits = split(tmp_path, train=[talk("a")], dev=lone)
    assert kept_documents(splits.train)[0].sides["en"] == talk("a")["en"][:2] + talk("a")["en"][3:]


def test_a_document_that_is_mostly_lone_test_sentences_is_dropped(tmp_path):
    splits = split(tmp_path, train=[talk("a"), TEST], dev=[translated([text]) for text in TEXT[:5]])
    assert outcome(splits) == (["a"], {"in dev or test": 7})


def test_a_document_made_of_many_test_documents_is_dropped(tmp_path):
    tests = [talk(name) for name in "bcdef"]
    digest = translated([document["en"][0] for document in tests], "digest")
    assert outcome(split(tmp_path, train=[talk("a"), digest], dev=tests)) == (["a"], {"in dev or test": 5})


def test_lone_training_sentences_of_a_test_document_are_dropped(tmp_path):
    rows = [{"en": text, "de": f"Satz {number}"} for number, text in enumerate([*TEXT, " ".join(TEXT[:2])])]
    splits = split(tmp_path, train=rows, dev=[TEST])
    assert [document.sides["en"] for document in kept_documents(splits.train)] == [["Thank you."]]


def test_a_long_document_is_held_out_last(tmp_path):
    train = [talk("a", 300), talk("b", 20), talk("c", 200)]
    assert {split(tmp_path, seed=seed, train=train).dev.name(0) for seed in range(5)} == {"b"}


def test_whole_documents_are_held_out_by_seed_after_duplicates_are_removed(tmp_path):
    train = [talk(str(number)) for number in range(40)] * 2
    first, again, other = (split(tmp_path, seed=seed, train=train) for seed in (1, 1, 2))
    assert first.dev.ids == again.dev.ids != other.dev.ids
    names, dropped = outcome(first)
    assert (len(names), first.dev.lengths.tolist(), dropped) == (38, [7, 7], {"duplicate": 280})
    assert len({*names, *first.dev.ids.values()}) == 40
    with_copies = split(tmp_path, filters=Filters(keep_duplicates=True), train=train)
    assert not set(outcome(with_copies)[0]) & set(with_copies.dev.ids.values())


FOOTER = [f"Clause {number} of the notice that stands under each of our letters." for number in range(4)]


def letter(number, name=None):
    return translated([f"Order {number} has left the warehouse.", f"It weighs {number} pounds.", *FOOTER], name)


@pytest.mark.parametrize("names", ["abcdefg", [None] * 7], ids=["ids collide", "no ids"])
def test_a_footer_that_dev_shares_costs_only_the_footer(tmp_path, names):
    train = [letter(number, name) for number, name in enumerate(names)]
    splits = split(tmp_path, train=train, dev=[letter(0, "z"), letter(99, "b")])
    assert [document.sides["en"] for document in kept_documents(splits.train)] == [d["en"][:2] for d in train[1:]]


def test_holding_out_a_letter_leaves_the_others(tmp_path):
    assert len(kept_documents(split(tmp_path, train=[letter(number) for number in range(20)]).train)) == 19


def test_stock_phrases_make_no_film_a_copy_of_a_clip(tmp_path):
    phrases = [f"{word} {rest}" for word in ("Come", "Go", "Hold", "Look") for rest in ("on.", "out!", "back.", "up.")]
    films = [translated([*talk(name)["en"][:3], *phrases, f"{name} ends."], name) for name in "abcde"]
    clip = translated([*phrases, "Where is Tom?"])
    assert outcome(split(tmp_path, train=films, dev=[clip])) == (list("abcde"), {})


@pytest.mark.parametrize("recut", [TEXT, [" ".join(TEXT[:2]), *TEXT[2:]], [TEXT[0][:26], TEXT[0][26:], *TEXT[1:]]])
def test_many_copies_of_a_test_document_leave_none_of_its_text(tmp_path, recut):
    copies = [translated([f"Reprint number {number}.", *recut]) for number in range(6)]
    kept = kept_documents(split(tmp_path, train=[talk("a"), *copies], dev=[TEST]).train)
    assert not [text for document in kept for text in document.sides["en"] if "test" in text or text == TEXT[0][:26]]


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("conversation_12345", 2),
        ("2023-11-15-minutes", 2),
        ("idnes.cz/2008/09/29/76395", 1),
        ("0b9f3c52-7d1e-4a68-9c34-5e2f8a7b6d10", 1),
    ],
)
def test_only_an_address_or_a_random_id_is_unique(tmp_path, name, kept):
    splits = split(tmp_path, train=[talk("a"), talk("b") | {"id": name}], dev=[TEST | {"id": name}])
    assert len(kept_documents(splits.train)) == kept
