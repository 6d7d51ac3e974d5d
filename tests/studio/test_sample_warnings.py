import numpy as np
import pytest

from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.studio.sample_warnings import SampleWarning, find_sample_warnings


@pytest.fixture(scope="module")
def inks():
    """Each synthetic writer's drawings of each built-in gesture."""
    grouped = {}
    for sample in generate_builtin_samples()[:600]:
        if "tap" not in sample.label:
            grouped.setdefault((sample.label, sample.writer), []).append(sample.strokes)
    return list(grouped.values())


def concatenate_drawings(drawings):
    return [
        np.add(stroke, (30 * index, 0, 9000 * index)) for index, ink in enumerate(drawings) for stroke in ink
    ]


def make_dot(x=0):
    return [np.array([[x, 0, 0], [x + 2, 1, 60.0]])]


def test_valid_samples_rarely_get_warnings(inks):
    assert (
        np.mean([warning is not None for samples in inks for warning in find_sample_warnings(samples)]) < 0.01
    )


def test_repetitions_are_counted(inks):
    # These writers often change a gesture's direction or start between drawings.
    is_detected = [
        find_sample_warnings([concatenate_drawings(samples)]) == [SampleWarning("repeats", 3)]
        for samples in inks
    ]
    assert np.mean(is_detected) > 0.8
    assert (
        np.mean(
            [find_sample_warnings([ink, concatenate_drawings([ink, ink])])[1] is not None for ink, *_ in inks]
        )
        > 0.99
    )


def test_no_warning_if_other_samples_are_similar(inks):
    assert find_sample_warnings([make_dot()]) == [SampleWarning("dot")]
    assert find_sample_warnings([*inks[0], make_dot()])[-1] == SampleWarning("dot")
    assert find_sample_warnings([make_dot(), make_dot(9)]) == [None, None]
    three_bars = concatenate_drawings(inks[0])
    assert find_sample_warnings([three_bars, three_bars]) == [None, None]
