import subprocess
import sys
from pathlib import Path


def rows_of(script, *arguments):
    command = [sys.executable, "-m", f"benchmarks.{script}", *arguments]
    output = subprocess.check_output(command, text=True, cwd=Path(__file__).parents[2])
    return [line.split() for line in output.splitlines()[2:]]


def test_links_in_recut_news_are_precise(corpora):
    rows = rows_of("alignment", corpora / "wmt-news", "--long=5000")
    assert len(rows) == 3
    for *_, precision, recall, _ in rows:
        assert float(precision.rstrip("%")) >= 99.5 and float(recall.rstrip("%")) >= 90


def test_the_scaling_benchmark_runs_both_commands(corpora):
    options = "--sizes=200", "--cases=tmx", "--model=scratch:tiny"
    [[case, *figures]] = rows_of("scaling", corpora / "ntrex", *options)
    assert case == "tmx" and len(figures) == 4 and min(map(float, figures)) > 0


def test_the_speed_benchmark_runs_the_command(checkpoints):
    [[pairs, *_, memory]] = rows_of("prepare", "400", "--alone", "--model", checkpoints["t5"])
    assert pairs == "400" and 0 < float(memory) < 2
