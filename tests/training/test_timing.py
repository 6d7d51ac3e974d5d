import numpy as np
import pytest

from gesture_early.data.pointer_events import MOVE, to_events
from gesture_early.data.recording import Gesture, Recording, make_strokes
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.models.fast.features import InkFeatures
from gesture_early.runtime.layout import DURATION
from gesture_early.runtime.samplers.jit import sample_steps
from gesture_early.training.batches.augmentation import Augmentation
from gesture_early.training.batches.timing import TimingModel, perturb_speed
from gesture_early.training.dataset import build_dataset

STEP_LENGTH = 10.0


def make_constant_speed_stroke(corners, ms_per_point=8.0):
    """Returns a polyline through `corners`, with 50 evenly timed points per edge."""
    positions = np.linspace(0, len(corners) - 1, 50 * (len(corners) - 1) + 1)
    x, y = (np.interp(positions, range(len(corners)), axis) for axis in np.transpose(corners))
    return np.column_stack([x, y, ms_per_point * np.arange(len(x))])


def to_steps(stroke):
    return sample_steps(to_events(make_strokes([stroke])), STEP_LENGTH)[0]


def measure_corner_slowdown(dataset):
    steps, rng = (
        to_steps(make_constant_speed_stroke([(0, 0), (200, 0), (200, 200)])),
        np.random.default_rng(0),
    )
    model, segment_ids = TimingModel(dataset, STEP_LENGTH), np.zeros(len(steps), int)
    log_durations = np.mean(
        [np.log(model.sample_durations(steps, segment_ids, rng)) for _ in range(200)], axis=0
    )
    return np.exp(log_durations[20:22].mean() - log_durations[8:13].mean())


def test_synthetic_ink_slows_at_corners_only_if_the_samples_do():
    scripted = [
        Recording(make_strokes([make_constant_speed_stroke([(0, 0), (200, 0), (200, side)])]), str(side))
        for side in (200, -200)
    ]
    assert measure_corner_slowdown(build_dataset(generate_builtin_samples())) > 1.5
    assert measure_corner_slowdown(build_dataset(scripted * 5)) == pytest.approx(1, abs=0.1)


def test_rests_around_gestures_come_from_labelled_streams():
    stroke = make_constant_speed_stroke([(200 * leg, 200 * (leg % 2)) for leg in range(26)])
    stroke[:, 2] += 500 * (np.arange(len(stroke)) // 50)
    times = stroke[::50, 2]
    gestures = tuple(Gesture("ab"[leg % 4 // 2], times[leg], times[leg + 1]) for leg in range(1, 24, 2))
    model = TimingModel(build_dataset([Recording(make_strokes([stroke]), gestures=gestures)]), STEP_LENGTH)
    segment_ids, is_gesture = np.repeat([0, 1, 2], 14), np.array([False, True, False])
    steps = to_steps(make_constant_speed_stroke([(0, 0), (400, 0)]))
    rng = np.random.default_rng(0)
    rests = np.array(
        [model.sample_rests(steps, segment_ids, is_gesture, np.zeros(3, bool), rng) for _ in range(100)]
    )
    assert np.flatnonzero(rests.any(axis=0)).tolist() == [14, 28]
    assert (rests[:, [14, 28]] > 0).mean() > 0.7
    assert rests[rests > 0] == pytest.approx(400, abs=150)


def test_timing_model_of_tap_only_dataset_gives_each_segment_a_constant_speed():
    taps = [Recording(make_strokes([[[0, 0, 0]], [[gap, 0, 200]]]), str(gap)) for gap in (0, 90)]
    steps = to_steps(make_constant_speed_stroke([(0, 0), (200, 0), (200, 200)]))
    model, segment_ids = TimingModel(build_dataset(taps), STEP_LENGTH), np.arange(len(steps)) // 30
    first, second = np.split(model.sample_durations(steps, segment_ids, np.random.default_rng(0)), [30])
    assert first == pytest.approx(first[0])
    assert second == pytest.approx(second[0])
    assert first[0] != pytest.approx(second[0])


def test_default_augmentation_preserves_durations():
    durations = np.geomspace(5, 500, 30)
    np.testing.assert_array_equal(
        perturb_speed(durations, Augmentation(), np.random.default_rng(0)), durations
    )


def test_features_depend_on_relative_speed_only():
    baseline = to_steps(make_constant_speed_stroke([(0, 0), (200, 0), (200, 200)]))
    baseline[:, DURATION] *= np.linspace(1, 3, len(baseline))
    slower, constant = baseline.copy(), baseline.copy()
    slower[:, DURATION] *= 5
    constant[:, DURATION] = 20 * constant[:, MOVE]
    motion = InkFeatures(8)(np.stack([baseline, slower, constant]))[0].numpy()
    np.testing.assert_allclose(motion[1], motion[0], atol=1e-4)
    assert np.abs(motion[2] - motion[0]).max() > 0.2
