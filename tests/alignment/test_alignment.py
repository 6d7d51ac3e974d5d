"""Alignment must recover the bounds removed from streams of synthetic gestures."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from click.testing import CliRunner

import gesture_early as ge
from gesture_early.alignment import graph, search
from gesture_early.data.pointer_events import T, to_strokes
from gesture_early.data.recording import make_strokes
from gesture_early.data.streams import StreamJoiner, make_clip
from gesture_early.data.writer import write_recordings
from gesture_early_cli.main import main

UNISTROKES = {
    "vee": [[0, 0.5 + 1j, 1]],
    "zed": [[0, 1, 1j, 1 + 1j]],
    "box": [[0, 1j, 1 + 1j, 1, 0]],
    "hook": [[1j, 0, -0.6 + 0.4j]],
}
LIFTED = {"cross": [[0, 1 + 1j], [1, 1j]], "bars": [[0, 1], [0.5j, 1 + 0.5j], [1j, 1 + 1j]], "tap": [[0, 0]]}
MULTI_TOUCH = {"pinch": [[0, 0.8], [2, 1.2]], "two down": [[0, 1j], [0.3, 0.3 + 1j]]}


def draw_strokes(corners, rng, is_multi_touch=False, points=12):
    size = 100 * rng.uniform(0.8, 1.25) * np.exp(1j * rng.normal(0, 0.08))
    strokes = []
    for index, stroke_corners in enumerate(corners):
        path = size * np.concatenate([np.linspace(a, b, points + 1)[1:] for a, b in pairwise(stroke_corners)])
        times = 10 * np.arange(len(path)) + (0 if is_multi_touch else 400 * index)
        strokes.append(np.column_stack([path.real, path.imag, times]))
    return make_strokes(strokes)


def make_sample(label, rng):
    return ge.Recording(
        draw_strokes({**UNISTROKES, **LIFTED, **MULTI_TOUCH}[label], rng, label in MULTI_TOUCH), label
    )


def make_streams(labels, count=20, length=6, unbroken=True, with_background=False):
    rng, streams = np.random.default_rng(0), []
    for index in range(count):
        joiner, label_by_part = StreamJoiner(), {}
        for label in rng.choice(list(labels), length).tolist():
            if with_background and rng.random() < 0.8:
                random_walk = np.exp(1j * np.cumsum(rng.normal(0, 0.7, rng.integers(8, 30)))).cumsum() / 5
                joiner.append_clip(make_clip(draw_strokes([random_walk], rng, points=2)), unbroken, 280)
            joiner.append_clip(make_clip(make_sample(label, rng).strokes), unbroken, 280)
            label_by_part[len(joiner.parts) - 1] = label
        gestures = tuple(
            ge.Gesture(label, *joiner.parts[i][[0, -1], T]) for i, label in label_by_part.items()
        )
        strokes = to_strokes(np.concatenate(joiner.parts))
        streams.append(ge.Recording(strokes, None, f"writer {index % 3}", gestures, f"line {index + 1}"))
    return streams


def to_transcripts(labelled):
    return [replace(s, gestures=None, transcript=tuple(g.label for g in s.gestures)) for s in labelled]


def compute_overlaps(aligned, expected):
    """Returns each gesture's intersection over union in time."""
    pairs = [
        pair
        for a, b in zip(aligned, expected, strict=True)
        for pair in zip(a.gestures, b.gestures, strict=True)
    ]
    assert all(a.label == b.label for a, b in pairs)
    return np.array(
        [
            (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))
            for a, b in pairs
        ]
    )


def test_unbroken_gestures_align_deterministically_without_samples(caplog):
    expected = make_streams(UNISTROKES)
    aligned = ge.align(to_transcripts(expected))
    assert compute_overlaps(aligned, expected).mean() > 0.85
    assert all(b.start - a.end == 10 for stream in aligned for a, b in pairwise(stream.gestures))
    assert [s.gestures for s in ge.align(to_transcripts(expected))] == [s.gestures for s in aligned]
    assert not caplog.text


def test_multi_stroke_multi_touch_and_tap_gestures_align_exactly():
    expected = make_streams([*LIFTED, *MULTI_TOUCH, "vee"], count=30, unbroken=False)
    assert compute_overlaps(ge.align(to_transcripts(expected)), expected).min() == 1


@pytest.mark.parametrize("unbroken", [False, True])
def test_background_is_excluded_without_samples(unbroken):
    expected = make_streams(UNISTROKES, unbroken=unbroken, with_background=True)
    assert np.median(compute_overlaps(ge.align(to_transcripts(expected)), expected)) > 0.8


@pytest.mark.parametrize("guide", ["samples", "a labelled stream"])
def test_examples_guide_a_single_stream_with_much_background(guide):
    rng, (expected, labelled) = (
        np.random.default_rng(1),
        make_streams(UNISTROKES, 2, 16, with_background=True),
    )
    examples = [make_sample(label, rng) for label in [*UNISTROKES] * 3] if guide == "samples" else [labelled]
    aligned, *others = ge.align([*to_transcripts([expected]), *examples])
    assert np.median(compute_overlaps([aligned], [expected])) > 0.8
    assert others == ([] if guide == "samples" else [labelled])


def test_a_stream_longer_than_the_band_aligns(monkeypatch):
    monkeypatch.setattr(graph, "_MAX_CELLS", 0)
    monkeypatch.setattr(graph, "_MIN_BAND_WIDTH", 300)
    expected = make_streams(UNISTROKES, count=1, length=150)
    assert compute_overlaps(ge.align(to_transcripts(expected)), expected).mean() > 0.85


def test_taps_alone_and_an_empty_transcript():
    taps = make_strokes([[[5, 5, 300 * i]] for i in range(3)])
    tap_stream, empty = ge.align(
        [ge.Recording(taps, transcript=("a", "b", "a")), ge.Recording(taps, transcript=())]
    )
    assert [(g.start, g.end) for g in tap_stream.gestures] == [(0, 0), (300, 300), (600, 600)]
    assert (empty.gestures, empty.transcript) == ((), None)


def test_gestures_between_two_distant_points_each_get_a_point():
    stroke = [[0, 0], [1, 0], [2, 0], [3, 0], [4, 0], [300, 200]]
    (stream,) = ge.align([ge.Recording(make_strokes([stroke]), transcript=("a", "b", "c"))])
    assert [g.label for g in stream.gestures] == ["a", "b", "c"]
    assert all(a.start <= a.end < b.start <= b.end for a, b in pairwise(stream.gestures))


@pytest.mark.parametrize(("points", "cause"), [(5, "5 points can hold 2"), (60, "only .% of the ink")])
def test_too_little_ink_raises_with_the_source(points, cause):
    line = make_strokes([np.linspace([0, 0], [60, 0], points)])
    short = ge.Recording(line, source="pen.jsonl, line 21", transcript=("box", "zed") * 3)
    with pytest.raises(ge.InputError, match=f"pen.jsonl, line 21: the transcript can't fit .*{cause}"):
        ge.align([*to_transcripts(make_streams(UNISTROKES)), short])


def test_exceeding_max_frames_raises_with_the_source(monkeypatch):
    monkeypatch.setattr(search, "MAX_FRAMES", 100)
    with pytest.raises(ge.InputError, match="line 1: this stream is too long"):
        ge.align(to_transcripts(make_streams(UNISTROKES, count=1)))


def test_train_uses_aligned_bounds_and_drops_an_unreliable_stream(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(
        "gesture_early.training.pipeline.train_and_install", lambda directory, dataset, *rest: dataset
    )
    *correct, last = to_transcripts(make_streams(UNISTROKES, count=21))
    dataset = ge.train([*correct, replace(last, transcript=("box", "zed") * 3)], tmp_path, progress=None)
    assert (dataset.labels, len(dataset.samples), dataset.background) == (tuple(sorted(UNISTROKES)), 120, ())
    assert "line 21: the transcript doesn't fit" in caplog.text


def test_one_incorrect_label_logs_a_warning(caplog):
    recordings = to_transcripts(make_streams(UNISTROKES, unbroken=False))
    first, *rest = recordings[4].transcript
    recordings[4] = replace(recordings[4], transcript=("zed" if first == "box" else "box", *rest))
    ge.align(recordings)
    assert len(caplog.messages) == 1
    assert "line 5: check the transcript's" in caplog.text
    assert "at position 1." in caplog.text


def test_the_command_writes_labelled_streams(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = make_streams(UNISTROKES, unbroken=False)
    write_recordings(tmp_path / "in.jsonl", to_transcripts(expected))
    assert CliRunner().invoke(main, "data align in.jsonl --out out.jsonl").exit_code == 0
    assert [(s.gestures, s.writer) for s in ge.read("out.jsonl")] == [
        (s.gestures, s.writer) for s in expected
    ]
    assert "transcript" not in json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    second_result = CliRunner().invoke(main, "data align out.jsonl --out again.jsonl")
    assert second_result.exit_code != 0
    assert "nothing to align" in second_result.output
