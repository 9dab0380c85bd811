"""A run's figures, written to `log.jsonl` and for TensorBoard."""

import json
import math
from pathlib import Path
from typing import Any

from tensorboardX import SummaryWriter

from docmt.staging import write_text


class MetricsLog:
    def __init__(self, run: Path, resumed_after: int) -> None:
        """What was logged after that update is about to happen again, and is dropped."""
        self._path = run / "log.jsonl"
        # What follows the last line break was cut off by a crash.
        lines = self._path.read_text().split("\n")[:-1] if resumed_after and self._path.exists() else []
        write_text(self._path, "".join(f"{line}\n" for line in lines if json.loads(line)["update"] <= resumed_after))
        self._board = SummaryWriter(str(run / "tensorboard"), purge_step=resumed_after + bool(resumed_after))

    def write(self, update: int, figures: dict[str, Any]) -> None:
        """JSON has no NaN, so a number that is not finite is logged as null."""
        finite = {name: value for name, value in figures.items() if value is not None and math.isfinite(value)}
        with self._path.open("a") as stream:
            stream.write(json.dumps({"update": update} | dict.fromkeys(figures) | finite) + "\n")
        for name, value in finite.items():
            self._board.add_scalar(name, float(value), update)

    def close(self) -> None:
        self._board.close()
