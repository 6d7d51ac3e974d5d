import numpy as np
import pytest

from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.training.config import TrainingOptions
from gesture_early.training.dataset import build_dataset
from gesture_early.training.trainer import Trainer

TINY_SETTINGS = {
    "frames": "12000",
    "batch_size": "2",
    "sequence_steps": "64",
    "width": "8",
    "dilations": "[2]",
    "ctc_weight": "0",
}


def raise_interrupt(done, total):
    if done > 0.55 * total:
        raise KeyboardInterrupt


def test_resumed_training_gives_identical_model_for_any_core_count(tmp_path, monkeypatch):
    dataset, options = (
        build_dataset(generate_builtin_samples()[::9]),
        TrainingOptions(overrides=TINY_SETTINGS),
    )
    monkeypatch.setattr("loky.cpu_count", lambda: 3)
    uninterrupted = Trainer(dataset, options).run(tmp_path / "straight.npz", lambda *_: None).network
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    with pytest.raises(KeyboardInterrupt):
        Trainer(dataset, options).run(tmp_path / "broken.npz", raise_interrupt)
    updates, options = [], TrainingOptions(overrides=dict(reversed(TINY_SETTINGS.items())))
    resumed = (
        Trainer(dataset, options).run(tmp_path / "broken.npz", lambda done, *_: updates.append(done)).network
    )
    assert updates[0] > updates[-1] / 3
    assert resumed.manifest.to_json() == uninterrupted.manifest.to_json()
    for actual, expected in zip(resumed.get_weights(), uninterrupted.get_weights(), strict=True):
        np.testing.assert_array_equal(actual, expected)
