from dataclasses import replace

import pytest
import torch
import transformers

from docmt.models.architecture import read_architecture
from docmt.models.packing import pack
from docmt.models.precision import DTYPES
from docmt.models.transformer import Transformer
from docmt.training.cluster import join_cluster
from docmt.training.ds_config import device_shares, read_ds_config
from docmt.training.footprint import Footprint
from docmt.training.job import set_up
from docmt.training.run import Run

GIB = 2**30
M2M100_418M = transformers.M2M100Config()
NLLB_3B = transformers.M2M100Config(
    vocab_size=256_206, d_model=2048, encoder_layers=24, decoder_layers=24, encoder_ffn_dim=8192, decoder_ffn_dim=8192
)


@pytest.mark.parametrize(
    ("config", "gpus", "gib", "expected"),
    [
        (M2M100_418M, 1, 80, "zero1"),
        (M2M100_418M, 1, 12, "zero2-offload"),
        (NLLB_3B, 8, 80, "zero1"),
        (NLLB_3B, 8, 48, "zero2"),
        (NLLB_3B, 16, 32, "zero3"),
        (NLLB_3B, 1, 24, "zero3-offload"),
    ],
    ids=lambda value: str(getattr(value, "d_model", value)),
)
def test_the_lightest_config_that_fits(config, gpus, gib, expected):
    assert Footprint(read_architecture(config, True), "fp16").lightest_config(gpus, gib * GIB) == expected


def test_any_config_is_sized_by_what_it_shares_and_offloads():
    shipped = ["zero1", "zero2", "zero3", "zero2-offload", "zero3-offload"]
    own = [{"stage": 3, "offload_optimizer": {"device": device}} for device in ("nvme", "none")]
    configs = [*map(read_ds_config, shipped), *({"zero_optimization": zero} for zero in own)]
    shares = [[4 * share for share in device_shares(config, ranks=4)] for config in configs]
    assert shares == [[4, 4, 1], [4, 1, 1], [1, 1, 1], [4, 0, 0], [0, 0, 0], [1, 0, 0], [1, 1, 1]]


def test_a_gpus_defaults_follow_its_memory(small_dataset, tmp_path, use_kernels, monkeypatch):
    use_kernels(False)
    dataset, cluster = small_dataset("scratch:tiny"), replace(join_cluster(), device=torch.device("cuda", 0))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (4 * GIB, 4 * GIB))
    (tmp_path / "own.json").write_text('{"zero_optimization": {"stage": 3, "offload_optimizer": {"device": "cpu"}}}')
    requests = [{}, {"ds_config": str(tmp_path / "own.json")}]
    short, own = (set_up(dataset, Run(tmp_path / "run"), asked, cluster).settings for asked in requests)
    assert (short.precision, short.ds_config) == ("fp16", "zero1")
    assert 512 < short.micro_batch_tokens < own.micro_batch_tokens


@pytest.mark.parametrize(("precision", "fused"), [("fp32", False), ("fp16", True)])
@pytest.mark.parametrize("kind", ["m2m100", "flan-t5"])
def test_the_estimate_covers_what_a_pass_keeps(kind, precision, fused, device, use_kernels):
    use_kernels(fused)
    shape = {"d_model": 256, "vocab_size": 50}
    config = transformers.T5Config(d_ff=512, num_heads=4, num_layers=2, feed_forward_proj="gated-gelu", **shape)
    if kind == "m2m100":
        sizes = {"layers": 2, "ffn_dim": 1024, "attention_heads": 4}
        stacks = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()}
        config = transformers.M2M100Config(**stacks, **shape)
    # A GPU's fused attention keeps no scores, and the CPU's does so only without dropout.
    architecture = replace(read_architecture(config, True), attention_dropout=0.0)
    model, text, kept = Transformer(architecture).to(device, DTYPES[precision]), pack([[5] * 24] * 4, device), {}

    def note(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        _states = model(text, text, text.lengths)
    weights = {weight.data_ptr() for weight in model.parameters()}
    per_token = sum(size for address, size in kept.items() if address not in weights) / len(text.tokens)
    assert per_token < Footprint(architecture, precision, fused=fused).token_bytes < 2 * per_token
