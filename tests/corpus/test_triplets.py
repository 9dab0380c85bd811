import random
from itertools import pairwise

import numpy as np
import pytest

from docmt.corpus.alignment import align
from docmt.corpus.filters import Filters
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.keys import match_keys
from docmt.corpus.splits import make_splits
from tests.corpus.samples import DEV, TRIPLE, kept_documents, split, talk, translated


def french(tmp_path, *train):
    return [
        document.sides.get("fr") for document in kept_documents(split(tmp_path, TRIPLE, train=train, dev=DEV).train)
    ]


@pytest.mark.parametrize("french_id", ["a", "another id", None])
@pytest.mark.parametrize("shared", ["en", "de"])
def test_triplets_join_on_text_and_in_order(tmp_path, shared, french_id):
    main = translated(["Yes.", "One, two.", "Alone.", "Yes.", "The very last one."], "a")
    text = ["yes", "One ,  two", "Extra.", "Yes.", "The very last one!"]
    other = {"id": french_id, shared: [f"de {line}" if shared == "de" else line for line in text]}
    other["fr"] = ["Oui 1.", "Un, deux.", "En plus.", "Oui 2.", "Fin."]
    assert french(tmp_path, main, talk("b"), other) == [["Oui 1.", "Un, deux.", "", "Oui 2.", "Fin."], None]


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("We left early, but it rained.", ["We left early.", "But it rained."], "fr We left early. fr But it rained."),
        ("We handed out fliers all day.", ["We handed out flyers all day."], "fr We handed out flyers all day."),
        ("We left early.", ["We left early, but it rained."], ""),
        ("It took us 12 hours to get to the station.", ["It took us 13 hours to get to the station."], ""),
        ("It took us a long time to get to the station.", ["It took us a long time to get to the station. No."], ""),
        ("It took us a long time, and we were tired.", ["It took us a long time.", "Oh.", "And we were tired."], ""),
        ("We left early.", ["Ann Lee: We left early."], "We left early."),
    ],
)
def test_a_link_says_all_of_the_segment_and_nothing_more(tmp_path, ours, theirs, expected):
    around = talk("a")["en"]
    main = translated([*around[:3], ours, *around[3:]])
    other = translated([*around[:3], *theirs, *around[3:]], languages=["fr"])
    assert french(tmp_path, main, other)[0][2:5] == [f"fr {around[2]}", expected, f"fr {around[3]}"]


def test_an_id_that_collides_joins_nothing(tmp_path):
    assert french(tmp_path, talk("a"), talk("b", languages=["fr"]) | {"id": "a"}) == [None]


def test_a_document_that_is_cut_everywhere_is_found_without_its_id(tmp_path):
    main = talk("a")
    halves = [half for text in main["en"] for half in text.split(" of", 1)]
    other = {"en": [f"of{half}" if half[0] == " " else half for half in halves], "fr": [*map(str, range(len(halves)))]}
    assert french(tmp_path, main, other) == [["0 1", "2 3", "4 5", "6 7", "8 9", "10 11", "12"]]


def test_sentences_without_documents_join_in_any_order(tmp_path):
    rows = [{"en": "One.", "de": "Eins."}, {"en": "Two.", "de": "Zwei."}, {"en": "Three.", "de": "Drei."}]
    others = [{"en": "three", "fr": "Trois."}, {"en": "One.", "fr": "Un."}]
    assert french(tmp_path, *rows, *others) == [["Un."], None, ["Trois."]]


@pytest.mark.parametrize("seed", range(20))
def test_links_rise_and_are_right(seed):
    draw = random.Random(seed)
    pieces = ["".join(draw.choices("abcdefgh", k=draw.randint(8, 40))) for _ in range(300)]

    def version():
        rows = [row for row in range(len(pieces)) if draw.random() > 0.05]
        runs = np.split(rows, sorted(draw.sample(range(1, len(rows)), draw.randint(100, 250))))
        return [run.tolist() for run in runs]

    ours, theirs = version(), version()
    links = list(align(*(match_keys([" ".join(pieces[n] for n in run) for run in side]) for side in (ours, theirs))))
    assert len(links) > 15
    assert all(first[1].stop <= second[1].start for first, second in pairwise(links))
    assert [ours[row] for row, _ in links] == [[n for other in run for n in theirs[other]] for _, run in links]


def test_a_long_text_without_one_equal_segment_aligns_past_a_gap():
    draw = random.Random(0)
    theirs = [bytes(draw.choices(b"abcdefgh", k=20)) for _ in range(600)]
    starts = [*range(0, 100, 2), *range(300, 600, 2)]
    links = align([theirs[start] + theirs[start + 1] for start in starts], theirs)
    assert list(links) == [(row, range(start, start + 2)) for row, start in enumerate(starts)]


def ted(corpora, languages, folder):
    patterns = {"train": ["dev2010", "tst201[0-2]"], "dev": ["tst2013"]}
    if languages is TRIPLE:
        patterns = {"train": ["dev2010", "tst201[0-3]"], "dev": ["tst2014"], "test": ["tst2015"]}
    files = {name: SplitFiles([f"{corpora}/ted/*/*{year}*" for year in years]) for name, years in patterns.items()}
    train = make_splits(files, languages, Filters(), 1, folder).train
    return train, {code: train.corpus.sides[code].present[train.kept].mean() for code in languages.auxiliaries}


def test_ted_small(corpora, tmp_path):
    train, coverage = ted(corpora, TRIPLE, tmp_path)
    assert (len(kept_documents(train)), train.kept.sum(), +train.dropped) == (66, 6582, {})
    assert coverage["fr"] >= 0.97


def test_chinese_to_english_with_two_auxiliaries(corpora, tmp_path):
    train, coverage = ted(corpora, Languages("zh", "en", ["de", "vi"]), tmp_path)
    assert (len(kept_documents(train)), train.kept.sum()) == (45, 5099)
    assert coverage["de"] > 0.95 and coverage["vi"] > 0.85
