from collections import Counter

import numpy as np
import pytest

from gesture_early.data.contacts import count_contacts
from gesture_early.data.recording import make_strokes
from gesture_early.data.synthetic.gestures import generate_builtin_samples


@pytest.fixture(scope="module")
def samples():
    return generate_builtin_samples()


def select_paths(samples, label):
    return [
        [stroke[:, 0] + 1j * stroke[:, 1] for stroke in sample.strokes]
        for sample in samples
        if sample.label == label
    ]


def test_every_writer_draws_every_gesture_as_valid_ink(samples):
    assert len({sample.label for sample in samples}) == 20
    assert len(Counter((sample.writer, sample.label) for sample in samples)) == 20 * 36
    for sample in samples[::7]:
        assert all(map(np.array_equal, make_strokes(sample.strokes), sample.strokes, strict=True))


def test_the_seed_determines_the_samples(samples):
    assert np.array_equal(generate_builtin_samples(0)[-1].strokes[0], samples[-1].strokes[0])
    assert not np.array_equal(generate_builtin_samples(1)[0].strokes[0], samples[0].strokes[0])


def test_fingers_are_down_together_only_in_multi_touch_gestures(samples):
    contact_counts = {"pinch": 2, "spread": 2, "rotate": 2, "two": 2, "three": 3}
    for sample in samples:
        assert count_contacts(sample.strokes) == contact_counts.get(sample.label.split("_")[0], 1)


@pytest.mark.parametrize(("name", "direction"), [("left", -1), ("right", 1), ("up", -1j), ("down", 1j)])
def test_swipe_directions_match_their_labels(samples, name, direction):
    for (stroke,) in select_paths(samples, f"swipe_{name}"):
        assert abs(np.angle((stroke[-1] - stroke[0]) / direction)) < np.pi / 4


def test_two_finger_scale_and_rotation_match_their_labels(samples):
    def compute_span_ratios(label):
        return np.array([(a[-1] - b[-1]) / (a[0] - b[0]) for a, b in select_paths(samples, label)])

    assert abs(compute_span_ratios("pinch")).max() < 1 < abs(compute_span_ratios("spread")).min()
    assert (
        np.angle(compute_span_ratios("rotate_anticlockwise")).max()
        < 0
        < np.angle(compute_span_ratios("rotate_clockwise")).min()
    )


def test_circle_direction_and_heart_stroke_count_vary(samples):
    areas = [(stroke[:-1].conj() * stroke[1:]).imag.sum() for (stroke,) in select_paths(samples, "circle")]
    assert 0.25 < np.mean(np.array(areas) > 0) < 0.75
    assert {len(strokes) for strokes in select_paths(samples, "heart")} == {1, 2}
