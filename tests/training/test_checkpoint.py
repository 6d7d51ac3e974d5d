from dataclasses import replace

import numpy as np

from gesture_early.data.recording import Recording, make_strokes
from gesture_early.training.checkpoint import hash_job, load_checkpoint, save_checkpoint
from gesture_early.training.config import TrainingOptions
from gesture_early.training.dataset import build_dataset


def test_checkpoint_loads_only_if_intact_with_matching_data_and_options(tmp_path):
    a, b = (Recording(make_strokes([[[0, 0], [1, y]]]), label) for label, y in (("a", 1), ("b", 2)))
    job_hash, path = hash_job(build_dataset([a, b]), TrainingOptions()), tmp_path / "checkpoint.npz"
    save_checkpoint(path, job_hash, {"weights": np.arange(3)})
    assert load_checkpoint(path, job_hash)["weights"].tolist() == [0, 1, 2]
    other_dataset = build_dataset([a, replace(b, strokes=a.strokes)])
    assert load_checkpoint(path, hash_job(other_dataset, TrainingOptions())) is None
    assert load_checkpoint(path, hash_job(build_dataset([a, b]), TrainingOptions(seed=1))) is None
    path.write_bytes(path.read_bytes()[:-30])
    assert load_checkpoint(path, job_hash) is None
