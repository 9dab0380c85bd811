import json

import pytest

from docmt.corpus.dataset import Dataset
from docmt.errors import UserError
from docmt.training.loop import train
from docmt.training.recipe import with_recipe
from docmt.translation.translator import Translator


def test_doc2doc_is_the_papers_and_is_stored_with_the_run(toy_data, tmp_path):
    train(Dataset(toy_data), tmp_path / "run", with_recipe("doc2doc", {"max_updates": 1, "batch_tokens": 100}))
    stored = json.loads((tmp_path / "run/run.json").read_text())["settings"]
    paper = {"objective": "tpd+mkl", "mkl_weight": 1, "context": "chunk", "window_tokens": 512}
    paper |= {"learning_rate": 1e-4, "query_rate": 1, "warmup_updates": 4000, "label_smoothing": 0.1}
    paper |= {"schedule": "inverse-sqrt", "aux_share": 1, "final_aux_share": 1, "mkl_teacher": "both"}
    assert stored.items() >= (paper | {"batch_tokens": 100}).items()
    assert Translator(tmp_path / "run").beam == 5


def test_flags_override_a_file(tmp_path):
    (tmp_path / "r.toml").write_text("max-updates = 9\r\nseed = 3\r\ndropout = 0.2", encoding="utf-8-sig")
    assert with_recipe(str(tmp_path / "r.toml"), {"epochs": 2, "seed": 4}) == {"epochs": 2, "seed": 4, "dropout": 0.2}


def test_keys_may_be_written_as_options_are_or_in_capitals(tmp_path):
    (tmp_path / "Mein Rezept ä.TOML").write_text("Seed = 3\r\n\r\n--max-updates = 9", encoding="utf-16")
    assert with_recipe(str(tmp_path / "Mein Rezept ä.TOML"), {}) == {"seed": 3, "max_updates": 9}


def test_a_lower_share_does_not_climb_to_the_recipes():
    assert with_recipe("doc2doc", {"aux_share": 0.5})["final_aux_share"] == 0.5
    assert with_recipe("doc2doc", {"aux_share": 0.5, "final_aux_share": 0.1})["final_aux_share"] == 0.1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rat = 1", 'no setting "learning_rat". Did you mean "learning_rate"'),
        ('context = "windows"', "r.toml: --context windows"),
        ("batch_tokens = 0", "--batch-tokens 0"),
        ("learning_rate = nan", "--learning-rate nan"),
        ("[train]\nseed = 2", "has no sections"),
        ("max_updates = 2\nmax-updates = 3", 'sets "max_updates" twice'),
        ("objective = tpd", "not valid TOML"),
    ],
)
def test_a_bad_recipe_is_refused(text, message, tmp_path):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        with_recipe(str(tmp_path / "r.toml"), {})
