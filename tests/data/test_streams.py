import numpy as np
import pytest

from gesture_early.data.pointer_events import to_events, to_strokes
from gesture_early.data.recording import Recording, crop_strokes, make_strokes, measure_path_length
from gesture_early.data.streams import make_streams
from gesture_early.errors import InputError

SHAPES = {
    "corner": [[[0, 0, 0], [0, 40, 10], [30, 40, 20]]],
    "plus": [[[500, 0, 0], [500, 20, 10]], [[490, 10, 133], [510, 10, 150]]],
    "two": [[[0, 0, 0], [0, 30, 20]], [[20, 0, 5], [20, 30, 25]]],
    "tap": [[[7, 7, 0]]],
}


def make_samples(*labels, writer=None, samples_per_class=4):
    return [
        Recording(make_strokes(SHAPES[label]), label, writer)
        for label in labels
        for _ in range(samples_per_class)
    ]


def crop_gestures(stream):
    return [crop_strokes(stream.strokes, gesture.start, gesture.end) for gesture in stream.gestures]


def test_unbroken_gestures_form_one_stroke():
    (stream,) = make_streams(make_samples("corner"), "unbroken", 0)
    assert len(stream.strokes) == 1
    assert stream.strokes[0][-1, :2].tolist() == [120, 160]


def test_lifted_gestures_are_recentered_and_reuse_stroke_gaps():
    (stream,) = make_streams(make_samples("corner", "plus"), "lifted", 0)
    points = [np.concatenate(strokes)[:, :2] for strokes in crop_gestures(stream)]
    assert len({tuple(p.min(axis=0) + p.max(axis=0)) for p in points}) == 1
    assert {b.start - a.end for a, b in zip(stream.gestures, stream.gestures[1:], strict=False)} == {123}


@pytest.mark.parametrize("join", ["both", "unbroken", "lifted"])
def test_every_sample_appears_once_and_intact_in_its_writers_streams(join):
    streams = make_streams(
        make_samples(*SHAPES, writer="a") + make_samples("plus", writer="b", samples_per_class=9), join, 1
    )
    assert all(4 <= len(stream.gestures) <= 8 for stream in streams)
    assert sorted(g.label for s in streams if s.writer == "a" for g in s.gestures) == sorted([*SHAPES] * 4)
    for stream in streams:
        for gesture, strokes in zip(stream.gestures, crop_gestures(stream), strict=True):
            original = make_strokes(SHAPES[gesture.label])
            assert sorted(map(measure_path_length, strokes)) == pytest.approx(
                sorted(map(measure_path_length, original))
            )


def test_an_unlabelled_recording_is_rejected():
    with pytest.raises(InputError, match="line 3"):
        make_streams([Recording(make_strokes(SHAPES["tap"]), source="a.jsonl, line 3")], "lifted", 0)


@pytest.mark.parametrize("label", SHAPES)
def test_strokes_round_trip_through_events(label):
    strokes = make_strokes(SHAPES[label])
    assert [s.tolist() for s in to_strokes(to_events(strokes))] == SHAPES[label]
