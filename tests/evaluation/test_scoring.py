import runpy
from dataclasses import replace
from random import Random

import pytest

from gesture_early.data.recording import Gesture, Recording, make_strokes
from gesture_early.evaluation.metrics import DetectionCounts
from gesture_early.evaluation.replay import ReplayResult
from gesture_early.evaluation.scoring import Protocol, score_recording
from gesture_early.runtime.events import Event


def make_event_pair(label, start, end, outcome="confirmed", last_label=None):
    return [Event("commit", label, 0.9, start, 0), Event("end", last_label or label, 0.9, end, 0, outcome)]


def test_idle_commit_after_a_gesture_counts_at_its_last_point():
    stream = Recording(make_strokes([[[0, 0, 0], [9, 0, 10]]]), gestures=(Gesture("a", 0, 10),))
    assert score_recording(
        stream, ReplayResult(make_event_pair("a", 510, 510)), Protocol()
    ).counts == DetectionCounts(1, 0, 1, 1.0)


def test_a_tap_can_be_detected():
    tap = Recording(make_strokes([[[5, 5, 0]]]), label="tap")
    assert score_recording(
        tap, ReplayResult(make_event_pair("tap", 0, 0)), Protocol(delta=1)
    ).counts == DetectionCounts(1, 0, 1, 1.0)


def test_final_drops_a_cancelled_commit():
    stream = Recording(make_strokes([[[0, 0, 0], [9, 0, 10]]]), gestures=())
    replay_result = ReplayResult(make_event_pair("a", 0, 10, "cancelled"))
    assert [
        score_recording(stream, replay_result, Protocol(final=final)).counts.false for final in (False, True)
    ] == [
        1,
        0,
    ]


def make_unbroken_stream():
    """Returns three gestures of ten points, 10 ms apart, with no pointer-up between them."""
    gestures = tuple(Gesture(label, 100 * i, 100 * i + 90) for i, label in enumerate("aba"))
    return Recording(make_strokes([[[x, 0, 10 * x] for x in range(30)]]), gestures=gestures)


@pytest.mark.parametrize("delta", [0, 0.2, 0.4, 0.6, 0.8, 0.95, 0.999])
def test_a_perfect_recogniser_scores_100_at_every_delta_through_stop(delta):
    stream, events = make_unbroken_stream(), []
    for gesture in stream.gestures:  # commit halfway, and emit the end one frame after the gesture
        commit, end = make_event_pair(gesture.label, gesture.start + 50, gesture.end + 10)
        events += [commit, replace(end, stop=gesture.end)]
    assert score_recording(stream, ReplayResult(events), Protocol(delta)).counts.f_measure == 100
    without_stop = ReplayResult([replace(event, stop=None) for event in events])
    assert (score_recording(stream, without_stop, Protocol(delta)).counts.f_measure < 100) == (delta > 5 / 6)


def test_late_events_in_a_stream_are_ignored_unless_final():
    replay_result = ReplayResult([replace(event, late=True) for event in make_event_pair("a", 130, 130)])
    counts = [
        score_recording(make_unbroken_stream(), replay_result, Protocol(final=final)).counts
        for final in (False, True)
    ]
    assert counts == [DetectionCounts(0, 0, 3, 0.0), DetectionCounts(1, 0, 3, 1.0)]
    assert (
        score_recording(
            replace(make_unbroken_stream(), gestures=None), replay_result, Protocol()
        ).counts.false
        == 1
    )


def generate_case(rng):
    """Returns random strokes (overlapping, stationary or taps), gestures with gaps, and events."""
    strokes, t = [], 0
    for _ in range(rng.randint(1, 8)):
        t = max(t + rng.randint(-5, 10), 0)
        strokes.append(
            [[rng.randint(0, 3), 0, (t := t + rng.randint(0, 3))] for _ in range(rng.randint(1, 12))]
        )
    first, last = min(stroke[0][2] for stroke in strokes), max(stroke[-1][2] for stroke in strokes) + 12
    bounds = sorted(rng.sample(range(last), 2 * rng.randint(0, 5)))
    gestures = [Gesture(rng.choice("ab"), *span) for span in zip(bounds[::2], bounds[1::2], strict=True)]
    times = sorted(rng.randint(first, last) for _ in range(2 * rng.randint(0, 7)))
    events = []
    for span in zip(times[::2], times[1::2], strict=True):
        outcome = rng.choice(["confirmed", "revised", "cancelled"])
        commit, end = make_event_pair(rng.choice("ab"), *span, outcome, rng.choice("ab"))
        late = replace(commit, late=True), replace(commit, type="end", outcome="confirmed", late=True)
        events += rng.choice([(commit, end), (commit, replace(end, stop=rng.randint(*span))), late, [commit]])
    return strokes, gestures, events


@pytest.mark.parametrize("delta", [0, 0.33, 0.95])
@pytest.mark.parametrize("can_correct", [False, True])
@pytest.mark.parametrize("final", [False, True])
def test_scores_match_the_reference_scorer(shared, delta, can_correct, final):
    score = runpy.run_path(shared / "tools" / "score.py")["score_streams"]
    rng, total = Random(1), DetectionCounts()
    for _ in range(150):
        strokes, gestures, events = generate_case(rng)
        stream = Recording(make_strokes(strokes), gestures=tuple(gestures))
        counts = score_recording(stream, ReplayResult(events), Protocol(delta, can_correct, final)).counts
        expected = score(
            [{"strokes": strokes, "gestures": [vars(gesture) for gesture in gestures]}],
            [{"recording": 0, **event.to_dict()} for event in events],
            *(delta, can_correct, final),
        )
        assert {name: getattr(counts, name) for name in expected} == pytest.approx(expected, abs=0.006)
        total += counts
    assert min(total.true, total.false) > 0
