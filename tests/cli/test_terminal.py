"""What a user sees in a terminal of 80 columns."""

import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

from docmt.progress import duration
from tests.commands import DOCMT, docmt, refusal


def on_terminal(*arguments, program=DOCMT, **options):
    """The lines that stay on the screen."""
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 80))
    environment = {name: value for name, value in os.environ.items() if name != "COLUMNS"} | {"TERM": "xterm"}
    with subprocess.Popen(
        [program, *arguments], stdin=device, stdout=device, stderr=device, env=environment, **options
    ):
        os.close(device)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):  # Linux ends it with an error.
            while block := stream.read(4096):
                shown += block
    rows = []
    for row in shown.decode().split("\r\n"):
        if "\x1b[1A" in row:  # A progress bar clears itself by going up a row.
            rows.pop()
        rows.append(re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", row.rpartition("\x1b[2K")[2]))
    return rows


@pytest.mark.parametrize("command", ["", "prepare", "train", "translate", "score", "contrast", "study", "export"])
def test_help_fits_and_shows_no_python(command):
    rows = on_terminal(*command.split(), "--help")
    assert rows[0].startswith(f"Usage: docmt {command}") and max(map(len, rows)) <= 80
    assert not re.search(r"[<>{}]|\[\[|\w\.\.\.$", "\n".join(rows), re.MULTILINE)


def test_the_version():
    assert re.fullmatch(r"docmt \d+\.\d+\.\d+\n", docmt("--version").stdout)


def test_prose_breaks_between_words_on_a_terminal_only(tmp_path):
    arguments = "translate", str(tmp_path), "--src", "en", "--tgt", "de"
    [line] = refusal(*arguments).splitlines()
    rows = on_terminal(*arguments)
    assert len(line) > 80 and " ".join(rows).split() == line.split()
    assert all(len(row) <= 80 for row in rows if str(tmp_path) not in row)


def test_prepare_fits_leaves_no_bar_and_names_the_next_step(toy_corpus, tmp_path):
    (tmp_path / "corpus").symlink_to(toy_corpus)
    for language in ("en", "de"):
        (tmp_path / f"loose.{language}").write_text(f"a sentence in {language}\nand one more in {language}\n")
    options = "--out data --src en --tgt de --model scratch:tiny --train corpus/train.* --train loose.*"
    rows = on_terminal("prepare", *options.split(), cwd=tmp_path)
    assert max(map(len, rows)) <= 80 and not any("━" in row for row in rows)
    assert any("without document marks" in row for row in rows)
    assert rows[-2] == "Next: docmt train data --out RUN"


def test_a_librarys_bar_under_a_spinner_leaves_nothing_and_other_text_stays():
    script = """
import sys, tqdm
from docmt.progress import log, waiting
log.setLevel("INFO")
with waiting("Loading"):
    for _ in tqdm.trange(50, mininterval=0):
        pass
    print("a warning", file=sys.stderr)
"""
    assert on_terminal("-c", script, program=sys.executable) == ["a warning", ""]


def test_durations():
    shown = [duration(seconds) for seconds in (0.04, 9.96, 99.4, 99.6, 3_590, 10_800, 400_000)]
    assert shown == ["0.0 s", "10 s", "99 s", "2 min", "1 h 0 min", "3 h 0 min", "111 h 7 min"]
