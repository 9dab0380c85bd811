import subprocess
import sys
from pathlib import Path

import pytest


def rows_of(benchmark, options):
    command = [sys.executable, "-m", f"benchmarks.{benchmark}", *options.split()]
    output = subprocess.check_output(command, text=True, cwd=Path(__file__).parents[1])
    return [line.split() for line in output.splitlines()[2:]]


def test_the_training_benchmark_compares_equal_losses():
    options = "--model m2m100-tiny --dropout 0 --precision fp32 --peers plain batched --batch-tokens 300 --micro 200"
    rows = rows_of("train", f"{options} --warmup=0 --updates=1")[:3]
    assert [row[0] for row in rows] == ["docmt", "plain", "batched"]
    assert [float(row[-1]) for row in rows] == pytest.approx([float(rows[0][-1])] * 3, abs=2e-3)


def test_the_translation_benchmark_takes_both_sides_through_every_step():
    rows = rows_of("translate", "shape --model m2m100-tiny --lengths 20 10 --batches 1 3")
    assert [row[0] for row in rows[:3]] == ["1", "3", "best"]


def test_the_growth_benchmark_translates_each_kind_of_input(corpora, hub):
    cases = ["python", "window", "stdin", "markdown", "vtt", "folders", "tmx"]
    rows = rows_of("growth", f"formats {corpora / 'ntrex'} --sizes 30 --cases {' '.join(cases)}")
    assert [row[0] for row in rows] == cases
