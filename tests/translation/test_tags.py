import random
import re

import pytest

from docmt import Translator
from docmt.translation.tags import Tagged
from tests.translation.stand_in import careless, translate_with


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("Click <a href='x'>here, <b>now</b></a>!", "Click here, now!"),
        ("un<b>believ</b>able", "unbelievable"),
        ("<td>one</td><td>two</td>", "one two"),
        ("a</b> <i></i> b<br/> <u>c", "a</b> <i></i> b<br/> <u>c"),
    ],
)
def test_the_model_reads_the_sentence_without_its_pairs(text, bare):
    assert Tagged(text).bare == bare


@pytest.mark.parametrize(
    ("text", "outputs", "expected"),
    [
        ("I met <b>Ann</b> today.", ["Heute traf ich Ann."], "Heute traf ich <b>Ann</b>."),
        ("It costs <b>2,000</b> euros.", ["Es kostet 2 000 Euro."], "Es kostet <b>2 000</b> Euro."),
        ("Ann met <b>Ann</b>.", ["Ann traf Ann."], "Ann traf <b>Ann</b>."),
        ("<b>Ann</b> met <i>Bo</i>.", ["Bo traf Ann."], "<i>Bo</i> traf <b>Ann</b>."),
        ("Use <a>{x}</a> here.", ["Hier hilft X1 sehr."], "Hier hilft <a>{x}</a> sehr."),
        ("So <a>🙂</a> is good.", ["Also ist X1 gut."], "Also ist <a>🙂</a> gut."),
        ("So <b>_</b> is good.", ["Also ist _ gut."], "Also ist <b>_</b> gut."),
        ("<b>Go on</b>.", ["Mach weiter!"], "<b>Mach weiter</b>!"),
        ("<b>Note:</b> it is red.", ["Achtung: es ist rot.", "Achtung:"], "<b>Achtung:</b> es ist rot."),
        ("I have <b>read</b> it.", ["Ich habe es gelesen.", "lesen"], "Ich habe es <b>gelesen</b>."),
        ("One <b>two</b> three.", ["Ab cd ef.", "Unlike"], "Ab <b>cd</b> ef."),
        ("See <b>Ann. Ask Bo</b> now.", ["Frag Ann.", "Ask Bo jetzt."], "Frag <b>Ann. Ask Bo</b> jetzt."),
        (
            "Buy <a>the <b>IBM</b> book</a>.",
            ["Das IBM-Buch kaufen.", "das IBM-Buch"],
            "<a>Das <b>IBM</b>-Buch</a> kaufen.",
        ),
        # The pair that runs on has to have the last word, and the other still gets one.
        ("<i>Bo</i> met <b>him. Ok</b>", ["Ihn traf Bo.", "Ok", "ihn"], "<i>Ihn</i> traf <b>Bo. Ok</b>"),
        ("I like <b>tea</b> a lot.", ["我很喜欢喝茶。", "茶"], "我很喜欢喝<b>茶</b>。"),
    ],
)
def test_a_pair_goes_around_the_matching_words(text, outputs, expected):
    remaining = iter(outputs)
    assert translate_with(lambda _: next(remaining), [text]) == [expected]


def random_markup(draw, numbers, depth=0):
    parts = []
    for _ in range(draw.randint(1, 5)):
        if depth < 3 and draw.random() < 0.35:
            parts.append(f"<m{(number := next(numbers))}>{random_markup(draw, numbers, depth + 1)}</m{number}>")
        else:
            parts.append(draw.choice(["word", "Ann", "it is", "Done.", "12", "*", "{x}", "www.x.org", "字", "<br/>"]))
    return draw.choice([" ", " ", ""]).join(parts)


def ancestors(text):
    found, opened = {}, []
    for closing, number in re.findall(r"<(/?)m(\d+)>", text):
        if closing:
            assert opened.pop() == number
        else:
            assert found.setdefault(number, new := [*opened]) is new
            opened.append(number)
    assert not opened
    return found


@pytest.mark.parametrize("seed", range(200))
def test_whatever_the_model_writes_each_pair_comes_back_once_in_its_parent(seed):
    text = random_markup(random.Random(seed), iter(range(1000)))
    assert translate_with(str, [text]) == [text]
    [tagged], [bare] = (translate_with(lambda s: careless(random.Random(s))(s), [t]) for t in (text, Tagged(text).bare))
    assert ancestors(tagged) == ancestors(text)
    assert re.sub(r"</?m\d+>", "", tagged) == bare


def test_t5_small_is_followed_where_it_moves_a_word(hub):
    translator = Translator("google-t5/t5-small", "en", "de")
    assert translator.translate_text("I have <b>bought</b> a red car.") == "Ich habe ein rotes Auto <b>gekauft</b>."
