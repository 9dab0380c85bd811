import random

import pytest

from docmt.translation.messages import Message
from docmt.translation.segments import Segment
from tests.translation.echo import echoing

FILES = "You have {n, plural, offset:1 =0 {no files} one {# file} other {# files}} in #1."
NESTED = "{sex, select, male {He has {n, plural, one {# dog} other {# dogs}}} other {They are #1}} {choice0}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FILES, "YOU HAVE {n, plural, offset:1 =0 {NO FILES} one {# FILE} other {# FILES}} IN #1."),
        (NESTED, "{sex, select, male {HE HAS {n, plural, one {# DOG} other {# DOGS}}} other {THEY ARE #1}} {choice0}"),
    ],
)
def test_the_branches_of_a_choice_are_translated_and_its_syntax_is_not(text, expected):
    message = Message(text)
    assert message.translation(text.upper().replace("CHOICE", "choice") for text in message.texts) == expected


def test_any_braces_come_back_whole():
    draw, parts = random.Random(0), ["{", "}", "{n, plural, ", "{n,select,", "one {a}", "#", "{choice0}", " b"]
    for _ in range(2_000):
        message = Message(text := "".join(draw.choices(parts, k=draw.randrange(30))))
        assert message.translation(iter(message.texts)) == text


def test_a_message_is_one_segment_with_the_sentences_of_all_its_branches(checkpoints):
    text = "the dog {n, plural, one {# cat} other {# moon}}"
    translation = echoing(checkpoints, "window").translate([[text, "the door"]])
    assert translation.documents == [[text, "the door"]]
    read = [[sentence.text for sentence in reading] for reading in translation.readings]
    assert read == [["the dog X1", "X1 cat", "X1 moon"], ["the door"]]


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        (r"It is saved.\nOpen it now?\n", ["It is saved.", "Open it now?"]),
        (r"First line\r\n\tSecond line", ["First line", "Second line"]),
        (r"Open C:\new\t1.txt or \\host\share.", ["Open X1 or X2."]),
        ("It costs {price, number, ::currency/EUR} today.", ["It costs X1 today."]),
    ],
)
def test_a_programs_escapes_paths_and_formats_stay(text, pieces):
    segment = Segment(text, "en", "de", lambda _: False)
    assert segment.pieces == pieces
    assert "".join(output for _, output in segment.parts(iter(pieces))) == text
