import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from docmt.errors import UserError
from docmt.models.checkpoint import load_model
from tests.parity import vocabulary_of


@pytest.fixture
def folder(checkpoints, tmp_path):
    return shutil.copytree(checkpoints["m2m100"], tmp_path / "model")


def test_a_missing_weight_is_refused(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["model.encoder.layers.0.fc1.weight"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(UserError, match=r"lacks the weight model\.encoder\.layers\.0\.fc1"):
        load_model(vocabulary_of(folder))


def test_a_damaged_file_is_refused(folder):
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(UserError, match="do not load"):
        load_model(vocabulary_of(folder))


def test_code_in_a_model_folder_is_not_run(folder, tmp_path):
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for name in ("config.json", "tokenizer_config.json"):
        classes = {"AutoConfig": "custom.A", "AutoModelForSeq2SeqLM": "custom.B", "AutoTokenizer": ["custom.C", None]}
        (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | {"auto_map": classes}))
    load_model(vocabulary_of(folder))
    assert not (tmp_path / "ran").exists()
