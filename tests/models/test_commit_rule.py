"""Tests the commit rule on hand-written head outputs."""

import numpy as np
import pytest

from gesture_early.data.pointer_events import CANCEL, IDLE, MOVE, UP
from gesture_early.models.fast.commit_rule import DECODER_SIZE, apply_commit_rule
from gesture_early.models.fast.predictions import compute_age_edges
from gesture_early.runtime import layout

RECEPTIVE_FIELD = 64
A, B, BACKGROUND = range(3)


def make_logits(index, size, probability=0.999):
    """Returns logits, (1, size), that give `probability` to `index` and divide the rest equally."""
    probabilities = np.full((1, size), (1 - probability) / (size - 1), np.float32)
    probabilities[0, index] = probability
    return np.log(probabilities)


def make_step(
    label,
    age,
    probability=0.999,
    kind=MOVE,
    is_last=False,
    final_class=BACKGROUND,
    learnt_threshold=0.9,
    final_error=0.001,
    scribble=0.001,
):
    """Returns one step's (heads, phase). `final_error` is 1 minus the probability of `final_class`."""
    edges = compute_age_edges(RECEPTIVE_FIELD)
    heads = {
        "classes": make_logits(label, 3, probability),
        "age": make_logits(np.searchsorted(edges, age, "right") - 1, len(edges)),
        "remaining": make_logits(0 if is_last else 5, 10),
        "verdict": make_logits(final_class, 3, 1 - final_error),
        "struck": np.log([[scribble / (1 - scribble)]]).astype(np.float32),
        "bar": np.log([[learnt_threshold / (1 - learnt_threshold)]]).astype(np.float32),
    }
    return heads, kind


def decode_steps(steps, threshold=0.5, max_timeout=0):
    """Returns (step index, committed label or outcome) for each event."""
    state, events = np.zeros((1, DECODER_SIZE), np.float32), []
    for index, (heads, kind) in enumerate(steps):
        header = np.float32([[*np.eye(IDLE + 1)[kind], threshold]])
        output, state = apply_commit_rule(heads, header, state, RECEPTIVE_FIELD, max_timeout)
        output = output.numpy()[0]
        if output[layout.END_OUTCOME]:
            outcome = ("confirmed", "revised", "cancelled")[int(output[layout.END_OUTCOME]) - 1]
            events.append((index, outcome))
        if output[layout.COMMIT]:
            events.append((index, int(output[layout.LABEL])))
        if output[layout.COMMIT] == layout.CONFIRMED_COMMIT:
            events.append((index, "confirmed"))
        if output[layout.COMMIT] == layout.LATE_COMMIT:
            events.append((index, f"late, {round(float(output[layout.AGE]))} steps old"))
    return events


def make_gesture(label, length, confident_from=4, final_class=BACKGROUND):
    """Returns a gesture's steps, with probability 0.5 for the first `confident_from` and 0.999 after."""
    return [
        make_step(label, age, 0.999 if age > confident_from else 0.5, final_class=final_class)
        for age in range(1, length + 1)
    ]


def test_flicker_makes_one_commit():
    assert decode_steps([make_step(A if age % 3 else B, age) for age in range(1, 30)]) == [(0, A)]


def test_a_repeat_of_one_class_is_a_new_commit():
    assert decode_steps(make_gesture(A, 20) + make_gesture(A, 20, final_class=A)) == [
        (4, A),
        (20, "confirmed"),
        (24, A),
    ]


def test_a_gesture_longer_than_the_receptive_field_commits_once():
    assert decode_steps(make_gesture(A, 3 * RECEPTIVE_FIELD)) == [(4, A)]


@pytest.mark.parametrize(
    ("final_class", "outcome"), [(A, "confirmed"), (B, "revised"), (BACKGROUND, "cancelled")]
)
@pytest.mark.parametrize("kind", [UP, IDLE])
def test_the_final_class_determines_the_outcome(final_class, outcome, kind):
    steps = [*make_gesture(A, 10), make_step(A, 11, kind=kind, is_last=True, final_class=final_class)]
    assert decode_steps(steps) == [(4, A), (10, outcome)]


def test_pointer_up_inside_a_gesture_does_not_end_it():
    assert decode_steps([*make_gesture(A, 10), make_step(A, 11, kind=UP, final_class=A)]) == [(4, A)]


def test_pointer_cancel_overrides_the_final_class_and_never_commits():
    assert decode_steps([*make_gesture(A, 10), make_step(B, 1, kind=CANCEL, final_class=A)]) == [
        (4, A),
        (10, "cancelled"),
    ]


def test_a_commit_at_an_idle_step_is_confirmed_immediately():
    assert decode_steps([*make_gesture(A, 8, confident_from=99), make_step(A, 9, kind=IDLE)]) == [
        (8, A),
        (8, "confirmed"),
    ]


def test_background_never_commits():
    assert decode_steps([make_step(BACKGROUND, 0)] * 20) == []


def test_learnt_and_user_thresholds_both_gate_a_commit():
    assert decode_steps([make_step(A, 1, 0.7, learnt_threshold=0.6)]) == [(0, A)]
    assert decode_steps([make_step(A, 1, 0.7, learnt_threshold=0.8)]) == []
    assert decode_steps([make_step(A, 1, 0.7, learnt_threshold=0.6)], threshold=0.8) == []


def make_continuation(label, count, **head_values):
    """Returns steps that follow a gesture with no pointer-up: an ambiguous gesture, or background."""
    is_gesture = label != BACKGROUND
    return [
        make_step(label, age * is_gesture, 0.5 if is_gesture else 0.999, **head_values)
        for age in range(1, count + 1)
    ]


@pytest.mark.parametrize("max_timeout", [0, 9])
@pytest.mark.parametrize("confident_from", [4, 19])
@pytest.mark.parametrize(("kind", "outcome"), [(MOVE, "confirmed"), (CANCEL, "cancelled")])
def test_a_commit_stays_open_until_the_gesture_ends(kind, outcome, confident_from, max_timeout):
    steps = [
        *make_gesture(A, 20, confident_from),
        make_step(A, 21, is_last=True),
        make_step(BACKGROUND, 0, kind=kind, final_class=A),
    ]
    assert decode_steps(steps, max_timeout=max_timeout) == [(confident_from, A), (21, outcome)]


@pytest.mark.parametrize(("scribble", "outcome"), [(0.9, "cancelled"), (0.001, "confirmed")])
def test_an_end_waits_in_background_until_a_scribble_is_detected_or_ruled_out(scribble, outcome):
    ambiguous = make_continuation(BACKGROUND, 15, final_class=A, scribble=0.2)
    steps = [*make_gesture(A, 6), *ambiguous, make_step(BACKGROUND, 0, final_class=A, scribble=scribble)]
    assert decode_steps(steps, max_timeout=9) == [(4, A), (21, outcome)]


def test_a_later_commit_has_a_shorter_end_timeout():
    following = make_continuation(B, 25, final_class=A, final_error=0.5, scribble=0.2)
    late, early = (
        decode_steps(make_gesture(A, 20, confident_from) + following, max_timeout=9)
        for confident_from in (19, 4)
    )
    assert late == [(19, A), (21, "confirmed")]
    assert early[1][0] > 25


def test_a_final_class_that_decays_before_the_end_still_confirms():
    decaying = [
        *make_continuation(BACKGROUND, 2, final_class=A, scribble=0.2),
        *make_continuation(BACKGROUND, 5, scribble=0.2),
    ]
    steps = [*make_gesture(A, 10), *decaying, make_step(BACKGROUND, 0, kind=IDLE)]
    assert decode_steps(steps, max_timeout=9) == [(4, A), (17, "confirmed")]


def test_an_age_error_does_not_cancel_a_gesture_with_the_same_label():
    wrong_age = [make_step(A, 1, 0.8)] * 10
    steps = [*make_gesture(A, 6), *wrong_age, make_step(A, 17, kind=UP, is_last=True, final_class=A)]
    assert decode_steps(steps, max_timeout=9) == [(4, A), (16, "confirmed")]


def test_an_uncertain_final_class_does_not_revise():
    steps = [*make_gesture(A, 10), make_step(A, 11, kind=IDLE, final_class=B, final_error=0.5)]
    assert decode_steps(steps) == [(4, A), (10, "confirmed")]


def test_pointer_up_at_a_predicted_last_step_does_not_confirm_a_partial_gesture():
    steps = [
        *make_gesture(A, 10),
        make_step(A, 11, kind=UP, is_last=True),
        make_step(BACKGROUND, 0, kind=IDLE),
    ]
    assert decode_steps(steps) == [(4, A), (10, "cancelled")]


def test_a_different_ending_is_cancelled_before_pointer_up():
    (commit, (index, outcome)) = decode_steps(
        [*make_gesture(A, 10), *make_continuation(BACKGROUND, 40)], max_timeout=9
    )
    assert (commit, outcome) == ((4, A), "cancelled")
    assert index < 25


def test_a_confident_final_class_at_the_last_pointer_up_bypasses_the_learnt_threshold():
    steps = [
        *make_gesture(A, 8, confident_from=99),
        make_step(A, 9, 0.9, UP, is_last=True, final_class=A, learnt_threshold=0.999),
    ]
    assert decode_steps(steps) == [(8, A), (8, "confirmed")]


def make_prefix(length):
    """Returns the steps of a complete A that is equally likely to be a prefix of B."""
    steps = [make_step(A, age) for age in range(1, length)] + [make_step(A, length, kind=UP)]
    for heads, _ in steps:
        heads["classes"] = np.log([[0.5, 0.49, 0.01]], dtype=np.float32)
    steps[-1][0]["remaining"] = make_logits(0, 10, 0.5)
    return steps


def test_a_prefix_gesture_is_committed_late_once_before_the_next():
    following = [make_step(B, age, final_class=A) for age in range(1, 8)]
    assert decode_steps(make_prefix(8) + following) == [(8, A), (8, "late, 9 steps old"), (9, B)]


def test_a_prefix_gesture_is_not_committed_when_the_longer_one_continues():
    assert decode_steps(make_prefix(8) + [make_step(B, age, final_class=A) for age in range(9, 16)]) == [
        (8, B)
    ]


def test_a_committed_gesture_is_never_also_committed_late():
    steps = [
        *make_gesture(A, 10),
        make_step(A, 11, kind=UP, is_last=True, final_class=A),
        *make_continuation(BACKGROUND, 9, final_class=A),
    ]
    steps.append(make_step(BACKGROUND, 0, kind=IDLE, final_class=A))
    assert decode_steps(steps) == [(4, A), (10, "confirmed")]
