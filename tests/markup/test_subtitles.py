import random
import re

import pysubs2
import pytest
from rich.cells import cell_len

from docmt import UserError
from docmt.markup.cutting import share_out, wrap
from docmt.markup.subtitles import Srt, WebVtt
from tests.translation.stand_in import careless, translate_file


def srt(*texts):
    return "\n".join(f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{text}\n" for n, text in enumerate(texts))


def segments(text, kind=Srt):
    return kind("in", text.encode()).documents("en")[0].segments


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["The dog that\nI saw", "was red. It ran", "away."], ["The dog that I saw was red.", "It ran away."]),
        (["- Who is\n- Me, and", "you", "(door slams)", "go"], ["Who is", "Me, and you", "(door slams)", "go"]),
        (["{\\an8}<i>It is</i>", "<i>so <b>red</b>.</i>"], ["<m1>It is so <m2>red</m2>.</m1>"]),
        (["[door slams]\nWho is there", "AL: Me\nBO: And me"], ["[door slams]", "Who is there", "Me", "And me"]),
        (["One<br>two\\Nthree <ruby>字<rt>ji</rt></ruby> cafe\u0301"], ["One two three 字 café"]),
        (["It is", "", "42", "-5 too"], ["It is 42 -5 too"]),
    ],
)
def test_sentences_are_read_across_cues(cues, expected):
    assert segments(srt(*cues)) == expected


@pytest.mark.parametrize(
    ("cues", "outputs", "expected"),
    [
        (["The dog that I saw", "was red. It", "ran."], ["Der Hund, den ich sah, war rot.", "Er lief."], None),
        (["- <i>Ann?</i>\n- Yes."], ["Anna?", "Ja."], ["- <i>Anna?</i>\n- Ja."]),
        (["{\\an8}<i>It is</i>", "<i>so red.</i>"], ["Es ist so rot."], ["{\\an8}<i>Es ist</i>", "<i>so rot.</i>"]),
        (["Hi {\\i1}Ann{\\i0}."], ["Ann, hallo."], ["{\\i1}Ann{\\i0}, hallo."]),
        (["<i>It is", "so red.</i>"], ["Es ist so rot."], ["<i>Es ist", "so rot.</i>"]),
        (["<v Al>Yes. <v Bo>No."], ["Ja.", "Nein."], ["<v Al>Ja.\n<v Bo>Nein."]),
        (["Thank", "you."], ["Danke."], ["Danke.", "Danke."]),
        (["Long."], ["wort " * 11 + "ende"], ["wort wort wort wort wort wort\nwort wort wort wort wort ende"]),
        (["Hi."], ["a --> <font b"], ["a -→ ‹font b"]),
    ],
)
def test_translations_are_shared_out(cues, outputs, expected):
    remaining, expected = iter(outputs), expected or ["Der Hund, den ich sah,", "war rot. Er", "lief."]
    assert translate_file(Srt("in", srt(*cues).encode()), lambda _: next(remaining)).decode() == srt(*expected)


def test_rolling_captions_are_translated_once_and_still_roll():
    def rolling(first, second):
        return "WEBVTT\n\n" + srt(f" \n{first}", f"{first}\n ", f"{first}\n{second}", f"{second}\n ")

    text = rolling("hello all", "we bake").replace("hello all", "hello<00:00:00.500><c> all</c>", 1)
    assert segments(text, WebVtt) == ["hello all we bake"]
    expected = rolling("HELLO ALL", "WE BAKE").replace("HELLO ALL", "HELLO <00:00:00.500><c>ALL</c>", 1)
    assert translate_file(WebVtt("in", text.encode()), str.upper).decode() == expected


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Wir singen jetzt alle", "<00:00.100><c>Wir </c><00:00.300><c>singen jetzt </c><00:00.700><c>alle</c>"),
        ("Singt", "<00:00.100><c>Singt</c>"),
    ],
)
def test_word_times_are_spread_over_the_translation(output, expected):
    file = WebVtt("in", ("WEBVTT\n\n" + srt("<00:00.100>We <00:00.300>all sing <00:00.700>now")).encode())
    assert translate_file(file, lambda _: output).decode() == "WEBVTT\n\n" + srt(expected)


def test_speech_without_stops_is_not_one_long_sentence():
    assert max(map(len, segments(srt(*(f"and so on {n}" for n in range(50)))))) < 130
    assert Srt("in", srt("你好", "我很好").encode()).documents("zh")[0].segments == ["你好", "我很好"]


VTT = """WEBVTT - a title

STYLE
::cue { color: red }

intro
00:01.000 --> 00:02.000 line:0 align:start
<v Ann>{}

NOTE a comment

00:02.000 --> 00:03.000
<v Bo><c.loud>{}</c>
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_webvtt_keeps_all_but_its_speech(newline):
    text, expected = (VTT.replace("{}", words).replace("\n", newline) for words in ("a &amp; b", "A &amp; B"))
    assert segments(text, WebVtt) == ["a & b", "<m1>a & b</m1>"]
    assert translate_file(WebVtt("in", text.encode()), str.upper).decode() == expected


@pytest.mark.parametrize("times", ["0:00:05.000 --> 0:00:07.0", "00:00:05-->00:00:07", "00:05,0 -> 00:07,0  X1:1"])
def test_sloppy_times_are_read_and_kept(times):
    text = f"{times}\none\n2\n00:00:20,000 --> 00:00:21,000\ntwo"
    assert segments(text) == ["one", "two"]
    assert translate_file(Srt("in", text.encode()), str.upper).decode() == text.upper()


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (Srt, "0:00:05.440,0:00:09.360\nHi\n", r"in:1: this is SubViewer \(SBV\), not SRT"),
        (Srt, VTT, "this is WebVTT, not SRT"),
        (WebVtt, srt("Hi"), "the line WEBVTT is missing"),
        (Srt, "Just text\n", "no line has SRT's"),
        (Srt, srt("a", "b").replace("01,900", "xx"), "in:6: these times cannot be read"),
    ],
)
def test_a_file_that_is_not_what_its_name_says(kind, text, message):
    with pytest.raises(UserError, match=message):
        segments(text, kind)


def assert_same_cues(original, output):
    before, after = (pysubs2.SSAFile.from_string(text, "srt") for text in (original, output))
    assert [(cue.start, cue.end, bool(cue.plaintext.strip())) for cue in after] == [
        (cue.start, cue.end, bool(cue.plaintext.strip())) for cue in before
    ]
    assert re.findall(r"\d+\s+[\d:,.]+ --> .*", output) == re.findall(r"\d+\s+[\d:,.]+ --> .*", original)


@pytest.mark.parametrize("seed", range(100))
def test_no_model_can_change_the_cues_or_lose_a_word(seed):
    draw = random.Random(seed)
    lines = ["and so on", "It ends.", "- Yes. And", "<i>softly</i> now", "<b>All bold</b>", "(laughs)", "one, two"]
    text = srt(*("\n".join(draw.choices(lines, k=draw.randint(1, 2))) for _ in range(draw.randint(1, 12))))
    assert translate_file(Srt("in", text.encode()), str).decode() == text
    assert_same_cues(text, output := translate_file(Srt("in", text.encode()), careless(draw)).decode())
    assert all(block.count(f"<{tag}>") == block.count(f"</{tag}>") for block in output.split("\n\n") for tag in "ib")
    shouted = translate_file(Srt("in", text.encode()), str.upper).decode()
    assert re.findall(r"[A-Z]{2,}", shouted) == re.findall(r"[A-Z]{2,}", text.upper())


@pytest.mark.parametrize("seed", range(100))
def test_cuts_keep_every_character_and_lines_fit(seed):
    draw = random.Random(seed)
    words = draw.choices(["a", "word,", "Donaudampfschiff", "字字字。"], k=draw.randint(1, 25))
    text, weights = " ".join(words), [draw.randint(1, 50) for _ in range(draw.randint(1, 8))]
    shares = [text[share] for share in share_out(text, weights)]
    assert "".join(shares) == text and len(shares) == len(weights) and (all(shares) or len(words) < len(weights))
    lines = [text[line] for line in wrap(text)]
    assert "".join(lines) == text and all(cell_len(line.strip()) <= 42 for line in lines)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("header", "expected"), [("Kind: captions\nLanguage: en-GB\n", "Kind: captions\nLanguage: de\n"), ("", "")]
)
@pytest.mark.parametrize("gap", ["\n", ""])
def test_only_the_header_gets_the_target_language(header, expected, gap, newline):
    def file(header):
        return f"WEBVTT\n{header}{gap}00:01.000 --> 00:02.000\nLanguage: English.\n".replace("\n", newline).encode()

    assert translate_file(WebVtt("in", file(header)), str) == file(expected)
