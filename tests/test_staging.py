import subprocess
import sys

import pytest

from docmt.errors import UserError
from docmt.staging import staged, write_text
from docmt.stored import Record


def test_a_failed_write_leaves_what_was_there(tmp_path):
    write_text(tmp_path / "data/kept.txt", "old")
    for target in (tmp_path / "data", tmp_path / "new/folder"):
        with pytest.raises(KeyboardInterrupt), staged(target) as draft:
            write_text(draft / "kept.txt", "new")
            raise KeyboardInterrupt
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["data", "kept.txt"]
    assert (tmp_path / "data/kept.txt").read_text() == "old"


WRITER = """
import pathlib, sys
from docmt.staging import staged
with staged(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("draft")
    print(flush=True)
    sys.stdin.read()
"""


def test_a_killed_writers_draft_is_removed_and_a_living_ones_stays(tmp_path):
    def start():
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        writer = subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "out"], **pipes)
        writer.stdout.readline()
        return writer

    with start() as living, start() as killed:
        killed.kill()
        killed.wait()
        write_text(tmp_path / "out", "new")
        assert len(list(tmp_path.iterdir())) == 2
    assert living.returncode == 0
    assert [path.read_text() for path in tmp_path.iterdir()] == ["draft"]


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 2}', "Upgrade docmt"), ("{", "damaged"), ("[]", "damaged"), ("{}", "damaged")]
)
def test_a_newer_or_damaged_record_is_refused(text, message, tmp_path):
    write_text(tmp_path / "record.json", text)
    with pytest.raises(UserError, match=message):
        Record.read(tmp_path / "record.json")
