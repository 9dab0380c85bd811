from pathlib import Path

import pytest

from docmt.corpus.pairing import pair_files
from docmt.errors import UserError
from docmt.formats import read_file


@pytest.fixture
def paired(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def pair(names, patterns=(".",), languages=("en", "de", "fr")):
        for path in map(Path, names.split()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{path}\n")
        return [
            {language: file.name for language, file in sides.items()}
            for sides in pair_files(patterns, languages, read_file)
        ]

    return pair


@pytest.mark.parametrize(
    ("english", "german"),
    [
        ("talks.en", "talks.de"),
        ("talks.EN.txt", "Talks.de.TXT"),
        ("x.en-de.en", "x.en-de.de"),
        ("news-src.eng.txt", "news-ref.deu.txt"),
        ("all_en2de_dev_en.txt", "all_en2de_dev_de.txt"),
        ("dev.eng_Latn", "dev.deu_Latn"),
        ("app.en-US.txt", "app.de-DE.txt"),
        ("English.txt", "German.txt"),
        ("en_Talks.txt", "de_Talks.txt"),
        ("en_Test.txt", "de_Test.txt"),
        ("talks-en.txt", "talks-de.txt"),
        ("en/a.txt", "de/a.txt"),
        ("en/a.en", "de/a.de"),
        ("en-de/train.en", "en-de/train.de"),
        ("x.de-en.src.en", "x.de-en.ref.A.de"),
        ("café.de.paris.en", "café.de.paris.de"),
        ("en/cafe\u0301.txt", "de/café.txt"),
        ("how-to-be-happy.en", "how-to-be-happy.de"),
        ("en/histoire-de-la-rue.txt", "de/histoire-de-la-rue.txt"),
        ("en/rio-de-janeiro.txt", "de/rio-de-janeiro.txt"),
        ("en/learn-german.txt", "de/learn-german.txt"),
    ],
)
def test_sides_find_each_other(paired, english, german):
    assert paired(f"{english} {german}") == [{"en": english, "de": german}]


def test_each_pair_keeps_its_own_english(paired):
    names = "x.en-de.en x.en-de.de x.en-fr.en x.en-fr.fr README x.es"
    main, other = {"en": "x.en-de.en", "de": "x.en-de.de"}, {"en": "x.en-fr.en", "fr": "x.en-fr.fr"}
    assert paired(names) == [main, other]
    assert paired(names, languages=("en", "de")) == [main]


def test_a_folder_may_be_named_after_the_pairs_other_language(paired):
    main, other = {"en": "de/x.en", "de": "de/x.de"}, {"en": "fr/x.en", "fr": "fr/x.fr"}
    assert paired("de/x.en de/x.de fr/x.en fr/x.fr") == [main, other]


def test_a_language_in_a_title_does_not_part_labelled_folders(paired):
    names = [f"{folder}/{title}.txt" for title in ("learn-german", "rio-de-janeiro") for folder in ("from", "into")]
    assert [[*sides.values()] for sides in paired(" ".join(names), ["en=from", "de=into"])] == [names[:2], names[2:]]


def test_a_file_named_twice_counts_once(paired, tmp_path):
    assert len(paired("x/a.en x/a.de", ["x", "x/../x", str(tmp_path / "x")])) == 1


def test_a_stated_language_wins(paired):
    assert paired("one.txt two.en", ["English=one.txt", "de=two.en"]) == [{"en": "one.txt", "de": "two.en"}]


@pytest.mark.parametrize(
    ("names", "patterns", "message"),
    [
        ("a.en a.de b.en", ["."], r"b\.en \(en\) has no partner"),
        ("a-src.en a-ref.en a-ref.de", ["."], "both the en side"),
        ("a.txt b.txt", ["*.txt"], "no corpus in en and de"),
        ("a.en a.de", ["a.*", "b.*"], r"b\.\*: no such file"),
        ("a.en a.es", ["a.en", "es=a.es"], "Add --aux es"),
    ],
)
def test_refusals(paired, names, patterns, message):
    with pytest.raises(UserError, match=message):
        paired(names, patterns)
