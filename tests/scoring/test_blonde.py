import os
import sys
from importlib.util import find_spec

import pytest

from docmt.errors import UserError
from docmt.scoring.metrics.blonde_features import PIPELINE, find_features, load_pipeline
from tests.scoring.texts import board_of, comparison_of, scores_of


@pytest.fixture(scope="module")
def pipeline():
    if not (find_spec("spacy") and find_spec(PIPELINE)) and "DOCMT_REQUIRE_EXTRAS" not in os.environ:
        pytest.skip(f"needs spaCy and {PIPELINE}")
    return load_pipeline()


def blonde(output, *references, language="en"):
    scores = scores_of([output], *([reference] for reference in references), metrics=["blonde"], language=language)
    return {name: score.score for name, score in scores.items()}


def test_the_reference_scorers_value(pipeline):
    scores = blonde(["but she said it is very late"], ["but she said it was late"])
    expected = {"blonde": 59.6689, "dblonde": 100 * 0.5 ** (1 / 3), "blonde-tense": 50, "blonde-pronoun": 100}
    assert scores == pytest.approx(expected | {"blonde-entity": None, "blonde-marker": 100}, abs=1e-3)


def test_features(pipeline):
    text = "On the other hand, Mary Smith's dog will bite him in Paris, so He hid as a result of it."
    features = find_features(pipeline, [text])[text]
    assert features["tense"] == ["MD", "VB", "VBD"]
    assert features["pronoun"] == ["he", "he"]
    assert features["entity"] == ["Mary Smith"]
    assert sorted(features["marker"]) == ["cause", "cause", "comparison"]


def test_features_match_within_a_sentence_and_any_reference_counts(pipeline):
    output, swapped = ["Then he left.", "Then she left."], ["Then she left.", "Then he left."]
    assert blonde(output, swapped)["blonde-pronoun"] == pytest.approx(0, abs=0.01)
    # Both pronouns match, of the four that the references hold between them.
    assert blonde(output, swapped, output)["blonde-pronoun"] == pytest.approx(200 / 3)


def test_an_order_without_a_match_is_smoothed(pipeline):
    # Of 6, 5, 4 and 3 n-grams, 4 and 1 match. The other orders get 4/2 and 4/4 of a match.
    scores = blonde(["the red , a green ."], ["the blue , a yellow ."])
    assert scores["blonde"] == pytest.approx(100 * (4 / 6 * 1 / 5 * 2 / 4 * 1 / 3) ** (1 / 4))


def test_components_that_some_documents_lack_are_compared(pipeline):
    reference, other = ([[f"Then {who} left."], ["No."]] * 6 for who in ("she", "he"))
    scores = board_of(comparison_of([other, reference], [reference], language="en"), ["blonde"]).scores["system 2"]
    assert scores["blonde-pronoun"].interval == pytest.approx((100, 100), abs=0.01)
    assert scores["blonde-entity"].score is None and scores["blonde-entity"].p is None


def test_unnamed_text_has_to_read_as_english(pipeline):
    assert blonde(["She was in the garden."], ["She was in the garden."], language=None)["blonde"] == 100
    with pytest.raises(UserError, match="does not read as English"):
        blonde(["Sie war im Garten."], ["Sie war im Garten."], language=None)


def test_another_language_is_refused_or_left_out(caplog):
    with pytest.raises(UserError, match="English only, and the target is German"):
        blonde(["Ja."], ["Ja."], language="de")
    assert "blonde" not in scores_of([["Ja."]], [["Ja."]], metrics=["all"], language="de")
    assert "Leaving out BlonDe" in caplog.text


@pytest.mark.parametrize(("missing", "remedy"), [("spacy", r"\[blonde\]"), (PIPELINE, "spacy download")])
def test_a_missing_part_is_named(missing, remedy, pipeline, monkeypatch):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(UserError, match=remedy):
        blonde(["Yes."], ["Yes."])
