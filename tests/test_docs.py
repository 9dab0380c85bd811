"""The README and the manual name only commands, options, modules and pages that exist."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from docmt.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = typer.main.get_command(app).commands
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# What each command must be given, for a mention of a few of its options to parse.
REQUIRED = {
    "prepare": "--out DATA --src en --tgt de --train FILE",
    "train": "DATA --out RUN",
    "translate": "MODEL",
    "score": "",
    "study": "DATA --out DIR",
}

pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def inline_code(page):
    return re.findall(r"`([^`]+)`", prose(page))


def parse(command, *arguments):
    COMMANDS[command].make_context(command, list(arguments))


def test_commands_parse(page):
    scripts = [text for kind, text in FENCED.findall(page.read_text(encoding="utf-8")) if kind == "sh"]
    lines = [line for script in scripts for line in script.replace("\\\n", " ").splitlines()]
    lines += [code for code in inline_code(page) if len(code.split()) > 2]
    for line in lines:
        if found := re.search(r"(?:^|\| |-m |--module )docmt ([a-z]+ .*)", line):
            parse(*shlex.split(found[1], comments=True))


def test_a_mention_has_its_commands_options(page):
    for command, *options in map(str.split, inline_code(page)):
        if command in REQUIRED and options and options[0].startswith("--"):
            known = {name for option in COMMANDS[command].params for name in option.opts}
            assert {word for word in options if word.startswith("--")} <= known
            if not options[-1].startswith("--"):
                parse(command, *REQUIRED[command].split(), *options)


def test_a_lone_option_belongs_to_a_command_or_a_benchmark(page):
    known = {
        name for each in COMMANDS.values() for option in each.params for name in option.opts + option.secondary_opts
    }
    known |= {"--help", "--version"}
    known |= {name for path in ROOT.glob("benchmarks/*.py") for name in re.findall(r'"(--[\w-]+)"', path.read_text())}
    known |= {"--paired-bs"}  # sacreBLEU's.
    named = {name for code in inline_code(page) if code.startswith("--") for name in re.findall(r"--\w[\w-]*", code)}
    assert named <= known


def test_modules_exist(page):
    packages = "|".join(path.parent.name for path in ROOT.glob("docmt/*/__init__.py"))
    for code in inline_code(page):
        if re.fullmatch(rf"({packages})/([\w/-]+(/|\.py|\.toml))?", code):
            assert (ROOT / "docmt" / code).exists()
    for module in re.findall(r"python -m (benchmarks\.\w+)", page.read_text(encoding="utf-8")):
        assert (ROOT / f"{module.replace('.', '/')}.py").exists()


def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], link
