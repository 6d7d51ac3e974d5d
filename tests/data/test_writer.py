import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Gesture, Recording, make_strokes
from gesture_early.data.writer import to_json_line, write_recordings

NUMBER = st.floats(-1e20, 1e20) | st.integers(-999, 999)
NAME = st.text(min_size=1).map(lambda text: unicodedata.normalize("NFC", f"={text}é"))
STROKES = st.lists(
    st.lists(st.tuples(NUMBER, NUMBER, NUMBER), min_size=1, max_size=4), min_size=1, max_size=3
)
GESTURE = st.builds(Gesture, NAME, st.floats(-1e6, 0), st.floats(0, 1e6))
RECORDING = st.builds(
    Recording, STROKES.map(make_strokes), label=st.none() | NAME, writer=st.none() | NAME
) | st.builds(Recording, STROKES.map(make_strokes), gestures=st.lists(GESTURE, max_size=2).map(tuple))
RECORDING |= st.builds(Recording, STROKES.map(make_strokes), transcript=st.lists(NAME, max_size=3).map(tuple))


def extract_fields(recordings):
    return [
        (r.label, r.writer, r.gestures, r.transcript, [stroke.tolist() for stroke in r.strokes])
        for r in recordings
    ]


@given(st.lists(RECORDING, min_size=1, max_size=3), st.sampled_from(["a.jsonl", "a.jsonl.gz"]))
def test_round_trip_is_exact(tmp_path_factory, recordings, name):
    path = tmp_path_factory.getbasetemp() / name
    write_recordings(path, recordings)
    assert extract_fields(read_recordings([path])) == extract_fields(recordings)


@pytest.mark.parametrize(
    "line", ['{"strokes":[[[1,2],[3,4]],[[5,6]]]}\n', '{"strokes":[[[1,2.5,0],[3,4.5,10]]]}\n']
)
def test_times_are_written_only_if_they_were_read(tmp_path, line):
    (tmp_path / "a.jsonl").write_text(line)
    assert to_json_line(read_recordings([tmp_path / "a.jsonl"])[0]) == line


def test_untimed_ink_that_was_given_times_keeps_them():
    recording = Recording(make_strokes([[[1, 2, 500]]]), timed=False)
    assert json.loads(to_json_line(recording))["strokes"] == [[[1, 2, 500]]]


def test_line_terminators_in_labels_are_escaped():
    assert len(to_json_line(Recording((), "a\u2028b\x85c\nd")).splitlines()) == 1
