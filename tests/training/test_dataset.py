import pytest

from gesture_early.data.recording import Gesture, Recording, make_strokes
from gesture_early.errors import InputError
from gesture_early.training.dataset import build_dataset


def make_sample(label, writer=None, pause_ms=10):
    return Recording(make_strokes([[[0, 0, 0], [9, 9, pause_ms]]]), label, writer, source="my.jsonl, line 1")


def test_labelled_stream_splits_into_samples_and_background():
    ink = make_strokes([[[t, 0, t] for t in range(-1, 13)]])
    dataset = build_dataset([Recording(ink, gestures=(Gesture("b", 7, 10), Gesture("a", 2, 3)))])
    assert {s.label: s.strokes[0][:, 2].tolist() for s in dataset.samples} == {
        "a": [2, 3],
        "b": [7, 8, 9, 10],
    }
    assert [r.strokes[0][:, 2].tolist() for r in dataset.background] == [[-1, 0, 1], [4, 5, 6]]


@pytest.mark.parametrize(
    ("recordings", "message"),
    [
        ([], "no labelled gesture"),
        ([make_sample("a"), make_sample("a")], "my.jsonl, line 1: the data has a single class, 'a'"),
        ([make_sample("a"), make_sample(None)], "my.jsonl, line 1: .* --background"),
        ([make_sample(str(number)) for number in range(1001)], "1001 classes, and the limit is 1000"),
    ],
)
def test_untrainable_data_raises_input_error(recordings, message):
    with pytest.raises(InputError, match=message):
        build_dataset(recordings)


def test_idle_timeout_exceeds_gaps_within_gestures():
    assert build_dataset([make_sample("a"), make_sample("b")]).idle_ms == 750
    assert build_dataset([make_sample("a", pause_ms=900), make_sample("b", pause_ms=900)]).idle_ms == 1350


def test_gesture_label_in_background_is_rejected():
    with pytest.raises(InputError, match="'a' is a gesture class"):
        build_dataset([make_sample("a"), make_sample("b")], [make_sample("a")])


@pytest.mark.parametrize(("gap_points", "expected_count"), [(5, 0), (50, 1)])
def test_small_gap_between_gesture_bounds_is_not_background(gap_points, expected_count):
    strokes = make_strokes([[[t, 0, t] for t in range(1000)]])
    stream = Recording(strokes, gestures=(Gesture("a", 0, 499), Gesture("b", 500 + gap_points, 999)))
    assert len(build_dataset([stream]).background) == expected_count
