"""Batched replay gives the same results as sequential replay."""

from dataclasses import replace
from pathlib import Path

import pytest

from gesture_early import read
from gesture_early.data.recording import Recording
from gesture_early.evaluation import batched_replay
from gesture_early.evaluation.batched_graph import BatchedGraph
from gesture_early.evaluation.replay import RecognizerSpec

RELEASE = Path(__file__).resolve().parents[1] / "release" / "0.1.0"


@pytest.fixture
def recordings(monkeypatch):
    """An empty recording, samples, and streams with gaps shorter and longer than the idle time."""
    monkeypatch.setattr(batched_replay, "_MIN_POINTS", 0)
    monkeypatch.setattr(batched_replay, "_MAX_BATCH_RECORDINGS", 12)
    samples = read(RELEASE / "samples.jsonl")
    streams = []
    for gap_ms in (50, 3000):
        strokes = []
        for sample in samples:
            start = max((stroke[-1, 2] for stroke in strokes), default=0) + gap_ms
            strokes += [stroke + (0, 0, start) for stroke in sample.strokes]  # noqa: RUF005
        streams.append(Recording(tuple(strokes)))
    return [Recording(()), *samples, *streams]


def assert_results_equal(replay_results, expected):
    for actual, reference in zip(replay_results, expected, strict=True):
        approximate_events = [
            replace(event, confidence=pytest.approx(event.confidence, abs=1e-4)) for event in reference.events
        ]
        assert actual == replace(reference, events=approximate_events, candidates=())


@pytest.mark.parametrize("model", ["bundled", RELEASE / "fast"])
def test_batched_replay_matches_sequential_replay(model, recordings):
    spec = RecognizerSpec(model, scale=1.1, caution=0.3)
    expected = [*map(spec.run_replay, recordings)]
    spec.run_replay = None  # disables the sequential fallback
    assert_results_equal(batched_replay.replay_all(spec, recordings), expected)
    assert sum(len(replay_result.events) for replay_result in expected) > 40


def test_incorrect_batched_outputs_fall_back_to_sequential_replay(recordings, monkeypatch):
    run = BatchedGraph.run
    monkeypatch.setattr(
        BatchedGraph, "run", lambda *arguments: [0.9 * outputs for outputs in run(*arguments)]
    )
    spec = RecognizerSpec(RELEASE / "fast")
    assert [*batched_replay.replay_all(spec, recordings)] == [*map(spec.run_replay, recordings)]
