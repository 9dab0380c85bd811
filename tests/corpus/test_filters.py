import pytest

from docmt.corpus.dataset import Dataset
from docmt.corpus.filters import Filters
from docmt.corpus.prepare import prepare
from docmt.errors import UserError
from tests.corpus.samples import DEV, PAIR, TRIPLE, kept_documents, split, talk, translated, write_splits

WORDY = " ".join(["word"] * 30)


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    ("bad", "limits", "reason"),
    [
        (("Something.", " "), {}, "empty side"),
        (("Something.", "\u200b"), {}, "empty side"),
        (("Yes.", WORDY * 2), {}, "length ratio over 6"),
        ((WORDY, WORDY), {"max_words": 29}, "over 29 words"),
        ((WORDY, WORDY), {"max_tokens": 29}, "over 29 tokens"),
    ],
)
def test_a_bad_sentence_cuts_the_context_or_drops_its_document(tmp_path, bad, limits, reason, whole):
    flawed, in_dev = talk("b"), talk("dev")
    flawed["en"][2], flawed["de"][2] = bad
    in_dev["en"][0], in_dev["de"][0] = (text.replace("word", "other").replace("Yes", "No") for text in bad)
    files, filters = (
        write_splits(tmp_path, train=[talk("a"), flawed], dev=[in_dev]),
        Filters(**limits, drop_whole_documents=whole),
    )
    report = prepare(tmp_path / "data", files, PAIR, "scratch:tiny", 1, filters=filters)
    assert report.dropped == {reason: 1} | ({"in a document with a bad sentence": 6} if whole else {})
    assert Dataset(tmp_path / "data").train.bounds.tolist() == ([0, 7] if whole else [0, 7, 9, 13])
    assert (report.splits["train"].documents, report.splits["dev"].sentences) == (2 - whole, 7)


def test_documents_are_kept_by_their_number_of_sentences(tmp_path):
    train = [talk(str(size), size - 1) for size in (4, 5, 8, 9)]
    kept = split(tmp_path, filters=Filters(min_sentences=5, max_sentences=8), train=train, dev=DEV).train
    assert +kept.dropped == {"document under 5 sentences": 4, "document over 8 sentences": 9}
    with pytest.raises(UserError, match=r"leave no training sentence \(document under 10 sentences: 26\)"):
        split(tmp_path, filters=Filters(min_sentences=10), train=train, dev=DEV)


def test_a_whole_file_on_one_line_never_reaches_the_tokenizer(tmp_path):
    train = split(tmp_path, train=[talk("a"), translated([WORDY * 1_000])], dev=DEV).train
    assert +train.dropped == {"over 1,024 tokens": 1}


def test_boilerplate_goes_from_the_edges_only(tmp_path):
    notice = ["Copyright by the Daily Example.", "Read more."]
    bodies = [[f"Story {n} begins.", notice[0], f"Story {n} goes on.", f"And {n} ends."] for n in range(5)]
    train = [translated(["Hello.", *body, *notice]) for body in bodies]
    kept = split(tmp_path, train=train, dev=DEV).train
    assert [document.sides["en"] for document in kept_documents(kept)] == [["Hello.", *body] for body in bodies]
    assert not +split(tmp_path, filters=Filters(keep_boilerplate=True), train=train, dev=DEV).train.dropped
    assert not +split(tmp_path, train=train[:4], dev=DEV).train.dropped


def test_documents_made_of_recurring_sentences_have_no_boilerplate(tmp_path):
    sentences = talk("form", 5)["en"][:5]
    train = [translated(sentences[turn:] + sentences[:turn]) for turn in range(5)]
    assert not +split(tmp_path, train=train, dev=DEV).train.dropped


def test_of_two_copies_the_one_with_an_auxiliary_stays(tmp_path):
    train = [talk("a") | {"id": "plain"}, talk("a", languages=["de", "fr"])]
    assert [document.id for document in kept_documents(split(tmp_path, TRIPLE, train=train, dev=DEV).train)] == ["a"]


def test_a_language_that_is_longer_throughout_is_no_bad_ratio(tmp_path):
    verbose = talk("a") | {"de": [text * 8 for text in talk("a")["de"]]}
    assert not +split(tmp_path, train=[verbose], dev=DEV).train.dropped


def test_sentences_that_differ_in_case_or_marks_are_no_duplicates(tmp_path):
    texts = ["Open", "Open…", "OPEN", "Open?", "C++", "C#", "1.5 kg", "15 kg", "-15 kg", "You came.", "You came?"]
    rows = [{"en": text, "de": f"de {text}"} for text in [*texts, "Open", "You  came."]]
    kept = kept_documents(split(tmp_path, train=[talk("a"), *rows], dev=DEV).train)
    assert [document.sides["en"] for document in kept[1:]] == [[text] for text in texts]


def test_the_same_lines_in_another_order_are_no_duplicate(tmp_path):
    train = [translated(["Yes.", "No.", "No.", "Yes."]), translated(["No.", "Yes.", "Yes.", "No."])]
    assert not +split(tmp_path, train=train, dev=DEV).train.dropped
