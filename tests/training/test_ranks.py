"""Several ranks give what one does.

The dataset's dev set is one window, so a rank has nothing to validate. Its updates have odd numbers of
windows, and one of its documents has no French.
"""

import os
import subprocess
import sys

import pytest

from docmt.errors import UserError
from docmt.training.cluster import local_ranks
from docmt.training.launch import RENDEZVOUS_VARIABLE, slurm_variables
from docmt.training.loop import train
from tests import parity
from tests.checkpoints import load_original
from tests.training.processes import assert_same_training, needs_two_ranks, train_under

SETTINGS = {"max_updates": 4, "validate_every": 2, "warmup_updates": 2, "batch_tokens": 50, "micro_batch_tokens": 15}
SETTINGS |= {"context": "chunk", "precision": "fp32", "learning_rate": 1e-3, "dropout": 0}
# Whatever a run's length, its first three updates have the auxiliary terms, and the others do not.
SETTINGS |= {"decay_updates": 8}
STAGES = ["zero1", "zero2", "zero3"]


@needs_two_ranks
@pytest.mark.parametrize(
    ("launcher", "ds_config"),
    # The next test has docmt's own launcher, at every stage.
    [*(("nodes", stage) for stage in STAGES), ("torchrun", "small bucket"), ("slurm", "zero3")],
)
def test_two_ranks_train_as_one_does(launcher, ds_config, small_dataset, tmp_path):
    dataset = small_dataset("scratch:tiny")
    if ds_config == "small bucket":  # M2M100's embedding is larger than DeepSpeed's bucket, too.
        ds_config = tmp_path / "small-bucket.json"
        ds_config.write_text('{"zero_optimization": {"stage": 2, "reduce_bucket_size": 1000}}')
    train(dataset, tmp_path / "one", SETTINGS)
    train_under(launcher, dataset, tmp_path / "two", SETTINGS | {"ds_config": ds_config})
    assert_same_training(tmp_path / "two", tmp_path / "one")
    parity.assert_packed_logits_match(parity.vocabulary_of(tmp_path / "two"), load_original(tmp_path / "two/model"))


@needs_two_ranks
@pytest.mark.parametrize("ds_config", STAGES)
def test_a_run_resumes_on_another_number_of_ranks(ds_config, small_dataset, tmp_path):
    dataset, settings = small_dataset("scratch:tiny"), SETTINGS | {"ds_config": ds_config}
    train(dataset, tmp_path / "whole", settings | {"max_updates": 6})
    train(dataset, tmp_path / "parts", settings | {"max_updates": 2})
    train_under("devices", dataset, tmp_path / "parts", {"max_updates": 4})
    train(dataset, tmp_path / "parts", {"max_updates": 6})
    assert_same_training(tmp_path / "parts", tmp_path / "whole")


@needs_two_ranks
def test_no_rank_is_left_waiting_when_the_first_one_fails_alone(tmp_path):
    script = "from docmt.training.cluster import join_cluster; join_cluster().on_first(lambda: 1 / 0)"
    shared = os.environ | {"WORLD_SIZE": "2", RENDEZVOUS_VARIABLE: str(tmp_path / "store")}
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", script], env=shared | {"RANK": rank, "LOCAL_RANK": rank}, stderr=subprocess.PIPE
        )
        for rank in "01"
    ]
    first, second = (rank.communicate(timeout=300)[1].decode() for rank in ranks)
    assert "ZeroDivisionError: division by zero" in first
    assert "The first rank failed, and its output says why: ZeroDivisionError" in second


def test_slurm_tasks_meet_at_the_first_host():
    step = {"SLURM_STEP_NUM_TASKS": "16", "SLURM_PROCID": "9", "SLURM_LOCALID": "1", "SLURM_JOB_ID": "123456"}
    variables = slurm_variables(step | {"SLURM_STEP_NODELIST": "gpu[03-05,09],big1"})
    assert list(variables.values()) == ["9", "16", "1", "gpu03", "23456"]
    assert slurm_variables(step | {"SLURM_STEP_NUM_TASKS": "1"}) == slurm_variables(step | {"RANK": "0"}) == {}


def test_gpus_whose_driver_is_too_old_are_refused_and_not_passed_over(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 8)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(UserError, match="fits their driver"):
        local_ranks(None)
