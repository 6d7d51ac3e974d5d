from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gesture_early as ge
from gesture_early.data.pointer_events import IDLE, to_events
from gesture_early.evaluation.scoring import list_matched_gestures
from gesture_early.models.serialization import load_network
from gesture_early.models.targets import IGNORED, TARGET_SIZE
from gesture_early.runtime.samplers import make_sampler
from gesture_early.training.batches.generator import Batch
from gesture_early.training.threshold_sweep import ThresholdSweep

RELEASE = Path(__file__).resolve().parents[1] / "release" / "0.2.0"
STEP_COUNT = 160


def make_batch(sample, manifest):
    """Returns the unaugmented steps of `sample`, closed by an idle step."""
    sampler, rows = make_sampler(manifest), []
    for x, y, t, phase, pointer in [*to_events(sample.strokes).tolist(), (0, 0, 0, IDLE, 0)]:
        rows += list(sampler.steps[: sampler.feed(int(phase), pointer, x, y, t)].copy())
    steps = np.zeros((1, STEP_COUNT, len(rows[0])), np.float32)
    targets = np.full((1, STEP_COUNT, TARGET_SIZE), IGNORED, np.int32)
    steps[0, : len(rows)], targets[0, : len(rows)] = rows, manifest.labels.index(sample.label)
    return Batch(steps, targets, *np.zeros((2, 1, STEP_COUNT)))


def test_validation_and_evaluate_agree_on_the_same_ink():
    network, samples = load_network(RELEASE / "fast"), ge.read(RELEASE / "samples.jsonl")
    manifest, single_strokes = network.manifest, [sample for sample in samples if len(sample.strokes) == 1]
    samples += [replace(s, strokes=(s.strokes[0][: len(s.strokes[0]) * 3 // 5],)) for s in single_strokes]
    expected = list_matched_gestures(ge.evaluate(RELEASE / "fast", samples, final=True).scored_recordings)
    sweep = ThresholdSweep(network, [manifest.threshold])
    _, (indices,), (completions,) = sweep.predict_samples(make_batch(sample, manifest) for sample in samples)
    labels = [(*manifest.labels, None)[index] for index in indices]
    assert labels == [gesture.predicted_label for gesture in expected]
    assert len(set(labels)) == len(manifest.labels) + 1
    assert completions.mean() == pytest.approx(
        np.mean([gesture.completion for gesture in expected]), abs=0.03
    )
