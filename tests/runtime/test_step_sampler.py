import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_early.data.pointer_events import CANCEL, DOWN, IDLE, MOVE, UP, to_events
from gesture_early.data.recording import make_strokes
from gesture_early.runtime.layout import DURATION, HEADER_SIZE
from gesture_early.runtime.samplers.jit import sample_steps
from gesture_early.runtime.samplers.step_sampler import MAX_CONTACTS, MAX_MOVES_PER_EVENT, StepSampler


def sample_events(events, step_length=10.0):
    """Returns the steps of (phase, pointer, x, y[, t]) events. `t` defaults to 0."""
    sampler = StepSampler(step_length)
    parts = [sampler.steps[: sampler.feed(*(*event, 0.0)[:5])].copy() for event in events]
    return np.concatenate(parts)


def sample_strokes(strokes):
    return sample_events(
        (int(phase), pointer, x, y, t)
        for x, y, t, phase, pointer in to_events(make_strokes(strokes)).tolist()
    )


def get_phases(steps):
    return steps[:, : IDLE + 1].argmax(axis=1).tolist()


def get_contacts(steps):
    return steps[:, HEADER_SIZE:DURATION].reshape(len(steps), -1, 5)


def make_polyline(corners, points_per_leg, ms_per_point=8, offset=(0, 0)):
    positions = np.linspace(0, len(corners) - 1, (len(corners) - 1) * points_per_leg + 1)
    x, y = (np.interp(positions, range(len(corners)), axis) for axis in np.add(corners, offset).T)
    return np.column_stack([x, y, ms_per_point * np.arange(len(x))])


def test_a_line_is_sampled_at_equal_distances_and_pointer_up_has_the_remainder():
    steps = sample_strokes([[[0, 0], [0, 34]]])
    assert get_phases(steps) == [DOWN, MOVE, MOVE, MOVE, UP]
    assert get_contacts(steps)[:, 0, 3] == pytest.approx([0, 1, 1, 1, 0.4])


@pytest.mark.parametrize("fingers", [1, 2, 5])
@pytest.mark.parametrize(("points_per_leg", "ms_per_point"), [(1, 250), (7, 33), (250, 1), (20, 0.01)])
def test_speed_and_sampling_rate_change_only_the_durations(fingers, points_per_leg, ms_per_point):
    def make_triangles(*rate):
        # The last corner repeats, so that no contact goes up before the others have reported.
        triangle = np.array([[160, 100], [100, 203], [221, 200], [160, 100], [160, 100]])
        return [make_polyline(triangle * (1 - 0.1 * i), *rate, offset=(40 * i, 0)) for i in range(fingers)]

    np.testing.assert_allclose(
        sample_strokes(make_triangles(points_per_leg, ms_per_point))[:, :DURATION],
        sample_strokes(make_triangles(20, 8))[:, :DURATION],
        atol=1e-4,
    )


@pytest.mark.parametrize("fingers", [1, 3])
@pytest.mark.parametrize("points_per_leg", [1, 4, 100])
@pytest.mark.parametrize("start_ms", [0, 1.8e12])
def test_step_duration_is_independent_of_the_sampling_rate(fingers, points_per_leg, start_ms):
    # Three steps in 300 ms, then one in 300 ms, then a rest.
    line = make_polyline([[0, 0], [30, 0], [40, 0], [40, 0]], points_per_leg, 300 / points_per_leg)
    steps = sample_strokes([np.add(line, (0, 50 * finger, start_ms)) for finger in range(fingers)])
    assert steps[0, DURATION] == 0
    assert steps[steps[:, MOVE] > 0, DURATION] == pytest.approx([100, 100, 100, 300], abs=0.01)


def test_clock_jumps_in_either_direction_give_bounded_durations():
    times = [0, 1e308, -1e308, 1e308, 5, 4]
    steps = sample_events([(MOVE if i else DOWN, 0, 25 * i, 0, t) for i, t in enumerate(times)])
    assert ((steps[:, DURATION] >= 0) & (steps[:, DURATION] <= 1e4)).all()


def test_steps_are_translation_invariant():
    corners = [[0, 0], [55, 20], [10, 70]]
    far = sample_strokes([make_polyline(corners, 9, offset=(1e7, -1e7))])
    np.testing.assert_allclose(far, sample_strokes([make_polyline(corners, 9)]), atol=1e-5)


def test_jitter_never_adds_up_to_a_step():
    jitter = np.random.default_rng(0).uniform(-2, 2, (5000, 2))
    assert get_phases(sample_strokes([jitter])) == [DOWN, UP]


@pytest.mark.parametrize("far", [1e15, 1e308])
def test_one_event_makes_a_bounded_number_of_finite_steps(far):
    steps = sample_events([(DOWN, 0, 0, 0), (MOVE, 0, far, -far), (DOWN, 1, -far, 0), (UP, 0, 0, 0)])
    assert len(steps) <= 2 * MAX_MOVES_PER_EVENT + 3
    assert np.abs(steps).max() <= 1001


def test_hover_makes_no_step():
    assert len(sample_events([(MOVE, 0, 0, 0), (MOVE, 0, 500, 0), (UP, 0, 500, 0)])) == 0


def test_a_second_down_releases_a_contact_with_a_missing_up():
    assert get_phases(sample_events([(DOWN, 0, 0, 0), (DOWN, 0, 300, 0)])) == [DOWN, UP, DOWN]


def test_a_new_contact_is_tracked_despite_many_stuck_contacts():
    stuck = [(DOWN, pointer, 50 * pointer, 900) for pointer in range(1, 3 * MAX_CONTACTS)]
    steps = sample_events([*stuck, (DOWN, 0, 0, 0), (MOVE, 0, 20, 0), (UP, 0, 30, 0)])[len(stuck) :]
    assert get_phases(steps) == [DOWN, MOVE, MOVE, MOVE, UP]
    assert get_contacts(steps)[1:4, 0, 2] == pytest.approx([1, 1, 1])


def test_only_a_contact_that_moved_cancels_the_gesture():
    drawing = [(DOWN, 0, 0, 0), (DOWN, 1, 300, 0), (MOVE, 0, 15, 0)]
    assert get_phases(sample_events([*drawing, (CANCEL, 1, 0, 0)]))[-1] == UP
    assert get_phases(sample_events([*drawing, (CANCEL, 0, 0, 0)]))[-1] == CANCEL


@given(
    st.lists(
        st.tuples(st.integers(0, IDLE), st.integers(0, 6), *[st.floats(-80, 80)] * 3),
        min_size=1,
        max_size=60,
    )
)
def test_compiled_sampler_matches_the_python_sampler(events):
    table = np.array([[x, y, t, phase, pointer] for phase, pointer, x, y, t in events], np.float64)
    np.testing.assert_allclose(sample_steps(table, 10.0)[0], sample_events(events), atol=1e-5)
