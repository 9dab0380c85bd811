import re

import pytest

from docmt.translation.attention.words import split_words
from docmt.translation.translator import Translator
from tests.commands import docmt
from tests.parity import vocabulary_of

pytest_plugins = ["tests.browser"]

DOCUMENT = ["I am red .", "the cat waits .", "we are sad .", "you are calm .", "I am young .", "it is red ."]
HOSTILE = 'I am </script x <img src=x onerror=alert(1) & "red"'


def level(element):
    return float(element.evaluate("element => element.style.getPropertyValue('--level')"))


def test_a_reader_sees_what_a_word_read(memory_run, browser, tmp_path):
    run, path = memory_run("decoder", "sparse-soft", "both"), tmp_path / "map.html"
    (tmp_path / "in.txt").write_text("\n".join([*DOCUMENT, "", HOSTILE]))
    for _ in range(2):  # The second time, the translation is there already.
        docmt("translate", run, tmp_path / "in.txt", "-o", tmp_path / "out.txt", "--attention-map", path)
    page = browser(path)
    page.locator("li").nth(5).get_by_text("sie", exact=True).click()
    assert page.inner_text("#picked") == "“sie” in sentence 6"
    best = page.locator("#top section").first
    assert re.fullmatch(r"Sentence 2: [\d.]+%\s+die Katze wartet \.", best.inner_text())
    assert max(best.locator(".word").all(), key=level).inner_text() in ("die", "Katze", "wartet", ".")
    shares = [float(text.rstrip("%") or 0) for text in page.locator("li .share").all_inner_texts()]
    assert sum(shares) == pytest.approx(100, abs=0.5)
    assert (shares.index(max(shares)), shares[5]) == (1, 0)
    assert page.locator("#matrix .own").count() == 4

    page.keyboard.press("ArrowRight")
    assert page.inner_text("#picked") == "“ist” in sentence 6"
    page.select_option("#choice", index=1)
    assert page.inner_text("li .beside") == HOSTILE
    assert page.locator("img").count() == page.locator("#top section").count() == 0


@pytest.mark.parametrize("attention", ["sentence", "word"])
def test_the_encoders_page_shows_the_source(attention, memory_run, browser, tmp_path):
    translator = Translator(memory_run("encoder", attention, "past"), attention_map=True)
    (tmp_path / "empty.html").write_text(translator.attention_map.page(), encoding="utf-8")
    assert "no text" in browser(tmp_path / "empty.html").inner_text("#picked")
    translator.translate([DOCUMENT])
    (tmp_path / "map.html").write_text(translator.attention_map.page(), encoding="utf-8")
    page = browser(tmp_path / "map.html")
    assert page.inner_text("#remark") == "This sentence has no other to read."
    page.locator("li").nth(1).get_by_text("cat").click()
    assert page.locator("li .share").all_inner_texts() == ["100.0%", "", "", "", "", ""]
    assert page.locator("#top .heated").count() == (4 if attention == "word" else 0)


def test_tokens_join_into_words(far_data):
    vocabulary = vocabulary_of(far_data.folder / "scratch")
    [tokens] = vocabulary.encode(["the doghouse waits, 猫犬 ."], "source")
    words = split_words(vocabulary, tokens)
    assert words.texts == [" the", " doghouse", " waits", ",", " 猫", "犬", " ."]
    assert sum(words.lengths) == len(tokens)
