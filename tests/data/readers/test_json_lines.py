import gzip
import json

import numpy as np
import pytest

from gesture_early.data.readers import read_recordings
from gesture_early.data.readers.json_lines import annotate_stream
from gesture_early.data.recording import Gesture, Recording
from gesture_early.errors import InputError

SAMPLE = '{"label": "café", "writer": "s02", "other": true, "strokes": [[[0, 0, 0], [10, 12.5, 16]]]}'


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        f"\ufeff{SAMPLE}\r\n\r\n",
        f"\n  {SAMPLE}\r",
        SAMPLE.replace("é", "e\u0301 "),
        gzip.compress(SAMPLE.encode()),
    ],
)
def test_encoding_variants_give_same_recording(read, to_tuples, content):
    assert to_tuples(read("a.jsonl", content)) == [("café", "s02", [[[0, 0, 0], [10, 12.5, 16]]])]


def test_untimed_strokes_are_sequential(read):
    (recording,) = read("a.jsonl", '{"strokes": [[[0, 0], [1, 1]], [], [[2, 2]]]}')
    assert [stroke[:, 2].tolist() for stroke in recording.strokes] == [[0, 10], [20]]
    assert (recording.label, recording.gestures, recording.timed) == (None, None, False)


def test_gesture_list_is_preserved_even_if_empty(read):
    lines = (
        '{"gestures": [{"label": 7, "start": 0, "end": 9}], "strokes": []}\n{"gestures": [], "strokes": []}'
    )
    assert [recording.gestures for recording in read("a.jsonl", lines)] == [(Gesture("7", 0, 9),), ()]


@pytest.mark.parametrize(("transcript", "labels"), [(["a ", 7, "a"], ("a", "7", "a")), ([], ())])
def test_a_transcript_makes_a_stream(read, transcript, labels):
    line = json.dumps({"transcript": transcript, "strokes": [[[0, 0]]]})
    (stream,) = read("a.jsonl", line, label_from_folder=True)
    assert (stream.transcript, stream.label, stream.gestures) == (labels, None, None)


@pytest.mark.parametrize(("value", "name"), [(0, "0"), (3.0, "3"), (2.5, "2.5"), ("03", "03"), (" ", " ")])
def test_labels_and_writers_are_text(read, value, name):
    (sample,) = read("a.jsonl", json.dumps({"label": value, "writer": value, "strokes": [[[0, 0]]]}))
    assert (sample.label, sample.writer) == (name, name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"strokes": [[[0, 0], [NaN, 1]]]}', "stroke 1, point 2 is not a finite number"),
        ('{"strokes": [[[0, 1e999]]]}', "not a finite number"),
        ('{"strokes": [[[0, 1e300]]]}', "past the limit"),
        ('{"strokes": [[[0, true]]]}', "true or false"),
        ('{"strokes": [[0, 1], [2, 3]]}', "stroke 1 is not a list"),
        ('{"strokes": [[[0, 1], [2, 3, 4]]]}', "stroke 1 is not a list"),
        ('{"strokes": [[{"x": 0, "y": 1}]]}', "stroke 1 is not a list"),
        ('{"strokes": [[[0, 1', "not valid JSON"),
        ('{"label": "a"}', '"strokes"'),
        ('{"label": "a", "strokes": []}', "has no points"),
        ('{"label": ["a"], "strokes": [[[0, 0]]]}', "text or a number"),
        ('{"label": "\\ud800", "strokes": [[[0, 0]]]}', "not UTF-8"),
        ('{"label": "a", "gestures": [], "strokes": [[[0, 0]]]}', "keep one"),
        ('{"gestures": [{"label": "a", "start": 0}], "strokes": []}', "gesture 1 needs"),
        ('{"gestures": [{"label": "a", "start": 5, "end": 1}], "strokes": []}', "before its start"),
        ('{"transcript": "a b", "strokes": [[[0, 0]]]}', '"transcript" must be a list of labels'),
        ('{"transcript": ["a", ["b"]], "strokes": [[[0, 0]]]}', "position 2 .* text or a number"),
        ('{"transcript": ["a", null], "strokes": [[[0, 0]]]}', "position 2 .* is empty"),
        ('{"transcript": ["a"], "strokes": []}', "no points"),
        ('{"transcript": ["a"], "label": "a", "strokes": [[[0, 0]]]}', "keep one"),
        ('{"transcript": ["a"], "gestures": [], "strokes": [[[0, 0]]]}', "different gestures"),
        ('[{"strokes": []}]', "JSON array"),
        pytest.param('{"strokes": ' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_invalid_line_error_gives_line_and_cause(read, line, message):
    with pytest.raises(InputError, match=rf"a\.jsonl, line 3\b.*{message}"):
        read("a.jsonl", f"{SAMPLE}\n\n{line}\n")


@pytest.mark.parametrize("name", ["a.json", "a.txt", "a.jsonl"])
@pytest.mark.parametrize("template", ["// samples\n{}\n", "# samples\n[{}]\n", "```json\n{}\n```\n"])
@pytest.mark.parametrize("indent", [None, 2])
def test_text_before_json_is_reported_as_invalid_json(read, name, template, indent):
    with pytest.raises(InputError, match="not valid JSON"):
        read(name, template.format(json.dumps(json.loads(SAMPLE), indent=indent)))


def test_annotate_stream_accepts_gesture_objects_and_numpy_values():
    gestures = iter([Gesture(np.int64(3), 0, np.float32(0.1))])
    stream = annotate_stream(Recording(()), gestures, np.array([3]))
    assert (stream.gestures, stream.transcript) == ((Gesture("3", 0, float(np.float32(0.1))),), None)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_non_utf8_encoding_is_rejected(read, encoding):
    with pytest.raises(InputError, match="line 1: not UTF-8"):
        read("a.jsonl", SAMPLE.encode(encoding))


def test_shared_non_finite_case_is_rejected(shared):
    with pytest.raises(InputError, match=r"not-finite\.jsonl, line 2: .*not a finite number"):
        read_recordings([shared / "cases" / "not-finite.jsonl"])


@pytest.mark.parametrize(
    ("drawing", "strokes"),
    [
        ([[[1, 2], [3, 4]], [[5], [6]]], [[[1, 3, 0], [2, 4, 10]], [[5, 6, 20]]]),
        ([[[1, 2], [3, 4], [0, 17]], [[5], [6], [400]]], [[[1, 3, 0], [2, 4, 17]], [[5, 6, 400]]]),
    ],
)
def test_quick_draw_format_is_read(read, to_tuples, drawing, strokes):
    line = json.dumps({"word": "cat", "recognized": False, "drawing": drawing})
    assert to_tuples(read("a.ndjson", line)) == [("cat", None, strokes)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"drawing": [[[1, 2], [3]]]}', "stroke 1 must be equal-length rows"),
        ('{"drawing": [[1, 2]]}', "stroke 1 must be equal-length rows"),
        ('{"drawing": [[[1], [true]]]}', "true or false"),
        ('{"strokes": [[[1, 2, 3, 4], [1, 2, 3, 4]]]}', 'rename "strokes" to "drawing"'),
        ('{"strokes": [[[1, 2, 300], [4, 5, 6]]]}', "either points or rows"),
    ],
)
def test_invalid_or_ambiguous_row_layout_is_rejected(read, line, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read("a.ndjson", line)


def test_longer_stroke_disambiguates_point_layout(read):
    lines = '{"strokes": [[[1, 2, 300], [4, 5, 299]]]}\n{"strokes": [[[0, 0], [1, 1], [2, 2], [3, 3]]]}'
    assert read("a.jsonl", lines)[0].strokes[0].tolist() == [[1, 2, 300], [4, 5, 300]]
