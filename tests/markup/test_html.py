import random

import pytest

from docmt import UserError
from docmt.markup.html import Html
from tests.markup.structure import elements, render
from tests.markup.test_markdown import random_page
from tests.translation.stand_in import careless, translate_file


def translated(text, rewrite=str.upper, target="de"):
    return translate_file(Html("in", text.encode()), rewrite, target=target).decode()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>One <A href=x>two\n three</A> <code>a <b>b</b></code>&amp;", ["One <m1>two three</m1> {m2}&"]),
        ("<title>T</title><script>if (a<b) c('<p>d')</script><style>e</style><pre>f<p>g</pre>", ["T"]),
        ('<img alt="A" title=B src=c><meta name=description content="D"><meta name=e content=f>', ["A", "B", "D"]),
        ('<ul><li translate=no title=a>b<li>C<br>D</ul><p translate="NO">e<p>F', ["C", "D", "F"]),
        ("<div class='a notranslate'><div>b</div>c <i translate=yes>D</i> e</div>F", ["D", "F"]),
        ('Ask <span translate="no">Big Blue</span> <!-- c --> {{ who }} now', ["Ask {m1} <m2/> {m3} now"]),
        ("<nav><a>Home</a> | <a><i class=icon></i> About</a></nav>", ["Home", "About"]),
        (
            "Click <button>Save</button> or <x-y>Go</x-y><input type=submit value=Send>",
            ["Click <m1>Save</m1> or <m2>Go</m2>", "Send"],
        ),
        ("<p>Hi <%= a.b %>, <?php echo $a->b; ?>!<?php if ($a > 1) { ?>", ["Hi {m1}, {m2}!"]),
        ("---\nlayout: a\ntitle: Home\n---\n<h1>We are <br>the best</h1>", ["Home", "We are <m1>the best</m1>"]),
        ("<p>I read <ruby>字<rt>ji</rt></ruby> well<optgroup label=A>", ["I read <m1>字<m2/></m1> well", "A"]),
        ("I read <ruby><rb>字</rb><rt>ji</rt></ruby> well", ["I read <m1><m2>字</m2><m3/></m1> well"]),
        ('<p translate=no>a <b translate="">B</b>', ["B"]),
        ("AT&T", ["AT&T"]),
    ],
)
def test_what_is_translated(text, expected):
    assert Html("in", text.encode()).documents("en")[0].segments == expected


def test_output_never_becomes_markup():
    page = translated("<p title='a' alt=b>c</p>", lambda _: "\"'><img src=x onerror=y &")
    text, value = "\"'&gt;&lt;img src=x onerror=y &amp;", "&quot;&#x27;&gt;&lt;img src=x onerror=y &amp;"
    assert page == f"<p title='{value}' alt=\"{value}\">{text}</p>"


@pytest.mark.parametrize(
    ("page", "target", "expected"),
    [
        ("<html lang=en-GB><p lang='en'><q lang=fr>", "de", "<html lang=de><p lang='de'><q lang=fr>"),
        ("<HTML><meta charset=latin1>a", "ar", '<HTML lang="ar" dir="rtl"><meta charset=utf-8>A'),
        ("<head></head>a", "de", '<head><meta charset="utf-8"/></head>A'),
        ("<head></head>é", "de", "<head></head>É"),
        ("<?xml version='1.0' encoding='ISO-8859-1'?>a", "de", "<?xml version='1.0' encoding='utf-8'?>A"),
        (
            "<meta http-equiv=x content='a; Charset = ascii'>a",
            "de",
            "<meta http-equiv=x content='a; Charset = utf-8'>A",
        ),
    ],
)
def test_the_page_states_its_new_language_and_encoding(page, target, expected):
    assert translated(page, target=target) == expected


@pytest.mark.parametrize("seed", range(100))
def test_no_model_can_change_the_tree(seed):
    page = render(random_page(draw := random.Random(seed)))
    assert translated(page, str) == page
    assert elements(translated(page, careless(draw)), scrambled=True) == elements(page, scrambled=True)


@pytest.mark.parametrize("tag", ["<div>", "<b>a"])
def test_absurd_nesting_is_refused(tag):
    with pytest.raises(UserError, match="in:1: the markup is nested"):
        Html("in", tag.encode() * 100_000)
