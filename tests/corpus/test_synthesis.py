import pytest

from docmt.corpus import synthesis
from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages
from docmt.corpus.prepare import prepare
from docmt.corpus.resynthesis import with_synthetic_auxiliaries
from docmt.errors import UserError
from docmt.translation.translator import Translator
from tests.corpus.samples import DEV, PAIR, TRIPLE, stored_text, talk, write_splits

T5 = "google-t5/t5-small"
INTO_ENGLISH = Languages("de", "en", ["fr"])
TALK = {"de": ["Das Haus ist rot.", "Es ist alt.", "Ja."], "en": ["The house is red.", "It is old.", "42"]}


@pytest.fixture
def asked(monkeypatch):
    """What the translator was given, call by call. The second call is interrupted."""
    calls, translate = [], Translator.translate

    def recording(self, documents):
        calls.append([text for [text] in documents])
        if len(calls) == 2:
            raise KeyboardInterrupt
        return translate(self, documents)

    monkeypatch.setattr(Translator, "translate", recording)
    monkeypatch.setattr(synthesis, "_SEGMENTS_PER_BLOCK", 1)
    return calls


def test_synthesis_fills_gaps_in_training_alone_and_resumes(tmp_path, hub, asked):
    files = write_splits(tmp_path, train=[TALK | {"fr": ["", "Elle est vieille.", ""]}], dev=DEV, test=[talk("t")])
    with pytest.raises(KeyboardInterrupt):
        prepare(tmp_path / "data", files, INTO_ENGLISH, "scratch:tiny", 1, synthesis_model=T5)
    assert not (tmp_path / "data").exists()
    report = prepare(tmp_path / "data", files, INTO_ENGLISH, "scratch:tiny", 1, synthesis_model=T5)
    assert asked == [["The house is red."], ["42"], ["42"]]
    assert stored_text(tmp_path / "data")["fr", "source"] == ["La maison est rouge.", "Elle est vieille.", ""]
    assert (report.splits["train"].aux, report.splits["train"].synthetic) == ({"fr": 2}, {"fr": 1})
    assert report.splits["dev"].aux == report.splits["test"].aux == {"fr": 0}
    assert not (tmp_path / "data.synthesis").exists()


def test_a_copy_with_synthetic_auxiliaries_keeps_the_main_pair(tmp_path, hub):
    files = write_splits(tmp_path, train=[TALK | {"fr": ["Un.", "Deux.", "Trois."]}], dev=DEV)
    prepare(tmp_path / "data", files, INTO_ENGLISH, T5, 1)
    with_synthetic_auxiliaries(tmp_path / "data", tmp_path / "copy", Dataset(tmp_path / "data").info.model)
    copy = stored_text(tmp_path / "copy", T5)
    assert (copy["en", "target"], copy["fr", "target"][::2]) == (TALK["en"], ["La maison est rouge.", ""])
    assert Dataset(tmp_path / "copy").info.content != Dataset(tmp_path / "data").info.content


def test_a_model_that_copies_is_refused(tmp_path, hub):
    train = {"en": [f"I have {n} dogs." for n in range(2, 16)], "de": [f"Ich habe {n} Hunde." for n in range(2, 16)]}
    with pytest.raises(UserError, match=r"does not translate German \(de\) into French"):
        prepare(tmp_path / "data", write_splits(tmp_path, train=[train], dev=DEV), TRIPLE, T5, 1, synthesis_model=T5)


@pytest.mark.parametrize(("languages", "message"), [(PAIR, "Name one with --aux"), (TRIPLE, "--synthesis-model")])
def test_refusals(tmp_path, languages, message):
    with pytest.raises(UserError, match=message):
        prepare(tmp_path / "data", {}, languages, "scratch:tiny", 1, synthesis_model="scratch:tiny")
