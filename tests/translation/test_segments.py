import random

import pytest

from docmt.sentences import split_sentences
from docmt.translation.segments import Segment, halve


def lacks(character):
    return not character.isascii() and character not in "ü。你好我很"


def segment(text, source="en", target="de"):
    return Segment(text, source, target, lacks, fits=lambda piece: len(piece) <= 60)


def assemble(parts, translations):
    return "".join(output for _, output in parts.parts(translations))


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        (" Dr. Ng left.  Why? ", ["Dr. Ng left.", "Why?"]),
        ("See https://x.org/a_(b)?c=1&d. Or mail a.b@c.org!", ["See X1.", "Or mail X1!"]),
        ("Hi %1$s, {name} and {{ user.name }} got 5%s of %d", ["Hi X1, X2 and X3 got 5%s of X4"]),
        ('<p>Click<a href="A. B">here</a> now 👩‍👩‍👧🙂</p>', ["Click X1 here X2 now"]),
        ("Señor Łukasz’s x² is für X1 in Москва", ["Senor Lukasz's x2 is für X1 in X2"]),
        ("<Enter your name> at www.x.org,then go", ["<Enter your name> at X1,then go"]),
        ("Call a.B() or use !important.", ["Call a.B() or use !important."]),
        ('I said, "Yes, Mr. Ng. Why?" and left.', ['I said, "Yes, Mr. Ng.', 'Why?" and left.']),
        ("Go (it's late. Dr. Ng waits).", ["Go (it's late.", "Dr. Ng waits)."]),
        ("\x1b[1;32mIt is\x1b[0m done\x00", ["It is X1 done"]),
        ('He left. "Go, Mr. “Big” said. “Now', ["He left.", '"Go, Mr. "Big" said.', '"Now']),
        ("[1] It rose.[2][^3] As[4, 5] said, [t]he end.[a]", ["It rose.", "As X1 said, [t]he end."]),
        ("3 < 5 and 100% sure", ["3 < 5 and 100% sure"]),
        ("*** 12:30 https://x.org 🙂", []),
    ],
)
def test_what_the_model_reads(text, pieces):
    assert segment(text).pieces == pieces


@pytest.mark.parametrize(
    ("text", "translation", "expected"),
    [
        ("Give {a} to {b}.", "X2 bekommt X1.", "{b} bekommt {a}."),
        ("Give {a} to me.", "Gib X1 mir X1.", "Gib {a} mir."),
        ("Give {a} to me.", "Gib X 1 mir.", "Gib {a} mir."),
        ("Give {a} to me right now.", "Gib mir jetzt sofort.", "Gib {a} mir jetzt sofort."),
        ("Now visit www.x.org.", "Besuch jetzt.", "Besuch jetzt www.x.org."),
        ("A {X2} and {b}", "Ein X1 und X3", "Ein {X2} und {b}"),
        ("Set MAX 1 at {a}.", "Setz MAX 1 bei X1.", "Setz MAX 1 bei {a}."),
        ("Model X 1 is at {a}.", "Modell X 1 ist bei X2.", "Modell X 1 ist bei {a}."),
        ("Model X1{a} is", "Modell X1 X2 ist", "Modell X1{a} ist"),
        ("Łukasz's book", "Lukaszs Buch", "Łukaszs Buch"),
        ("I met Łukasz.", "Ich traf Lukas.", "Ich traf Łukasz."),
        ("A naïve plan.", "Ein naiver Plan.", "Ein naiver Plan."),
    ],
)
def test_spans_come_back_once(text, translation, expected):
    assert assemble(segment(text), iter([translation])) == expected


def test_sentences_are_spaced_as_the_target_language_does():
    assert assemble(segment("你好。我很好。", "zh", "en"), iter(["Hi.", "Fine."])) == "Hi. Fine."
    assert assemble(segment("Hi. Fine.", "en", "zh"), iter(["你好。", "我很好。"])) == "你好。我很好。"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("你好, X1!", "你好，{a,b}！"),
        ("他说:“12:30 有 1,000 个 (约数), f(a, b)X1?”", "他说：“12:30 有 1,000 个（约数），f(a, b){a,b}?”"),
        ("Hello, X1!", "Hello, {a,b}!"),
    ],
)
def test_chinese_gets_its_own_punctuation(output, expected):
    parts = segment("Hi {{a,b}} there", target="zh")
    assert assemble(parts, iter([output])) == expected.replace("{a,b}", "{{a,b}}")


SPANS = ["https://x.org/a", "a@b.org", "%1$s", "{name}", "{{n}}", "<b>", "[12]", "🙂", "字", "Москва"]


@pytest.mark.parametrize("seed", range(100))
def test_no_model_can_lose_or_double_a_span(seed):
    draw = random.Random(seed)
    text = " ".join(
        draw.choices([*SPANS, "Word", "word", "end.", "X1", "and,", "Señor", "</b>", "X 2", "7"] + ["so"] * 9, k=seed)
    )
    parts = segment(text)
    assert assemble(parts, iter(parts.pieces)) == text
    scrambled = (" ".join(draw.choices(piece.split(), k=draw.randint(1, 9))) for piece in parts.pieces)
    output = assemble(parts, scrambled)
    assert [output.count(span) for span in SPANS] == [text.count(span) for span in SPANS]


@pytest.mark.parametrize("seed", range(30))
def test_long_text_is_cut_to_fit_and_never_inside_a_span(seed):
    draw = random.Random(seed)
    words = ["word", " ", ". ", ", ", "。", "你", "x" * 50, "{{ a, long " + "b" * 70 + " }}"]
    text = "".join(draw.choices(words, k=draw.randrange(1, 200)))
    parts = segment(text)
    assert all(0 < len(piece) <= 60 and "{" not in piece for piece in parts.pieces)
    assert assemble(parts, iter(parts.pieces)).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("language", ["en", "de", "zh", "ar", "xx"])
def test_the_sentences_of_noise_join_to_it_again(language):
    draw, noise = random.Random(0), [*"\"'“”„«»「」()[].!?。…*<> \n\t\u2028", ". ", "Word", "word ", "字", "Dr. "]
    for _ in range(300):
        text = "".join(draw.choices(noise, k=draw.randrange(1, 40)))
        assert "".join(found := split_sentences(text, language)) == text and all(found)


@pytest.mark.parametrize(
    "mark", ["[a]", "[^1][2]", '["Jane Eyre"]', "(Laughter)", "¹²", "*", "†", "</b>", "{1}", "👍🏽"]
)
def test_what_is_attached_to_a_stop_does_not_hide_it(mark):
    sentences = [f"It rose.{mark} ", f'He said "go."{mark} ', f"Ask Dr.{mark} Ng why!{mark} ", "So… ", "It… fell."]
    assert split_sentences("".join(sentences), "en") == sentences
    assert split_sentences(f"它上升了。{mark}它下降了。", "zh") == [f"它上升了。{mark}", "它下降了。"]


def test_a_very_long_line_is_split_at_every_sentence():
    sentences = [f'He said "word {number}" twice.' for number in range(1_000)]
    assert segment(" ".join(sentences)).pieces == sentences


def test_a_long_run_of_spans_is_not_left_in_one_sentence():
    parts = segment(text := "See " + "{a} " * 1_000)
    assert assemble(parts, iter(parts.pieces)) == text
    assert max(source.count("{a}") for source, output in parts.parts(iter(["X1 Sieh"])) if source != output) <= 64


def test_a_cut_prefers_a_clause_to_a_word():
    assert halve("One two, three four five six") == ("One two, ", "three four five six")
