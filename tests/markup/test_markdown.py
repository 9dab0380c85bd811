import random

import pytest
import yaml

from docmt import UserError
from docmt.markup.markdown import Markdown, Mdx
from tests.markup.structure import elements, render
from tests.translation.stand_in import careless, translate_file


def segments(text, kind=Markdown):
    return kind("in", text.encode()).documents("en")[0].segments


def translated(text, rewrite=str.upper, kind=Markdown):
    return translate_file(kind("in", text.encode()), rewrite).decode()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> One *two\n> three* `4` [five](u 'T').", ["One <m1>two three</m1> {m2} <m3>five</m3>."]),
        ("- [x] A\n  - B  \n    C\n\n| D | `e` |\n|-|-|\n| F |", ["A", "B", "C", "D", "F"]),
        ("```\ncode\n```\n\n    code\n\n$$\n- x\n$$\n\n[a]: b\n\n<!-- c -->", []),
        (
            "See ![a cat](c.png) at <http://x.y>, $x_1$ or {{ a *b* }}[^n].\n\n[^n]: Note",
            ["See <m1/> at {m2}, {m3} or {m4}<m5/>.", "a cat", "Note"],
        ),
        ("**All of it**\n\n[One](a) | [Two](b)", ["All of it", "One", "Two"]),
        ("# Title {#own}\n## Other[[id]]\n[[toc]]\n\n:tada:", ["Title", "Other"]),
        ("::: tip Look `x`\nBody\n:::\n:::note[Hey]\nMore\n:::", ["Look {m1}", "Body", "Hey", "More"]),
        ('!!! note "Look"\n\n    Body\n\n> [!NOTE]\n> Alert', ["Look", "Body", "Alert"]),
        ("{% if a %}\nYes\n{% endif %}\n{% highlight c %}\nint a;\n{% endhighlight %}", ["Yes"]),
        ("Open `{{` and close `}}` in [it]({{ site.url }}/a).", ["Open {m1} and close {m2} in <m3>it</m3>."]),
        ("Press <kbd>Esc *now*</kbd> or <code>\n\nMore", ["Press {m1} or {m2}", "More"]),
        ('<div translate="no">\n\nKept\n\n</div>\n\n> <p title="Tip">Some\n> text</p>', ["Tip", "Some text"]),
        ("A literal \\<m1> and *b*", ["A literal <m1> and <m2>b</m2>"]),
        ("---\ntitle: 'It''s'\nlayout: home\ndescription: >\n  One\n  two\n---\nBody", ["It's", "One two", "Body"]),
        ('+++\ntitle = "A \\"b\\""\nslug = "c"\n+++\nBody', ['A "b"', "Body"]),
        ("---\n\nhero: &h\n  text: A\n  link: b\nfeatures: [{details: C}, *h]\ntext: d\n---", ["A", "C"]),
        ('+++\nsummary = """\nA "b"\nc"""\nraw = \'\'\'\ntitle = "d"\n\'\'\'\n+++', ['A "b" c']),
        (
            '+++\n"title"\t= "A"\ntext = "b"\n# a.title = "c"\nx.text = "D"\ny = {a = "e", title = "F"}\n+++',
            ["A", "D", "F"],
        ),
        ("+++\n[hero]\ndetails = 'A'\n+++", ["A"]),
        ("---\nsummary: |\n  A\n  b.\n\n  - C.\n  - D.\n---", ["A b.\n\n- C.\n- D."]),
        ("\n---\nTitle: A\n---", ["A"]),
        ("Use `$$` here.\n\nMore\n\n```\necho $$\nkept\n```", ["Use {m1} here.", "More"]),
        ("Open { a.\n\nMore\n\nb } c", ["Open { a.", "More", "b } c"]),
        ('!!! note\n\n    Use {{ a }}.\n\n    === "Tab"\n\n        Body', ["Use {m1}.", "Tab", "Body"]),
        ("import A from '@theme/A';\nimport {B} from 'b'\n\nimport duties are high", ["import duties are high"]),
        ("{{< highlight py >}}\nfor a in b:\n\n  pass\n{{< /highlight >}}\nAfter", ["After"]),
        ("# The <pre> element\n\nA Vec<T> holds\n\n<pre>a</pre>", ["The {m1}", "A Vec{m1} holds"]),
        ("Apple\n: A fruit\n\n/// note | Look\nBody\n///\n::: a.b.C", ["Apple", "A fruit", "Look", "Body"]),
        ('--8<-- "a.md"\n*[A]: b c\n\n\\begin{align}\na b\n\\end{align}', []),
        ("So \\(a + b\\) \\(not maths\\)\n\n\\[\nx = y\n\\]", ["So {m1} (not maths)"]),
        ("<summary>Look</summary>\n```\nkept\n```\n\n<div markdown>\n- A\n- B\n</div>", ["Look", "A", "B"]),
        ("> We are  \n> the best  \n> Signed", ["We are <m1>the best</m1>", "Signed"]),
    ],
)
def test_what_is_translated(text, expected):
    assert segments(text) == expected


def test_html_in_a_quote_stays_in_the_quote():
    assert translated("> <div>\n> one\n> two\n> </div>\n") == "> <div>\n> ONE TWO\n> </div>\n"


MDX = """import { A } from './a'
export const f = () => {

  return 'Kept'
}

<Tabs items={[{ label: "Kept", x: a > b }]}
  title="Tip">
    <Tab>
    Some *text* and {1 + 1}.

    - Item

    ```py
    kept = 1

    print("Kept")
    ```
    </Tab>
</Tabs>

<Note>A **short** one</Note>
{/* Kept */}
"""


def test_mdx_keeps_its_code_and_has_prose_at_any_indent():
    expected = MDX
    for prose in ("Tip", "Some *text* and", "Item", "A **short** one"):
        expected = expected.replace(prose, prose.upper())
    assert translated(MDX, kind=Mdx) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# A b\n\nA b\n---\n\n## C {#d}", '# A B<a id="a-b"></a>\n\nA B<a id="a-b-1"></a>\n---\n\n## C {#d}'),
        ("# a/b #\n[1](#a-b)", '# A/B<a id="a-b"></a><a id="ab"></a> #\n[1](#a-b)'),
        ("# हिंदी a", '# हिंदी A<a id="हिंदी-a"></a>'),
        ("[a {b}] c\n\n[a {b}]: u", "[A {b}][a {b}] C\n\n[a {b}]: u"),
        ("[a] or [a][], ![a]\n\n[a]: u", "[A][a] OR [A][a], ![A][a]\n\n[a]: u"),
        ("\\# a \\* snake_case http://x.y/~a?b[0]", "\\# A \\* SNAKE_CASE http://x.y/~a?b[0]"),
    ],
)
def test_links_still_resolve_and_escapes_stay(text, expected):
    assert translated(text) == expected


def test_emphasis_that_its_marks_cannot_give_becomes_a_tag():
    assert translated("I like _Ann_ a lot", lambda _: "我喜欢Ann很多") == "我喜欢<em>Ann</em>很多"


@pytest.mark.parametrize("value", ["no", "a: b", "# a", "1.0", '"a" b', "Zwei Worte", "- a", "[a]"])
def test_a_value_of_the_front_matter_stays_a_string(value):
    page = translated("---\ntitle: >\n  Old\nx: 1\n---\n", lambda _: value)
    assert yaml.safe_load(page.strip("-\n")) == {"title": value, "x": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_encoding_and_the_line_ends_stay(encoding, newline):
    text = "---\ntitle: Één b\n---\n::: tip\né *a\nb* c\n:::\n\n| d |\n|---|\n".replace("\n", newline)
    expected = text.upper().replace("TITLE", "title").replace("TIP", "tip").replace(f"A{newline}B", "A B")
    assert translate_file(Markdown("in", text.encode(encoding)), str.upper) == expected.encode(encoding)


INLINE = ["word", "Two words.", "é", "`co de`", "![alt](i.png)", "\\*", "&lt;", "12", "<b>bold</b>"]
PAIRS = [("*", "*"), ("**", "**"), ("_", "_"), ("~~", "~~"), ("[", "](u)"), ("[", "][ref]")]


def random_line(draw, pairs=PAIRS):
    parts = ["Start"]
    for _ in range(draw.randint(0, 4)):
        if len(pairs) > 2 and draw.random() < 0.4:
            opening, closing = draw.choice(pairs)
            inner = [pair for pair in pairs if pair[0][0] != opening[0]]
            parts.append(f"{opening}{random_line(draw, inner)} end{closing}")
        else:
            parts.append(draw.choice(INLINE + ["<http://x.y>"] * (PAIRS[-1] in pairs)))  # No link within a link.
    return " ".join(parts)


def random_page(draw):
    blocks = ["{0}\n{1}", "# {0}", "{0}\n===", "> {0}\n> {1}", "- {0}\n  - {1}", "1. {0}  \n   {1}", "```\n{0}\n```"]
    blocks += ["| {0} | a |\n|-|-|\n| b | {1} |", "<div>\nSome text\n</div>", "***"]
    chosen = [draw.choice(blocks).format(random_line(draw), random_line(draw)) for _ in range(draw.randint(1, 5))]
    return "\n\n".join([*chosen, "[ref]: /r\n"])


@pytest.mark.parametrize("seed", range(200))
def test_no_model_can_change_the_structure(seed):
    page = random_page(draw := random.Random(seed))
    assert translated(page, str) == page
    output = translated(page, careless(draw))
    assert elements(render(output), scrambled=True) == elements(render(page), scrambled=True)
    assert "Start" not in "".join(segments(output))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">" * 100_000 + " a", "in:1: the markup is nested more than 100 deep"),
        ("a\n\n" + "*a " * 5_000 + "b" + " a*" * 5_000, "in:3: the markup is nested"),
        ("---\na: 1\nb: [\n---\n", "in:4: the front matter is not valid YAML"),
        ("# A\r\rB\r", "with CR alone"),
        ("a\n\0", "in:2: this is binary data"),
    ],
    ids=lambda value: value[:12],
)
def test_refusals(text, message):
    with pytest.raises(UserError, match=message):
        segments(text)
