import subprocess
import sys
from pathlib import Path

import pytest


def test_the_training_benchmark_compares_equal_losses():
    script = Path(__file__).parents[1] / "benchmarks/train.py"
    options = "--model m2m100-tiny --dropout 0 --precision fp32 --peers plain batched --batch-tokens 300 --micro 200"
    command = [sys.executable, script, *options.split(), "--warmup=0", "--updates=1"]
    rows = [line.split() for line in subprocess.check_output(command, text=True).splitlines()[2:5]]
    assert [row[0] for row in rows] == ["docmt", "plain", "batched"]
    assert [float(row[-1]) for row in rows] == pytest.approx([float(rows[0][-1])] * 3, abs=2e-3)


def test_the_translation_benchmark_takes_both_sides_through_every_step():
    script = Path(__file__).parents[1] / "benchmarks/translate.py"
    options = "shape --model m2m100-tiny --lengths 20 10 --batches 1 3"
    lines = subprocess.check_output([sys.executable, script, *options.split()], text=True).splitlines()
    assert [line.split()[0] for line in lines[2:5]] == ["1", "3", "best"]
