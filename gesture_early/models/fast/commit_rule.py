"""The `fast` preset's commit rule, as tensor operations that are exported with the network.

Tensors are (batch, 1). Names that begin with `is_` are boolean. Branches multiply by a flag of 0 or 1,
because `where` is slow in the runtimes.
"""

from typing import NamedTuple

import tensorflow as tf
from keras import ops

from gesture_early.models.fast.predictions import StepPredictions, get_max_recency
from gesture_early.models.layers import to_float
from gesture_early.models.streaming_state import Heads, Tensor
from gesture_early.runtime import layout

# Probability thresholds, each named for the prediction that it mainly gates.
_MIN_GESTURE, _MIN_FINAL, _MIN_COMPLETE, _MIN_SUPPORT = 0.9, 0.7, 0.48, 0.25
_MIN_LAST, _MAX_OTHER, _MAX_SCRIBBLE = 0.08, 0.02, 0.05
_TIMEOUT_GAIN, _MIN_TIMEOUT = 0.7, -1.0
_END_MARGIN = 3  # in steps
_AGE_MARGIN = 0.3  # as a fraction of the age


class _DecoderState(NamedTuple):
    """The state between steps. The last three fields describe the open commit, and are zero without one."""

    commit_recency: Tensor
    missed_recency: Tensor
    """The recency of the last step at which a gesture may have ended with no commit."""
    missed_age: Tensor
    label: Tensor
    open: Tensor
    timeout: Tensor
    """The remaining number of steps of other ink before the end event is due."""
    completion: Tensor
    """The highest probability so far that the gesture was completed."""


DECODER_SIZE = len(_DecoderState._fields)


def _is_ink_ended(step: StepPredictions) -> Tensor:
    """Whether the ink has ended. A pointer-up needs more confidence while another class is possible."""
    is_ambiguous = to_float(step.gesture - step.top_probability > _MAX_OTHER)
    end_probability = step.idle + step.cancel + step.up * step.last_step
    return end_probability > _MIN_FINAL + (1 - _MAX_OTHER - _MIN_FINAL) * is_ambiguous


def _is_committable(step: StepPredictions, confidence: Tensor, is_ended: Tensor, min_final: Tensor) -> Tensor:
    """Whether `confidence` suffices to commit the current segment, assuming that it is new."""
    # The odds must exceed the learnt odds times the threshold's, so a threshold of 0.5 is neutral.
    is_confident = confidence * (1 - step.threshold) > step.learnt_odds * step.threshold * (1 - confidence)
    # Once the ink has ended, a confident final class suffices.
    is_finished = is_ended & (step.final_class == step.label) & (step.final_probability > min_final)
    return is_confident | (is_finished & (confidence > _MIN_SUPPORT))


def _update_open_commit(
    step: StepPredictions, state: _DecoderState, is_ended: Tensor, max_timeout: int
) -> tuple[Tensor, list[Tensor], list[Tensor]]:
    """Returns whether the open commit ends, its [outcome, label, confidence], and [timeout, completion]."""
    ended = to_float(is_ended)
    finished = step.final_probability * tf.maximum(step.new, ended)
    same_label = step.top_probability * to_float(step.label == state.label)
    # A predicted last step counts as completion. A pointer-up may abandon the gesture, so it needs a
    # higher probability, and once the ink has ended only the final class counts.
    at_end = step.last_step * (1 - step.new_if_gesture) * step.top_probability
    is_at_end = at_end - ended > _MIN_COMPLETE - (_MIN_COMPLETE - _MIN_LAST) * step.move
    completed = same_label * to_float(is_at_end)
    is_aborted = step.scribble + step.cancel > 0.5
    completion = tf.maximum(tf.maximum(state.completion, finished), completed) * to_float(~is_aborted)
    # The timeout grows by _TIMEOUT_GAIN per step of the committed gesture, up to max_timeout. It falls by
    # 1 per step of a new gesture and by 0.5 per background step, so that an end stays near its gesture.
    decrement = step.new * (_TIMEOUT_GAIN + 0.5 + 0.5 * step.gesture)
    timeout = tf.minimum(state.timeout + _TIMEOUT_GAIN - decrement, max_timeout)
    is_final, is_complete = finished > _MIN_FINAL, completion > _MIN_COMPLETE
    is_past = is_final | (is_complete & (step.new > _MIN_SUPPORT) & (timeout <= 0))
    cancelled, revised = to_float(~is_complete), to_float(is_final & (step.final_class != state.label))
    # A scribble would cancel the gesture, so a completed one waits longer in background to rule that out.
    # The age is unreliable along a straight stroke, so a gesture whose label still matches is not ended.
    is_overdue = timeout + max_timeout * completion * to_float(step.gesture < 0.5) < _MIN_TIMEOUT
    is_due = (is_past & (step.scribble < _MAX_SCRIBBLE)) | (is_overdue & (same_label < completion + 0.5))
    outcome = tf.maximum(layout.CANCELLED * cancelled, layout.CONFIRMED + revised)
    is_ending = is_due | is_ended | is_aborted
    return is_ending, [outcome, step.final_class, tf.abs(cancelled - completion)], [timeout, completion]


def apply_commit_rule(
    heads: Heads, header: Tensor, packed: Tensor, receptive_field: int, max_timeout: int = 0
) -> tuple[Tensor, Tensor]:
    """Runs one step of the rule, and returns the `output` rows and the next state, (batch, DECODER_SIZE).

    Commits when a gesture that began after the last commit is probable enough, and holds until it ends.
    `max_timeout` is the number of steps of the next gesture for which an end may be delayed.
    """
    state = _DecoderState(*tf.split(packed, DECODER_SIZE, axis=1))
    max_recency = get_max_recency(receptive_field)
    step = StepPredictions(heads, header, (state.commit_recency, state.missed_recency), receptive_field)
    is_ended, min_final = _is_ink_ended(step), tf.maximum(step.threshold, _MIN_FINAL)
    confidence, is_new = step.top_probability * step.new_if_gesture, step.new_if_gesture - step.cancel > 0.5
    is_committable = is_new & _is_committable(step, confidence, is_ended, min_final)

    # A prefix of another gesture is committed late, once later ink shows it was complete. It has priority.
    missed = step.final_probability * step.after_missed * step.move * to_float(state.missed_recency > 0)
    is_late = missed - state.open > min_final - _MIN_SUPPORT * to_float(is_committable)
    is_possible_end = is_new & (step.last_step > _MIN_LAST) & (step.gesture > _MIN_GESTURE)
    may_end = to_float(is_possible_end & (missed < _MIN_LAST))
    missed_recency = tf.maximum(state.missed_recency - 1, (max_recency - 1 - _END_MARGIN) * may_end)
    missed_age = tf.minimum(state.missed_age + may_end * (step.age - state.missed_age) + 1, max_recency)

    is_commit = is_committable & ~is_late
    commits, closes, late = to_float(is_commit), to_float(is_commit & is_ended), to_float(is_late)
    is_due, (outcome, *end_fields), pending = _update_open_commit(step, state, is_ended, max_timeout)
    still_open = state.open * to_float(~(is_due | is_commit))
    # While the gesture continues, a step counts half, so that a small age error is not a new segment.
    elapsed = 1 - 0.5 * state.open * (1 - step.new)
    # A commit is backdated, or a gesture that begins right after a last-moment commit would never be new.
    aged_recency = state.commit_recency - elapsed
    commit_recency = tf.maximum(aged_recency, (max_recency - 1 - _AGE_MARGIN * step.age) * commits)

    commit_output = ops.concatenate([commits + closes, step.label, confidence, step.age], 1)
    late_output = ops.concatenate([layout.LATE_COMMIT * late, step.final_class, missed, state.missed_age], 1)
    end_output = [outcome * (state.open - still_open), *end_fields]
    output = [*end_output, commit_output + late * (late_output - commit_output), step.probabilities]
    next_state = _DecoderState(
        commit_recency,
        missed_recency * (1 - commits - late),
        missed_age,
        state.label + commits * (step.label - state.label),
        still_open + commits - closes,
        *(value * still_open for value in pending),
    )
    return ops.concatenate(output, 1), ops.concatenate(list(next_state), 1)
