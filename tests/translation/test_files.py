from pathlib import Path

import pytest

from docmt.errors import UserError
from docmt.formats.jsonl import JsonLines
from docmt.translation.files import output_paths, translate_file
from docmt.translation.translator import Translator


@pytest.mark.parametrize(
    ("inputs", "option", "expected"),
    [("x/a", "new", ["new"]), ("x/a", "new/", ["new/a"]), ("x/a x/b", "new", ["new/a", "new/b"]), ("x/a", ".", ["a"])],
)
def test_where_translations_go(inputs, option, expected):
    assert output_paths([*map(Path, inputs.split())], option) == [*map(Path, expected)]


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"en": ["a"]}\n{"fr": ["b"]}', 'in:2: there is no "en" text'), ('{"fr": ["b"]}', "holds French.*no English")],
)
def test_a_file_without_the_source_is_refused_before_the_weights_load(text, message, checkpoints):
    translator = Translator(checkpoints["nllb"], "en", "de")
    with pytest.raises(UserError, match=message):
        translate_file(translator, JsonLines("in", text.encode()))
    assert "_engine" not in vars(translator)
