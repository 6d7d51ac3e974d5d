"""A Recording made in a script is validated and converted as a file's would be."""

import numpy as np
import pytest

import gesture_early as ge

POINTS = [[-10 * index, 0] for index in range(18)]


@pytest.mark.parametrize("strokes", [[POINTS], (np.array(POINTS),), np.array([POINTS], np.float32)])
def test_lists_and_two_column_arrays_can_be_evaluated(strokes):
    sample = ge.Recording(strokes, "swipe_left")
    assert ge.evaluate("bundled", sample).to_dict()["samples"]["tar"] == 100
    (converted,) = ge.read(sample)
    assert not converted.timed and converted.strokes[0].shape == (18, 3)
    assert ge.read(converted)[0] is converted


def test_labels_become_strings_and_lists_become_tuples():
    sample, stream, transcribed = ge.read(
        ge.Recording([POINTS], np.int64(3), writer=7),
        ge.Recording([POINTS], gestures=[ge.Gesture(3, 0, np.float32(170))]),
        ge.Recording([POINTS], transcript=[3]),
    )
    assert (sample.label, sample.writer) == ("3", "7")
    assert (stream.gestures, transcribed.transcript) == ((ge.Gesture("3", 0, 170),), ("3",))


@pytest.mark.parametrize("function", [ge.read, ge.align, lambda data: ge.evaluate("bundled", data)])
@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (ge.Recording(POINTS, "a"), "stroke 1 is not a list of"),
        (ge.Recording((np.full((2, 3), np.nan),), "a"), "not a finite number"),
        (ge.Recording(None), "strokes must be a sequence, got None"),
        (ge.Recording([], "a"), "has no points"),
        (ge.Recording([POINTS], gestures=[("a", 0, 9)]), "gesture 1 needs"),
        (ge.Recording([POINTS], gestures=[ge.Gesture("a", 9, 0)]), "before its start"),
        (ge.Recording([POINTS], transcript="ab"), '"transcript" must be a list'),
        (ge.Recording([POINTS], "a", transcript=["a"]), "keep one"),
        ([POINTS], "paths or Recording objects, got list"),
    ],
)
def test_an_invalid_recording_is_named_with_the_cause(function, item, expected):
    with pytest.raises(ge.InputError, match=f"recording 2: .*{expected}"):
        function([ge.Recording([POINTS], "swipe_left"), item])
