"""Every format on public documents, and on noise."""

import random
import unicodedata
from contextlib import suppress
from functools import partial

import pytest

from docmt import UserError
from docmt.endings import markup_format_of
from docmt.markup import MARKUP_READERS
from tests.commands import docmt
from tests.markup.structure import elements, render
from tests.markup.test_subtitles import assert_same_cues
from tests.translation.stand_in import careless, translate_file

NOISE = [*"<>{}[]()*_`~$|#-!\\&:\"'= \n\n\t\r\ufdd0", "word", "é字", "<a ", "<b>", "</b>", "<pre>", "<!--"]
NOISE += ["<![", "    "]
NOISE += ["---\n", "```\n", ":::", "!!! a", "](u)", "{{", "}}", "title=", "title: ", "<m1>", "{m1}", "import "]
NOISE += ["\n00:01.000 --> 00:02.000\n", "[a]", "\n[a]: b\n", "> ", "- ", "|a|\n|-|\n", "<v A>", "<i>", "</i>"]
NOISE += ["<00:01.500>", "<c>", "<rt>", "<br>", "{\\i1}", "A: ", "♪", "\u0301", "\x1b[0m", ". ", "“", "www.", "[^a]"]
NOISE += ["<head>", "<meta charset=>", "<p translate=no>", "<?xml encoding='a'?>", "+++\n", "<%", "$$", "X1", "&#0;"]


@pytest.mark.parametrize("name", MARKUP_READERS)
def test_noise_is_refused_or_comes_back_whole(name):
    draw, read = random.Random(0), 0
    for _ in range(400):
        start = "WEBVTT\n" * (name == "vtt") + "\n00:01.000 --> 00:02.000\n" * (name in ("srt", "vtt"))
        data = unicodedata.normalize("NFC", start + "".join(draw.choices(NOISE, k=draw.randrange(40)))).encode()
        with suppress(UserError):
            file = MARKUP_READERS[name]("in", data)
            assert translate_file(file, str) == data
            translate_file(file, careless(draw))
            read += 1
    assert read > 300


SAMPLES = {
    "markdown": "---\ntitle: The café\n---\nA **naïve** plan,\nand more.\n\n| José |\n|---|\n",
    "html": "<title>The café</title>\n<p>A <b>naïve</b> plan,\nand more.</p>\n",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\nThe café\n<i>is</i>\n\n2\n00:00:02,000 --> 00:00:03,000\nnaïve.\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nThe café\nis\n\n00:02.000 --> 00:03.000\nnaïve.\n",
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("encoding", "change"),
    [
        ("utf-8-sig", lambda text: text.replace("\n", "\r\n")),
        ("utf-16", str.rstrip),
        ("utf-16-be", lambda text: f"\n{text}\n\n"),
        ("utf-8", partial(unicodedata.normalize, "NFD")),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_ones_result(name, encoding, change):
    def words(text, encoding):
        return translate_file(MARKUP_READERS[name]("in", text.encode(encoding)), str.upper).decode(encoding).split()

    assert words(change(SAMPLES[name]), encoding) == words(SAMPLES[name], "utf-8")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_legacy_encoding_is_named(name):
    with pytest.raises(UserError, match=r"in:\d: .* Windows-1252"):
        MARKUP_READERS[name]("in", SAMPLES[name].encode("cp1252"))


def public_documents(corpora):
    pages = {path.name: path.read_bytes() for path in (corpora / "markdown").glob("*.md*")}
    pages |= {f"{name}.html": render(page.decode()).encode() for name, page in pages.items()}
    subtitles = {f"{path.parent.name}/{path.name}": path.read_bytes() for path in corpora.glob("srt/*/*.srt")}
    assert (len(pages), len(subtitles)) == (6, 12)
    return pages | {name: data for name, data in subtitles.items() if not name.startswith("fr/03")}


def assert_same_structure(name, original, output, scrambled=False):
    before, after = (data.decode("utf-8-sig") for data in (original, output))
    if name.endswith(".srt"):
        assert_same_cues(before, after)
    else:
        as_html = str if name.endswith(".html") else render
        assert elements(as_html(after), scrambled) == elements(as_html(before), scrambled)


def test_public_documents_come_back_whole_from_any_model(corpora, tmp_path):
    for name, data in public_documents(corpora).items():
        file = MARKUP_READERS[markup_format_of(tmp_path / name)](name, data)
        languages = {"fr": ("fr", "de"), "zh": ("zh", "ja")}.get(name[:2], ("en", "de"))
        assert translate_file(file, str, *languages) == data
        assert_same_structure(name, data, translate_file(file, careless(random.Random(0)), *languages), scrambled=True)


def test_t5_small_translates_a_folder_of_public_documents(corpora, hub, tmp_path):
    documents = {name.removeprefix("en/"): data for name, data in public_documents(corpora).items()}
    documents = {name: data for name, data in documents.items() if "/" not in name}
    (tmp_path / "in").mkdir()
    for name, data in documents.items():
        (tmp_path / "in" / name).write_bytes(data)
    options = "--src", "en", "--tgt", "de", "--beam", 1
    docmt("translate", "google-t5/t5-small", tmp_path / "in", "-o", tmp_path / "out", *options)
    for name, data in documents.items():
        output, read = (tmp_path / "out" / name).read_bytes(), MARKUP_READERS[markup_format_of(tmp_path / name)]
        assert_same_structure(name, data, output)
        before, after = (read(name, text).documents("en")[0].segments for text in (data, output))
        assert len(set(before) & set(after)) < 0.3 * len(set(before))
        assert len(" ".join(after)) > len(" ".join(before)) and (name.endswith(".srt") or len(after) == len(before))
