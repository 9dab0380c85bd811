"""They reach into DeepSpeed, so each is held to what DeepSpeed does without it."""

import pytest
import torch

from docmt.training.cluster import join_cluster
from docmt.training.job import set_up
from docmt.training.run import Run
from docmt.training.shortcuts import take_shortcuts
from tests.training.processes import allow_fp16


@pytest.mark.parametrize(("precision", "ds_config"), [("fp16", "zero1"), ("bf16", "zero2"), ("fp32", "zero1")])
def test_updates_and_skips_stay_the_same(precision, ds_config, small_dataset, tmp_path, monkeypatch):
    allow_fp16(monkeypatch)
    monkeypatch.setattr("docmt.training.engine.take_shortcuts", lambda *_: None)
    settings = {"precision": precision, "ds_config": ds_config, "batch_tokens": 90, "micro_batch_tokens": 30}
    job = set_up(small_dataset("scratch:tiny"), Run(tmp_path / "run"), settings, join_cluster())

    def course(change):
        """Each update's gradient norm, and Adam's mean gradient at the end. The second update overflows."""
        engine, norms = job.start_engine(join_cluster()), []
        change(optimizer := engine.deepspeed.optimizer, 1)
        spoilt = engine.step.model.decoder.layers[0].feed_forward.norm.weight
        spoilt.register_hook(lambda gradient: gradient / (len(norms) != 1))
        for number in (1, 2, 3):
            assert ("skipped" in engine.update(job.train, job.plan, number)) == (number == 2)
            norms.append(float(engine.deepspeed.get_global_grad_norm()))
        return norms, torch.cat([state["exp_avg"] for state in optimizer.state.values()])

    (norms, mean), (plain_norms, plain_mean) = map(course, (take_shortcuts, lambda *_: None))
    assert norms == pytest.approx(plain_norms, rel=2e-3)
    assert (mean - plain_mean).norm() < 1e-2 * plain_mean.norm()
