"""Running the installed command as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

DOCMT = Path(sys.executable).with_name("docmt")


def docmt(*arguments, stdin="", status=0, **options):
    command = [DOCMT, *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def refusal(*arguments, **options):
    """The message of a command that must exit with 2 and print no result."""
    result = docmt(*arguments, status=2, **options)
    assert result.stdout == ""
    return result.stderr


def imported_by(*arguments, **options):
    lines = docmt(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, **options).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
