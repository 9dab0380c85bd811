import csv
import gzip
import io
import json
import random

import pyarrow
import pyarrow.parquet
import pytest

from docmt.errors import UserError
from docmt.formats import READERS, read_file
from docmt.formats.fields import Regions
from docmt.formats.tables import Table
from docmt.formats.tmx import Tmx
from tests.formats.samples import segments


@pytest.mark.parametrize(
    "text",
    [
        "doc;en;de\na;One, two;Eins\na;b;Zwei\nb;c;Drei\n",
        "My corpus\n\n DOC_ID , English , Target (de-DE) \na,x,Eins\n,,\n\na,y,Zwei\nb,z,Drei\n",
        "sep=|\nid|text_en|text_deu_Latn|\na|x|Eins|\na|y|Zwei|\nb|z|Drei|\n",
        '"id"\t"document"\t"de"\n"1"\t"a"\t"Eins"\n"2"\t"a"\t"Zwei"\n"3"\t"b"\t"Drei"\n',
        "Hi\tEins\nYes\tZwei\n\t\nc\tDrei\n\n",
        "doc,target,en,de\na,web,x,Eins\na,web,y,Zwei\nb,print,z,Drei\n",
        "Project:,Manual,2024\ndoc,en,de\na,x,Eins\na,y,Zwei\nb,z,Drei\n",
        "From:,English,\nInto:,German,draft\n,,\ndoc,en,de\na,x,Eins\na,y,Zwei\nb,z,Drei\n",
        "doc,source,target\na,x,Eins\na,y,Zwei\nb,z,Drei\n",
    ],
)
def test_tables_as_people_write_them(text):
    file = Table("news.en-de.tsv", text.encode())
    assert segments(file) == [["Eins", "Zwei"], ["Drei"]]
    written = file.translated([["1", "2"], ["3"]], "de", "en")
    assert segments(Table("news.en-de.tsv", written.encode()), "en") == [["1", "2"], ["3"]]


@pytest.mark.parametrize("ids", ["1234", "1212"])
def test_sentence_numbers_mark_no_documents(ids):
    file = Table("f", ("id,de\n" + "".join(f"{number},x\n" for number in ids)).encode())
    assert (file.marked, segments(file)) == (False, [["x"] * 4])


def test_quotation_marks_in_a_corpus_stay():
    cells = ['"Ja."', '"Offen', 'und zu", sagte er.', '"A" und "B"']
    assert segments(Table("f", ("en\tde\n" + "".join(f"x\t{cell}\n" for cell in cells)).encode())) == [cells]


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("seed", range(10))
def test_what_a_spreadsheet_saves_reads_back(separator, seed):
    draw, text = random.Random(seed), io.StringIO()
    cells = ["a" + "".join(draw.choices(['"', "\n", "\t", ",", ";", " b", "c"], k=3)) for _ in range(5)]
    csv.writer(text, delimiter=separator).writerows([["en", "de"], *(["x", cell] for cell in cells)])
    assert segments(Table("f", text.getvalue().encode())) == [cells]


def test_a_translation_does_not_become_a_formula():
    written = Table("f", b"en,note\nsum,\n- Yes,\n").translated([["=SUM(A1)", "- Ja"]], "en", "de")
    assert written == "en,note,de\nsum,,'=SUM(A1)\n- Yes,,- Ja\n"


@pytest.mark.parametrize(("doc_id", "ids"), [("Key:[^:]+", ["a", "b"]), ("other", None), ("key:^(.):", ["a", "b"])])
def test_doc_id_takes_part_of_a_field(doc_id, ids):
    file = Table("f", b"key,de\na:1,x\na:2,y\nb:1,z\n", doc_id)
    assert [document.id for document in file.documents("de")] == (ids or [None])


@pytest.mark.parametrize(("doc_id", "message"), [("key:(", "not a regular expression"), ("key:z", "f:2: key .a. does")])
def test_a_doc_id_that_does_not_fit_is_refused(doc_id, message):
    with pytest.raises(UserError, match=message):
        Table("f", b"key,de\na,x\n", doc_id)


@pytest.mark.parametrize("ending", ["parquet", "parquet.gz"])
@pytest.mark.parametrize(
    "rows",
    [
        [{"id": "a", "de": ["Eins", "Zwei"], "fr": None}, {"id": "b", "de": ["Drei"], "fr": ["Trois"]}],
        [{"doc": doc, "translation": {"de": text}} for doc, text in [(1, "Eins"), (1, "Zwei"), (2, "Drei")]],
    ],
)
def test_parquet_reads_and_writes_both_layouts(rows, ending, tmp_path):
    path, table = tmp_path / f"x.{ending}", pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table.append_column("year", pyarrow.array([9] * len(rows), pyarrow.int8())), path)
    if ending.endswith("gz"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    file = read_file(path)
    assert segments(file) == [["Eins", "Zwei"], ["Drei"]]
    written = file.translated([["One", "Two"], ["Three"]], "de", "en")
    assert segments(READERS["parquet"]("f", written), "en") == [["One", "Two"], ["Three"]]
    assert pyarrow.parquet.read_schema(io.BytesIO(written)).field("year").type == pyarrow.int8()


def test_id_is_indonesian_only_under_translation():
    file = READERS["jsonl"]("f", b'{"id": "7", "translation": {"mt": "Iva.", "id": "Ya."}}')
    assert (file.languages, segments(file, "id")) == (["mt", "id"], [["Ya."]])


def test_tmx_codes_are_placeholders_and_come_back():
    bold, picture = '<bpt i="{0}" x="1">&lt;b></bpt>{1}<ept i="{0}">&lt;/b></ept>', '<ph x="2">&lt;img></ph>'
    english = f"Press {bold.format(1, 'Save')} <hi>or</hi> {picture}, not {{1}}."
    french = f"{picture} ou {bold.format(7, 'Garder')}"
    variants = f'<tuv xml:lang="EN-US"><seg>{english}</seg></tuv><tuv lang="fr-FR"><seg>{french}</seg></tuv>'
    file = Tmx("f", f'<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><body><tu>{variants}</tu></body></tmx>'.encode())
    assert segments(file, "en") == [["Press {2}Save{3} {4}or{5} {6}, not {1}."]]
    assert segments(file, "fr") == [["{6} ou {2}Garder{3}"]]
    written = file.translated([["{5}{6} {4}&{5} {2}Sichern{3} {1}"]], "en", "de")
    assert '<!DOCTYPE tmx SYSTEM "tmx14.dtd">' in written
    assert f"<seg>{picture} <hi>&amp;</hi> {bold.format(1, 'Sichern')} {{1}}</seg>" in written.replace("&gt;", ">")


@pytest.mark.parametrize("separator", "\t;")
@pytest.mark.parametrize("line", ["Well, yes, no, maybe.", "We speak Dutch, French, German, Italian, and more."])
@pytest.mark.parametrize("title", ["", "English\n", "Corpus, English, French\n"])
def test_commas_in_a_sentence_make_no_header(separator, line, title):
    rows = [["doc", "de"], ["a", "Eins, zwei"], ["a", line], ["b", "Drei, vier"]]
    text = title + "".join(separator.join(row) + "\n" for row in rows)
    assert segments(Table("f", text.encode())) == [["Eins, zwei", line], ["Drei, vier"]]


@pytest.mark.parametrize("below", ["", "Bye,Tschüss\n"])
def test_a_row_with_a_stray_comma_is_an_error_and_no_header(below):
    with pytest.raises(UserError, match="f:3: the row has 3 cells"):
        Table("f", f"en,de\nHello,Hallo\nYes, sir,Ja\n{below}".encode())


def test_commas_in_a_sentence_give_no_header_to_a_table_without_one():
    text = "Hello.\tHallo.\nIn French, German, or so.\tJa, gut.\nBye, you.\tTschüss.\n"
    assert segments(Table("x.en-de.tsv", text.encode())) == [["Hallo.", "Ja, gut.", "Tschüss."]]


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [
        ("f.csv", 'en\n"Hi, you."\nBye.\n', 'en,de\n"Hi, you.",1\nBye.,2\n'),
        ("f.csv", "en\nHi, you.\nBye.\n", "en;de\nHi, you.;1\nBye.;2\n"),
        ("f.tsv", "en\nHi, you.\nBye.\n", "en\tde\nHi, you.\t1\nBye.\t2\n"),
        ("f.tsv", 'en\tde\n"Hi, you."\t\nBye.\t\n', "en\tde\nHi, you.\t1\nBye.\t2\n"),
    ],
)
def test_what_excel_saves_of_one_filled_column(name, text, written):
    file = Table(name, text.encode())
    assert segments(file, "en") == [["Hi, you.", "Bye."]]
    assert file.translated([["1", "2"]], "en", "de") == written


def test_a_space_that_keeps_a_cell_from_being_a_formula_stays():
    assert Table("f", b"en,note\n =a, =1+1\n").translated([["=b"]], "en", "de") == "en,note,de\n =a, =1+1,'=b\n"


@pytest.mark.parametrize("names", ["de_id,de_file,de_text", "de_mt,de_note,German", "DE_ID,de_no,de-AT"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_field_about_a_language_is_not_its_text(names, step):
    row = dict(list(zip(names.split(","), ["7", "x", "Eins"], strict=True))[::step])
    for file in (
        Table("f", f"{','.join(row)}\n{','.join(row.values())}\n".encode()),
        READERS["jsonl"]("f", json.dumps(row).encode()),
    ):
        assert (file.languages, segments(file)) == (["de"], [["Eins"]])


def test_languages_as_localisation_tools_name_them():
    header = "Key,English (notes),English(en),German (Austria),Chinese (Traditional),French (fr-CA),Dutch (de)\n"
    file = Table("f", f"{header}k,n,One,Eins,一,Un,x\n".encode())
    assert (file.languages, segments(file, "en")) == (["en", "de", "zh-Hant", "fr"], [["One"]])


def test_a_list_beside_sentences_makes_no_document():
    file = READERS["jsonl"]("f", b'{"en": "One", "de": "Eins", "ner": ["O"], "ids": [4, 2]}')
    assert (file.languages, file.marked, segments(file)) == (["en", "de"], False, [["Eins"]])


def test_source_and_target_keys_take_the_pair_in_the_files_name():
    file = READERS["jsonl"]("news.en-de.jsonl", b'{"src": "One", "tgt": "Eins"}')
    assert (file.languages, segments(file)) == (["en", "de"], [["Eins"]])
    assert json.loads(file.translated([["1"]], "en", "de")) == {"src": "One", "tgt": "1"}


def test_a_null_translation_is_an_empty_row():
    table, stream = pyarrow.table({"translation": [None, {"de": "Eins"}, None]}), io.BytesIO()
    pyarrow.parquet.write_table(table, stream)
    file = READERS["parquet"]("f", stream.getvalue())
    assert segments(file) == [["", "Eins", ""]]
    assert segments(READERS["parquet"]("f", file.translated([["", "One", ""]], "de", "en")), "en") == [["", "One", ""]]


def parquet(columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), stream := io.BytesIO())
    return READERS["parquet"]("f", stream.getvalue())


def test_parquet_passes_over_columns_that_python_cannot_hold():
    times = pyarrow.array([1, 2], pyarrow.timestamp("ns")), pyarrow.array([2**60] * 2, pyarrow.timestamp("ms"))
    file = parquet({"de": [["Eins"], None], "created": times[0], "expires": times[1]})
    table = pyarrow.parquet.read_table(io.BytesIO(file.translated([["One"], [""]], "de", "en")))
    assert table["en"].to_pylist() == [["One"], None] and table["created"].chunk(0) == times[0]


def test_what_pandas_writes_as_json():
    rows = [("a", "One", "Eins"), ("a", "2024", 2024), (float("nan"), "Two", "Zwei")]
    lines = [json.dumps({"doc": doc, "no": 1, "en": en, "de": de}) for doc, en, de in rows]
    file = READERS["jsonl"]("f", "\n".join([*lines, "{}", lines[2]]).encode())
    assert (file.languages, segments(file)) == (["en", "de"], [["Eins", "2024"], ["Zwei"], [""], ["Zwei"]])


def test_a_row_without_the_source_keeps_its_translation():
    assert Table("f", b"en,de\na,\n,B\n").translated([["A", ""]], "en", "de") == "en,de\na,A\n,B\n"


VARIETIES = {"en": "bus", "pt-PT": "autocarro", "pt-BR": "ônibus"}
VARIANTS = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in VARIETIES.items())


WITH_TWO_REGIONS = pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("csv", f"English,Portuguese (Portugal),Portuguese (Brazil)\n{','.join(VARIETIES.values())}\n"),
        ("csv", f"{','.join(VARIETIES)}\n{','.join(VARIETIES.values())}\n"),
        ("jsonl", json.dumps(VARIETIES)),
        ("jsonl", json.dumps({"Translation": VARIETIES})),
        ("tmx", f"<tmx><body><tu>{VARIANTS}</tu></body></tmx>"),
    ],
    ids=range(5),
)


@WITH_TWO_REGIONS
@pytest.mark.parametrize(("spelling", "tag", "other"), [("pt_br", "pt-BR", "pt-PT"), ("por-PT", "pt-PT", "pt-BR")])
def test_the_users_region_is_read_and_written(kind, text, spelling, tag, other):
    file = READERS[kind]("f", text.encode(), None, regions := Regions.named_in("en_XX", spelling))
    file.check_holds("pt", "")
    assert segments(file, "pt") == [[VARIETIES[tag]]]
    written = file.translated([["novo"]], "en", "pt")
    assert VARIETIES[other] in written
    assert VARIETIES[tag] not in written
    assert segments(READERS[kind]("f", written.encode(), None, regions), "pt") == [["novo"]]


def tmx_of(*units):
    variants = (
        "".join(f'<tuv xml:lang="{code}"><seg>{VARIETIES[code]}</seg></tuv>' for code in unit) for unit in units
    )
    return f"<tmx><body>{''.join(f'<tu>{unit}</tu>' for unit in variants)}</body></tmx>"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("csv", "en,pt-PT\nbus,autocarro\n"),
        ("jsonl", '{"en": "bus", "pt-PT": "autocarro"}'),
        ("tmx", tmx_of(["en", "pt-PT"])),
    ],
    ids=range(3),
)
def test_another_region_is_read_for_want_of_the_users_and_never_replaced(kind, text):
    file = READERS[kind]("f", text.encode(), None, Regions.named_in("pt-BR"))
    assert segments(file, "pt") == [["autocarro"]]
    written = file.translated([["novo"]], "en", "pt").encode()
    for tag, expected in {"pt-PT": "autocarro", "pt-BR": "novo"}.items():
        assert segments(READERS[kind]("f", written, None, Regions.named_in(tag)), "pt") == [[expected]]


def test_a_memory_with_the_users_region_keeps_other_regions_units_out():
    file = Tmx("f", tmx_of(["en", "pt-PT"], ["en", "pt-BR"]).encode(), None, Regions.named_in("pt-BR"))
    assert segments(file, "pt") == [["", "ônibus"]]


@WITH_TWO_REGIONS
def test_neither_of_two_regions_stands_for_its_language(kind, text):
    file = READERS[kind]("f", text.encode())
    file.check_holds("en", "")
    names = r"Portuguese \(Portugal\), Portuguese \(Brazil\)" if "Brazil" in text else "pt-PT, pt-BR"
    with pytest.raises(UserError, match=f"(?i)more than once: {names}"):
        file.check_holds("pt", "")
    written = file.translated([["novo"]], "en", "pt")
    assert all(old in written for old in VARIETIES.values())
    (file := READERS[kind]("f", written.encode())).check_holds("pt", "")
    assert segments(file, "pt") == [["novo"]]


def test_neither_of_two_columns_of_one_name_is_replaced():
    written = Table("f", b"en,de,de\nbus,Bus,Car\n").translated([["neu"]], "en", "de")
    assert written == "en,de,de,de\nbus,Bus,Car,neu\n"


def test_ids_that_group_nothing_lead_to_the_expression_that_does(caplog):
    table = b"key,de\nnews_1:1,x\nnews_1:2,y\nnews_2:1,z\n"
    assert not Table("f", table, "key").marked
    assert segments(Table("f", table, caplog.text.split("'")[1])) == [["x", "y"], ["z"]]


@pytest.mark.parametrize(
    "text",
    [
        "id,source_lang,target_lang,source,target\n1,en,de,The house.,\n2,en,de,The door.,\n",
        "source_lang,target_lang\nen,de\nen,de\n",
        "Setting,Default,Comment\nmenu language,English,No\ncolour,dark red,Perhaps\n",
    ],
)
def test_a_row_whose_values_are_languages_is_no_header(text):
    with pytest.raises(UserError, match="no header names a language"):
        Table("f.csv", text.encode())


def test_a_language_menu_is_no_header_for_a_table_that_needs_none():
    text = "Open file\tDatei öffnen\n\nEnglish\tDeutsch\nQuit now\tBeenden\n"
    assert segments(Table("ui.en-de.tsv", text.encode())) == [["Datei öffnen"], ["Deutsch", "Beenden"]]


@pytest.mark.parametrize("title", ["Project:,Manual\n", "Manual,second edition\n", "Manual,second edition,2024\n\n"])
def test_a_title_may_be_as_wide_as_the_table(title):
    assert segments(Table("f.csv", f"{title}en,de\nHello,Hallo\n".encode())) == [["Hallo"]]


@pytest.mark.parametrize("rows", ["Hello, my friend.,\n", "It costs 1,000 euros.,\nBye.,\n"])
def test_a_stray_comma_does_not_shift_text_into_an_empty_target(rows):
    with pytest.raises(UserError, match="f:2: the row has 3 cells"):
        Table("f", f"en,de\n{rows}".encode())


def test_every_row_may_end_in_a_separator():
    assert segments(Table("f", b"en,de\nHello,Hallo,\nYes please,Ja bitte,\n")) == [["Hallo", "Ja bitte"]]
