"""Tests the bundled model on edge cases that break other recognisers."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_early import Recognizer
from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.runtime.replay import iter_pointer_events, replay_recording

TRIANGLE = [(100, 0), (10, 160), (190, 160), (100, 0)]
CROSS = [[(0, 0), (150, 150)], [(150, 0), (0, 150)]]


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


def make_stroke(corners, points_per_leg=20, start_ms=0.0, ms_per_point=8.0):
    positions = np.linspace(0, len(corners) - 1, (len(corners) - 1) * points_per_leg + 1)
    x, y = (np.interp(positions, range(len(corners)), axis) for axis in np.transpose(corners))
    return np.column_stack([x, y, start_ms + ms_per_point * np.arange(len(x))])


def make_resting_stroke(x, y, start_ms, end_ms):
    """Returns the stroke of a stationary contact with up to 1 unit of jitter."""
    times = np.arange(start_ms, end_ms, 8.0)
    return np.column_stack(
        [np.random.default_rng(0).uniform(-1, 1, (len(times), 2)) + np.array([x, y]), times]
    )


def get_outcomes(recognizer, *strokes):
    """Replays `strokes`, and returns (label, outcome) for each end event."""
    events = replay_recording(recognizer, Recording(make_strokes(strokes)))
    return [(event.label, event.outcome) for event in events if event.type == "end"]


def feed_strokes(recognizer, *strokes, skip_phases=()):
    recognizer.reset()
    inputs = iter_pointer_events(Recording(make_strokes(strokes)))
    return [
        event
        for pointer_event in inputs
        if pointer_event[0] not in skip_phases
        for event in recognizer.feed(*pointer_event)
    ]


@pytest.mark.parametrize(
    "ink",
    [
        make_stroke(TRIANGLE, 1, ms_per_point=250),
        make_stroke(TRIANGLE, 8, ms_per_point=33),
        make_stroke(TRIANGLE, 250, ms_per_point=1),
        np.repeat(make_stroke(TRIANGLE), 2, axis=0),
        make_stroke(TRIANGLE, start_ms=1.8e12),
        make_stroke(np.add(TRIANGLE, (1e7, -1e7))),
        make_stroke(TRIANGLE)[:, :2],
    ],
)
def test_events_are_independent_of_speed_rate_clock_and_position(recognizer, ink):
    reference, events = (
        replay_recording(recognizer, Recording(make_strokes([s]))) for s in (make_stroke(TRIANGLE), ink)
    )
    assert [(event.type, event.label) for event in events] == [("commit", "triangle"), ("end", "triangle")]
    assert [event.confidence for event in events] == pytest.approx(
        [event.confidence for event in reference], abs=1e-3
    )


def test_a_gesture_with_equal_timestamps_is_recognised(recognizer):
    assert get_outcomes(recognizer, make_stroke(TRIANGLE, ms_per_point=0)) == [("triangle", "confirmed")]


@pytest.mark.parametrize("size", [0.6, 2])
def test_smaller_and_larger_gestures_are_recognised(recognizer, size):
    assert get_outcomes(recognizer, make_stroke(np.multiply(TRIANGLE, size))) == [("triangle", "confirmed")]


def test_scale_converts_input_to_model_units():
    assert get_outcomes(Recognizer(scale=1000), make_stroke(np.divide(TRIANGLE, 1000))) == [
        ("triangle", "confirmed")
    ]


def test_sensor_jitter_on_a_gesture(recognizer):
    ink = make_stroke(TRIANGLE, 60)
    ink[:, :2] += np.random.default_rng(0).normal(0, 1, (len(ink), 2))
    assert get_outcomes(recognizer, ink) == [("triangle", "confirmed")]


def test_legs_of_unequal_length(recognizer):
    assert get_outcomes(recognizer, make_stroke([(70, 0), (10, 150), (220, 165), (70, 0)])) == [
        ("triangle", "confirmed")
    ]


@pytest.mark.parametrize(
    "strokes",
    [
        [],
        [[[100, 100, 0]]],
        [[[100, 100, t] for t in range(0, 800, 8)]],
        [[[100, 100, 0], [100 + 1e-9, 100, 8]]],
        [make_resting_stroke(100, 100, 0, 5000)],
        [make_resting_stroke(100, 100, 0, 3000), make_resting_stroke(500, 300, 0, 3000)],
        [make_stroke([(0, 0), (14, 3)])],  # a click with slight movement, as on a scaled display
    ],
)
def test_stationary_ink_gives_no_events(recognizer, strokes):
    assert get_outcomes(recognizer, *strokes) == []


def test_shared_silent_cases_give_no_events(recognizer, shared):
    recordings = read_recordings([shared / "cases/silent.jsonl"])
    assert [event for recording in recordings for event in replay_recording(recognizer, recording)] == []


def test_a_stroke_drawn_backwards_is_not_another_class(recognizer):
    checks = [sample.strokes[0] for sample in generate_builtin_samples(seed=5) if sample.label == "check"][
        :30
    ]
    results = [get_outcomes(recognizer, np.column_stack([check[::-1, :2], check[:, 2]])) for check in checks]
    assert sum(outcome != "cancelled" for ends in results for _, outcome in ends) <= 3


def test_a_partial_cross_is_not_accepted(recognizer):
    assert get_outcomes(recognizer, make_stroke(CROSS[0]), make_stroke(CROSS[1], start_ms=400)) == [
        ("cross", "confirmed")
    ]
    half = [*CROSS[1][:1], (110, 40)]
    partial_crosses = [
        [make_stroke(np.multiply(CROSS[0], size)), make_stroke(np.multiply(half, size), start_ms=400)][:count]
        for size in (0.8, 1, 1.3, 1.6)
        for count in (1, 2)
    ]
    assert [
        label
        for ink in partial_crosses
        for label, outcome in get_outcomes(recognizer, *ink)
        if outcome != "cancelled"
    ] == []
    # Cancellation is exercised only if at least one input commits.
    assert any(get_outcomes(recognizer, *ink) for ink in partial_crosses)


def test_a_gesture_prefix_followed_by_a_scribble_is_cancelled(recognizer):
    scribble = [(150 + 50 * (-1) ** i, 100 - 4 * i) for i in range(12)]
    assert get_outcomes(recognizer, make_stroke([*TRIANGLE[:3], (165, 115), *scribble])) == [
        ("triangle", "cancelled")
    ]


def test_random_ink_has_low_gesture_probability(recognizer):
    feed_strokes(recognizer, make_stroke(np.random.default_rng(0).normal(0, 25, (30, 2))), skip_phases=["up"])
    assert sum(probability for _, probability in recognizer.candidates) < 0.3


def test_candidates_rank_the_current_gesture_first_and_clear_after_idle(recognizer):
    feed_strokes(recognizer, make_stroke(TRIANGLE)[:50], skip_phases=["up"])
    assert recognizer.candidates[0].label == "triangle"
    recognizer.tick(60_000)
    assert recognizer.candidates == []


def test_idle_timeout_clears_the_context(recognizer):
    alone = feed_strokes(recognizer, make_stroke(TRIANGLE, start_ms=60_000))
    after = feed_strokes(recognizer, make_stroke(CROSS[0]), make_stroke(TRIANGLE, start_ms=60_000))
    assert after[-len(alone) :] == alone


@pytest.mark.parametrize(("down_delay_ms", "dropped_points"), [(0, 0), (40, 0), (-40, 0), (0, 5), (30, 3)])
def test_contacts_may_go_down_and_up_at_different_times(recognizer, down_delay_ms, dropped_points):
    other = make_stroke([(0, 55), (200, 55)], 30, start_ms=100 + down_delay_ms)[: 31 - dropped_points]
    ends = get_outcomes(recognizer, make_stroke([(0, 0), (200, 0)], 30, start_ms=100), other)
    assert ends == [("two_finger_swipe_right", "confirmed")]


@pytest.mark.parametrize("count", [1, 7])
def test_resting_contacts(recognizer, count):
    palms = [make_resting_stroke(500 + 30 * i, 400, 10 * i, 4000) for i in range(count)]
    assert get_outcomes(recognizer, *palms, make_stroke(TRIANGLE, start_ms=1500)) == [
        ("triangle", "confirmed")
    ]


def test_a_resting_contact_that_goes_down_just_before_the_gesture_is_ignored(recognizer):
    ends = get_outcomes(
        recognizer, make_resting_stroke(500, 400, 0, 900), make_stroke(TRIANGLE, start_ms=100)
    )
    assert ends == [("triangle", "confirmed")]


def test_a_gesture_with_a_missing_up_is_confirmed_at_idle(recognizer):
    events = feed_strokes(recognizer, make_stroke(TRIANGLE), skip_phases=["up"]) + recognizer.tick(5000)
    assert [(event.label, event.outcome) for event in events] == [
        ("triangle", None),
        ("triangle", "confirmed"),
    ]


def test_pointer_cancel(recognizer):
    (commit,) = feed_strokes(recognizer, make_stroke(TRIANGLE)[:55], skip_phases=["up"])
    (end,) = recognizer.feed("cancel", 0, 0, 440)
    assert (commit.label, end.label, end.outcome, end.t) == ("triangle", "triangle", "cancelled", 440)
    assert recognizer.candidates == []


@pytest.mark.parametrize(
    "invalid_event",
    [
        ("move", math.nan, 0, 0),
        ("move", 0, math.inf, 0),
        ("move", 0, 0, math.nan),
        ("move", None, 0, 0),
        ("hover", 0, 0, 0),
    ],
)
def test_an_invalid_event_raises_and_changes_no_state(recognizer, invalid_event):
    expected, events = feed_strokes(recognizer, make_stroke(TRIANGLE)), []
    recognizer.reset()
    for pointer_event in iter_pointer_events(Recording(make_strokes([make_stroke(TRIANGLE)]))):
        with pytest.raises(ValueError, match="must be"):
            recognizer.feed(*invalid_event)
        events += recognizer.feed(*pointer_event)
    assert events == expected


def test_a_huge_jump_leaves_the_recogniser_working(recognizer):
    jump = [[0, 0, 0], [1e15, 0, 8], [-1e29, 5, 16]]
    assert get_outcomes(recognizer, jump, make_stroke(TRIANGLE, start_ms=5000))[-1] == (
        "triangle",
        "confirmed",
    )


_POINTS = st.tuples(st.floats(-300, 300), st.floats(-300, 300))
_PHASES = st.sampled_from(["down", "move", "move", "move", "up", "cancel", "tick", "reset", "triangle"])


@given(
    st.lists(st.tuples(_PHASES, _POINTS, st.sampled_from([-50, 0, 8, 5000]), st.integers(0, 7)), max_size=40)
)
def test_in_any_order_of_events_each_commit_gets_exactly_one_end(recognizer, inputs):
    recognizer.reset()
    events, t = [], 0.0
    for phase, (x, y), elapsed, pointer in inputs:
        t += elapsed
        if phase == "triangle":  # incomplete, so that the next input arrives during an open commit
            points = enumerate([*TRIANGLE[:3], (140, 70)])
            new_events = [
                e for i, point in points for e in recognizer.feed("move" if i else "down", *point, t, pointer)
            ]
        elif phase == "reset":
            events += recognizer.reset()
            continue
        else:
            new_events = recognizer.tick(t) if phase == "tick" else recognizer.feed(phase, x, y, t, pointer)
        assert all(event.t == t and 0 <= event.confidence <= 1.001 for event in new_events)
        events += new_events
    events += recognizer.reset()
    assert [event.type for event in events] == ["commit", "end"] * (len(events) // 2)
