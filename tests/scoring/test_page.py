import json
import random

import pytest

from docmt.scoring.page import write_page
from tests.commands import docmt, refusal
from tests.scoring.texts import board_of, comparison_of

pytest_plugins = ["tests.browser"]

REFERENCE = [["der Hund ist hier", "er ist sehr ruhig"], ["die Katze ist dort", "sie ist sehr jung"], ["so ist es gut"]]
BEFORE = [["der Hund ist hier", "er ist sehr ruhig"], ["die Katze ist dort", "es ist sehr jung"], ["so ist es gut"]]
AFTER = [["der Hund ist hier", "es ist sehr ruhig"], ["die Katze ist dort", "sie ist sehr jung"], ["so ist es gut"]]


@pytest.fixture
def report(browser, tmp_path):
    def show(systems, reference, metrics=()):
        comparison = comparison_of(systems, [reference])
        write_page(tmp_path / "report.html", {"Scores": board_of(comparison, metrics)}, comparison)
        return browser(tmp_path / "report.html")

    return show


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_documents_are_sorted_by_gain_with_differences_marked(report):
    page = report([BEFORE, AFTER], REFERENCE, ["d-bleu", "ter"])
    assert texts(page, ".title bdi") == ["talk 2", "talk 3", "talk 1"]
    assert (texts(page, "del"), texts(page, "ins")) == (["es", "er"], ["sie", "es"])
    assert "1 better, 1 worse, 1 level" in page.inner_text("#summary")
    page.select_option("#metric", "TER")
    assert texts(page, ".title span")[0] == "12.50 → 0.00, gain +12.50"
    page.select_option("#order", "worst")
    assert texts(page, ".title bdi") == ["talk 1", "talk 3", "talk 2"]
    page.check("#changed")
    assert texts(page, "#documents td:first-child") == ["er ist sehr ruhig", "sie ist sehr jung"]
    page.click("#plot", position={"x": page.locator("#plot").bounding_box()["width"] - 5, "y": 5})
    assert texts(page, ".title bdi") == ["talk 2"]


def test_one_system_is_ranked_by_score(report):
    page = report([BEFORE], REFERENCE)
    assert texts(page, ".title bdi")[-1] == "talk 2" and not page.is_visible("#baseline")


def test_a_document_without_alignment_is_one_row(report):
    words = [f"w{number}" for number in range(3000)]
    page = report([[words], [[" ".join(words).replace("w2000 ", "other ")]]], [words])
    assert (len(texts(page, "#documents td")), texts(page, "del"), texts(page, "ins")) == (3, ["w2000"], ["other"])


def test_users_text_stays_text(browser, tmp_path):
    text = "</script><img src=x onerror=alert(1)><!--<script> &amp; {{ 1 + 1 }}"
    files = [tmp_path / name for name in ("<img src=x>.jsonl", "b.jsonl")]
    for file in files:
        file.write_text(json.dumps({"id": text, "en": [text], "de": [text]}))
    command = "score", *files, "--ref", files[1], "--tgt", "de", "--html"
    docmt(*command, tmp_path / "report.html")
    page = browser(tmp_path / "report.html")
    assert texts(page, "#documents td, .title bdi") == [text] * 5
    assert "<img src=x>.jsonl" in page.inner_text(".board") and page.locator("img").count() == 0
    assert "would be overwritten" in refusal(*command, files[1])


def test_right_to_left_text_runs_from_the_right(report):
    lines = ["BBC تقول إن القطة هنا.", "Left as it was."]
    page = report([[lines], [[lines[0].replace("القطة", "القطط"), lines[1]]]], [lines])
    directions = page.eval_on_selector_all("#documents td", "all => all.map(td => getComputedStyle(td).direction)")
    assert directions == ["rtl"] * 3 + ["ltr"] * 3
    assert texts(page, "ins") == ["القطط"]


def test_a_long_text_is_shown_a_page_at_a_time(report):
    draw = random.Random(0)
    reference, *systems = ([[f"line {row} {draw.random()}" for row in range(2000)]] for _ in range(4))
    page = report(systems, reference, ["s-bleu"])
    page.select_option("#system", "system 3")
    page.click("#next")
    assert texts(page, "#documents td:last-child") == systems[2][0][100:200]
    page.click("#previous")
    assert page.inner_text("#place") == "Rows 1 to 100 of 2,000"
