import gzip
import io
import json
import os
from pathlib import Path

import pytest

from docmt import Translator, UserError
from docmt.engines.requests import Hypothesis
from docmt.translation.files import FileTranslation
from docmt.translation.findings import Findings
from docmt.translation.reading import Reading
from docmt.translation.tasks import plan_tasks
from tests.translation.echo import echoing


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("x/deep").mkdir(parents=True)
    Path("x/a.txt").write_text("the dog\n")
    Path("x/deep/b.en").write_text("the cat\n\nthe moon\n")


def run(translator, inputs="x", output="out", overwrite=False):
    """The failures, and the lines of the report."""
    findings = Findings(report := io.BytesIO())
    tasks = plan_tasks([*map(Path, inputs.split())], output)
    failures = FileTranslation(translator, Reading(), findings, overwrite).run(tasks)
    return failures, [*map(json.loads, report.getvalue().splitlines())]


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("inputs", "option", "expected"),
    [
        ("x/a", "new", "new"),
        ("x/a", "new/", "new/a"),
        ("x/a x/b", "new", "new/a new/b"),
        ("x/a", ".", "a"),
        ("x", "new", "new/a.txt new/deep/b.en"),
        ("x/a.txt x/deep", "new", "new/a.txt new/deep/b.en"),
        ("x", "x/deep", "x/deep/a.txt"),
    ],
)
def test_where_translations_go(inputs, option, expected):
    assert [task.output for task in plan_tasks([*map(Path, inputs.split())], option)] == [*map(Path, expected.split())]


@pytest.mark.parametrize(
    ("inputs", "option", "report"),
    [("x", "x", None), ("x/a.txt", "link", None), ("x/a.txt", "new", "link"), ("x/a.txt", "new", "new")],
)
def test_nothing_is_written_over_an_input_or_twice(inputs, option, report):
    Path("link").symlink_to("x/a.txt")
    with pytest.raises(UserError, match=r"would be overwritten|would both be"):
        plan_tasks([Path(inputs)], option, reports=[report and Path(report)])


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"en": ["a"]}\n{"fr": ["b"]}', 'in.jsonl:2: there is no "en" text'), ('{"fr": ["b"]}', "but no English")],
)
def test_a_file_without_the_source_is_refused_before_the_weights_load(text, message, checkpoints):
    translator = Translator(checkpoints["nllb"], "en", "de")
    Path("in.jsonl").write_text(text)
    [failure], _ = run(translator, "in.jsonl")
    assert message in failure and "_engine" not in vars(translator)


def test_a_doubt_is_reported_in_a_file_whose_name_is_not_utf_8(checkpoints):
    Path(name := os.fsdecode(b"caf\xe9.txt")).write_text("the dog\n")
    failures, [doubt] = run(echoing(checkpoints, "none", lambda _: Hypothesis([], True)), name)
    assert not failures and doubt["file"] == "caf\ufffd.txt"


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("in.DOCX", "as HTML"), ("in.sbv", "as SRT"), ("in.po", "as TMX"), ("app_en.arb", "as TMX"), ("app.ts", "as TMX")],
)
def test_a_file_that_would_be_spoilt_as_plain_text_is_refused_as_what_it_is(name, remedy, checkpoints):
    Path(name).write_text("0:00:01.000,0:00:02.000\nthe dog\n")
    [failure], _ = run(echoing(checkpoints, "none"), name)
    assert f"{name}: docmt does not read" in failure and remedy in failure


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"Our terms\nen,de\nHello,Hallo\nYes, sir,Ja\n", "t.csv:4: the row has 3 cells"),
        ("t.csv", b"en,de\nsweet,s\xfc\xdf\n", "Windows-1252"),
        ("t.jsonl", '{"en": "the dog"}\n{"en": \n'.encode("utf-16"), "t.jsonl:2: not valid JSON"),
        ("t.xml", b"<mteval><srcset><doc><seg>a & b", "not well-formed"),
        ("t.parquet", b"PAR1 cut short", "t.parquet"),
        ("t.csv.gz", gzip.compress(b"a,b\n1,2\n"), None),
        ("t.ndjson", b'{"a": 1}', None),
        ("t.sgml", b"<book><para>the dog</para></book>", None),
        ("t.xml", b"<dataset><row/></dataset>", None),
        ("t.csv", b"id,English,Maths\n1,70,80\n", None),
        ("t.csv", b"name,language\nAnn,English\nBob,German\n", None),
        ("t.rst.txt", b"the dog", None),
        ("t.csv", b"id,age\n1,2,3\n", None),
        ("t.csv", b"name,price\ns\xfc\xdf,3\n", None),
        ("t.json", b'// Settings\n{\n"locale": "en"\n}', None),
        ("t.xml", b'---\n---\n<feed xml:lang="en"/>', None),
    ],
)
def test_a_damaged_corpus_in_a_folder_fails_but_other_damaged_data_is_copied(name, content, cause, checkpoints):
    Path("x", name).write_bytes(content)
    failures, _ = run(echoing(checkpoints, "none"))
    assert [cause in failure for failure in failures] == [True] * bool(cause)
    assert tree("out").get(name) == (None if cause else content)


def test_prose_in_an_unread_format_is_copied_with_a_warning(checkpoints, caplog):
    for name in ("a.rst", "b.rst", "settings.yml"):
        Path("x", name).write_text("the dog")
    run(echoing(checkpoints, "none"))
    assert caplog.messages[:1] == [
        "x/a.rst is not translated, like 1 more .rst file. Save it as HTML, Markdown or plain text."
    ]
    assert "settings.yml" not in caplog.text


@pytest.mark.parametrize(
    ("output", "is_refused"), [("o.xlsx", True), ("o.tsv", True), ("o.CSV.gz", False), ("o.de", False)]
)
def test_an_output_is_not_named_as_another_format(output, is_refused, checkpoints):
    Path("t.csv").write_text("en\nthe dog\n")
    failures, _ = run(echoing(checkpoints, "none"), "t.csv", output)
    assert ["its input's format" in failure for failure in failures] == [True] * is_refused
    assert Path(output).exists() != is_refused


def test_prose_about_requirements_is_translated(checkpoints):
    for name in ("system-requirements", "requirements-dev", "dev_requirements"):
        Path("x/deep", f"{name}.txt").write_text(f"the {name}\n")
    run(translator := echoing(checkpoints, "none"), "x/deep")
    assert len(translator._engine.requests) == 3


@pytest.mark.parametrize(("field", "has_context"), [("doc_id", False), ("id", True), ("note", True)])
def test_rows_of_different_documents_are_no_context_for_each_other(field, has_context, checkpoints):
    Path("t.csv").write_text(f"{field},en\na,the dog\nb,the cat\n")
    run(translator := echoing(checkpoints, "window"), "t.csv", "out.csv")
    assert any(request.may_be_empty for request in translator._engine.requests) == has_context
    assert Path("out.csv").read_text() == f"{field},en,de\na,the dog,the dog\nb,the cat,the cat\n"


def test_a_folder_keeps_its_shape_and_other_files_are_copied(checkpoints):
    for name, content in {"logo.png": b"\x89PNG\xff", "run.py": b"the door", "package.json": b'{\n"a": 1}'}.items():
        Path("x", name).write_bytes(content)
    for name in ("requirements.txt", ".hidden.md", "log.jsonl"):
        Path("x", name).write_text('{"the book": 1}')
    Path("x/run.py").chmod(0o755)
    Path("x/deep/up").symlink_to("..")
    translator = echoing(checkpoints, "none")
    assert run(translator) == ([], [])
    assert tree("out") == tree("x") and len(translator._engine.requests) == 3
    assert Path("out/run.py").stat().st_mode == Path("x/run.py").stat().st_mode


def test_an_earlier_translation_within_the_folder_is_no_input(checkpoints, caplog):
    originals = tree("x")
    caplog.set_level("INFO", "docmt")
    for output in ("x/de", "x/other"):
        assert run(echoing(checkpoints, "none"), output=output) == ([], []) and tree(output) == originals
    assert "Left out 2 files" in caplog.text
    with pytest.raises(UserError, match="Every file is docmt's own translation"):
        run(echoing(checkpoints, "none"), "x/de")


def test_a_bad_file_stops_no_other_and_a_rerun_does_only_what_is_left(checkpoints):
    Path("x/bad.txt").write_bytes(b"caf\xe9\n")
    [failure], _ = run(echoing(checkpoints, "none"))
    assert failure.startswith("x/bad.txt:1:") and tree("out").keys() == {"a.txt", "deep/b.en"}

    Path("x/bad.txt").write_text("the door\n")
    Path("x/a.txt").write_text("the book\n")
    translator = echoing(checkpoints, "none")
    assert run(translator) == ([], []) and tree("out") == tree("x")
    assert len(translator._engine.requests) == 2

    with_other_options = echoing(checkpoints, "none", beam=2)
    run(with_other_options)
    assert len(with_other_options._engine.requests) == 4


def test_an_edited_or_foreign_output_is_replaced_only_on_request(checkpoints):
    Path("out").mkdir()
    Path("out/a.txt").write_text("mine\n")
    assert len(run(echoing(checkpoints, "none"))[0]) == 1
    Path("out/deep/b.en").write_text("edited\n")
    failures, _ = run(echoing(checkpoints, "none"))
    assert len(failures) == 2 and all("--overwrite" in failure for failure in failures)
    assert tree("out") == {"a.txt": b"mine\n", "deep/b.en": b"edited\n"}
    assert run(echoing(checkpoints, "none"), overwrite=True) == ([], []) and tree("out") == tree("x")


def test_an_edit_during_the_call_is_kept_too(checkpoints):
    def edit(_):
        Path("out").write_text("mine\n")

    [failure], _ = run(echoing(checkpoints, "none", edit), "x/a.txt")
    assert "left alone" in failure and Path("out").read_text() == "mine\n"


def test_doubts_are_reported_by_line_even_when_the_file_is_skipped(checkpoints, caplog):
    def fails_on_the_moon(request):
        return "moon" in translator.vocabulary.decode(request.source) and Hypothesis([], True)

    translator = echoing(checkpoints, "window", fails_on_the_moon)
    doubt = {"file": "x/deep/b.en", "line": 3, "problem": "is empty", "source": "the moon", "translation": "the moon"}
    assert run(translator) == ([], [doubt]) == run(echoing(checkpoints, "window"))
    assert 'x/deep/b.en:3: the translation of "the moon" is empty.' in caplog.text
