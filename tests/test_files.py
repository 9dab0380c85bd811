import pytest

from docmt.errors import UserError
from docmt.files import staged, write_text
from docmt.stored import Record


def test_a_failed_write_leaves_what_was_there(tmp_path):
    write_text(tmp_path / "data/kept.txt", "old")
    for target in (tmp_path / "data", tmp_path / "new/folder"):
        with pytest.raises(KeyboardInterrupt), staged(target) as draft:
            write_text(draft / "kept.txt", "new")
            raise KeyboardInterrupt
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["data", "kept.txt"]
    assert (tmp_path / "data/kept.txt").read_text() == "old"


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 2}', "Upgrade docmt"), ("{", "damaged"), ("[]", "damaged"), ("{}", "damaged")]
)
def test_a_newer_or_damaged_record_is_refused(text, message, tmp_path):
    write_text(tmp_path / "record.json", text)
    with pytest.raises(UserError, match=message):
        Record.read(tmp_path / "record.json")
