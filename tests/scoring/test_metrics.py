import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from sacrebleu import BLEU, CHRF, TER

from docmt.errors import UserError
from docmt.languages import parse_language
from docmt.scoring.tokenizer import Tokenizer
from tests.commands import docmt
from tests.scoring.texts import board_of, comparison_of, scores_of

WORDS = [
    "the",
    "The",
    "cat",
    "sat",
    "3.5",
    "1,",
    "2-x",
    "(a)",
    ".",
    "so...",
    "l’été",
    "c'est-à-dire.",
    "-,",
    "a\u00a0.5",
    "&amp;",
    "word字",
    "-\n",
]


def random_text(draw, lengths, longest):
    words = draw.sample(WORDS, draw.randint(3, len(WORDS)))
    return [[" ".join(draw.choices(words, k=draw.randint(0, longest))).strip() for _ in range(n)] for n in lengths]


@pytest.mark.parametrize("seed", range(30))
def test_every_metric_equals_sacrebleus(seed):
    draw = random.Random(seed)
    lengths, longest = [draw.randint(1, 3) for _ in range(3)], draw.choice([1, 3, 14])
    output, *references = (random_text(draw, lengths, longest) for _ in range(draw.randint(2, 4)))
    tokenizer = draw.choice(["13a", "13a", "zh", "intl"])
    bleu = BLEU(tokenize=tokenizer)
    peers = {
        "d-bleu": bleu,
        "s-bleu": bleu,
        "d-chrf": CHRF(),
        "chrf": CHRF(),
        "chrf++": CHRF(word_order=2),
        "ter": TER(),
    }
    for name, score in scores_of(output, *references, metrics=list(peers), tokenizer=tokenizer).items():
        unit = "document" if name.startswith("d-") else "segment"
        ours, *theirs = (
            [*map(" ".join, text)] if unit == "document" else [line for lines in text for line in lines]
            for text in (output, *references)
        )
        assert score.score == pytest.approx(peers[name].corpus_score(ours, theirs).score, abs=1e-9), name
        assert score.signature == f"unit:{unit}|{peers[name].get_signature()}"


@pytest.mark.parametrize("seed", range(8))
def test_ter_keeps_tercoms_limits_on_long_segments(seed):
    draw = random.Random(seed)
    reference = [f"w{draw.randrange([12, 400][seed % 2])}" for _ in range(70)]
    cut = draw.randrange(20, 60)
    output, reference = " ".join(reference[cut:] + reference[draw.randrange(30) : cut]), " ".join(reference)
    expected = TER().sentence_score(output, [reference]).score
    assert scores_of([[output]], [[reference]], metrics=["ter"])["ter"].score == pytest.approx(expected)


def test_d_bleu_ignores_where_sentences_break():
    output, reference = (
        ["the cat sat on the mat", "then it slept all day"],
        ["the cat sat on the mat then", "it slept all day"],
    )
    scores = scores_of([output], [reference])
    assert (scores["s-bleu"].score, scores["d-bleu"].score) == pytest.approx((86.28, 100), abs=0.01)


def test_outputs_without_alignment_get_the_document_metrics(caplog):
    texts = [["a b c d e f"], ["g"]], [["a b c", "d e f"], ["g"]]
    assert {name: score.score for name, score in scores_of(*texts).items()} == {"d-bleu": 100, "d-chrf": 100}
    assert '"talk 1" has 1 segments in system 1 but 2' in caplog.text
    with pytest.raises(UserError, match="Cannot compute TER"):
        scores_of(*texts, metrics=["ter"])


def test_document_metrics_need_boundaries():
    comparison = comparison_of([[["a"], ["b"]]], [[["A"], ["B"]]], marked=False)
    assert list(board_of(comparison).scores["system 1"]) == ["s-bleu", "chrf"]
    with pytest.raises(UserError, match="--docs"):
        board_of(comparison, ["d-bleu"])


@pytest.mark.parametrize(
    ("language", "text", "tokenizer"),
    [
        (None, "Das Zeichen 字 ist alt.", "13a"),
        (None, "我们用 Python 写程序。", "zh"),
        (None, "これは日本語です。", "char"),
        (None, "สวัสดีครับ", "char"),
        ("de", "我们用 Python 写程序。", "zh"),
        ("zho_Hans", "Python JavaScript 好", "zh"),
        ("zh_TW", "Python JavaScript 好", "zh"),
        ("Japanese", "東京大学", "char"),
    ],
)
def test_the_tokeniser_follows_the_language_or_else_the_script(language, text, tokenizer):
    assert Tokenizer(None, language and parse_language(language), [text]).signature == tokenizer


def test_chinese_is_split_as_sacrebleu_splits_it():
    draw, ours, theirs = random.Random(0), Tokenizer("zh", "zh", []), BLEU(tokenize="zh").tokenizer
    for _ in range(3_000):
        text = "".join(draw.choices("字一。，（“…㐀 \u3000.,-15a&", k=draw.randrange(8)))
        assert ours.words(text) == theirs(text).split()


def test_ter_refuses_a_whole_file_on_one_line():
    text = [["word " * 100_000]]
    with pytest.raises(UserError, match="TER: a segment has 500,000 characters"):
        board_of(comparison_of([text], [text]), ["ter"])


def test_ter_finds_words_in_a_script_without_spaces():
    score = scores_of([["我们写程序"]], [["他们写程序"]], metrics=["ter"])["ter"]
    assert score.score == 20 and "tok:zh+tercom" in score.signature


def test_han_scores_as_published(corpora):
    han = corpora / "han"
    options = "--ref", han / "IWSLT15.TED.tst.tc.en", "--docs", han / "IWSLT15.TED.tst.doc", "--tokenize", "none"
    [result] = json.loads(docmt("score", han / "TED_zh-en_HA-enc-dec.en", *options, "--json").stdout)
    assert [round(result["metrics"][name]["score"], 2) for name in ("s-bleu", "d-bleu")] == [17.68, 24.01]


def test_the_benchmark_compares_equal_scores(tmp_path):
    draw, files = random.Random(0), [tmp_path / f"{number}.txt" for number in range(3)]
    for file in files:
        file.write_text("".join(f"a {' '.join(draw.choices('bcd', k=8))}\n" for _ in range(10)))
    command = [sys.executable, "-m", "benchmarks.score", *files, "--metrics=bleu,chrf", "--rounds=1"]
    assert subprocess.check_output(command, text=True, cwd=Path(__file__).parents[2]).split()[-1] == "0.0000"
