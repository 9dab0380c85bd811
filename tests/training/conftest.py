import json
import random

import pytest

from docmt.corpus.dataset import Dataset
from docmt.corpus.gathering import Languages, SplitFiles
from docmt.corpus.prepare import prepare
from tests.toy_task import LANGUAGES, toy_document


@pytest.fixture
def small_dataset(tmp_path):
    """Prepares five training documents for a model. The second lacks a French sentence and the third all."""

    def build(model):
        draw = random.Random(1)
        columns = (map(list, zip(*toy_document(draw), strict=True)) for _ in range(6))
        documents = [dict(zip(LANGUAGES, sides, strict=True)) for sides in columns]
        documents[1]["fr"][2] = ""
        del documents[2]["fr"]
        documents[3]["de"][0] += " ☃"  # No vocabulary here has it.
        files = {}
        for split, part in {"train": documents[:5], "dev": documents[5:]}.items():
            (tmp_path / f"{split}.jsonl").write_text("\n".join(map(json.dumps, part)))
            files[split] = SplitFiles([str(tmp_path / f"{split}.jsonl")])
        prepare(tmp_path / "data", files, Languages("en", "de", ["fr"]), str(model), seed=1)
        return Dataset(tmp_path / "data")

    return build
