"""Models and augments step durations. Slowing before corners and ends is an early cue to the gesture."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from gesture_early.data.pointer_events import DOWN, MOVE, UP, T, to_events
from gesture_early.data.recording import Recording
from gesture_early.runtime.layout import DURATION, DURATION_RANGE_MS, HEADER_SIZE
from gesture_early.runtime.samplers.jit import sample_steps
from gesture_early.training.batches.augmentation import Augmentation
from gesture_early.training.dataset import Dataset

_MAX_FIT_SAMPLES = 400
_WINDOW_RADIUS = 3  # steps on each side that affect a step's duration
_STEPS_PER_KNOT = 10
_DEFAULT_RESTS_MS = np.geomspace(120, 740, 20)
_MIN_REST_COUNT = 20
_STALLS_PER_STEP, _STALLS_MS = 0.025, (80, 740)
_LOST_CONTACT_MS, _POINTER_UP_MS = (0, 45), (60, 400)
_BRIEF_LIFT_PROBABILITY = 0.04  # as from a script, or a file without timestamps
_CLOCK_TICKS_MS = (8, 130)
_RESTS_PER_RADIAN = 0.05
# At a boundary that adjoins 0, 1 or 2 gestures.
_BOUNDARY_REST_PROBABILITIES = (0.15, 0.85, 0.15)


def _compute_turn_angles(steps: np.ndarray) -> np.ndarray:
    heading = steps[:, HEADER_SIZE + 2] + 1j * steps[:, HEADER_SIZE + 3]
    return np.abs(np.angle(heading * np.roll(heading, 1).conj()))


def _compute_features(steps: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Returns (time, features): the turn angles and stroke ends around each step, then a bias column of 1."""
    turn_angles = _compute_turn_angles(steps) * ~is_first
    step_features = np.column_stack([turn_angles, np.sqrt(turn_angles), is_first | (steps[:, MOVE] == 0)])
    padded = np.pad(step_features, ((_WINDOW_RADIUS, _WINDOW_RADIUS), (0, 0)))
    window = [padded[lag : lag + len(steps)] for lag in range(2 * _WINDOW_RADIUS + 1)]
    return np.column_stack([*window, np.ones(len(steps))])


def _measure_rests(streams: Sequence[Recording], step_length: float) -> np.ndarray:
    """Returns the step durations, in ms, at the gesture boundaries that have no pointer-up."""
    rests = []
    for stream in streams:
        events = to_events(stream.strokes)
        steps, event_rows = sample_steps(events, step_length)
        bounds = [bound for gesture in stream.gestures or () for bound in (gesture.start, gesture.end)]
        for index in np.searchsorted(events[event_rows, T], bounds, "right"):
            if (window := steps[max(index - 1, 0) : index + 1])[:, MOVE].sum() == 2:
                rests.append(window[:, DURATION].max())
    return np.array(rests)


class TimingModel:
    """Ridge regression of log step duration, fitted on the samples and used to time synthetic ink.

    Without it the network would identify background by its timing, and accept real background as gestures.
    """

    def __init__(self, dataset: Dataset, step_length: float) -> None:
        samples = dataset.samples[:: len(dataset.samples) // _MAX_FIT_SAMPLES + 1]
        steps = np.concatenate([sample_steps(to_events(s.strokes), step_length)[0] for s in samples])
        is_move = steps[:, MOVE] > 0
        features = _compute_features(steps, np.zeros(len(steps), bool))[is_move]
        log_durations = np.log(np.clip(steps[is_move, DURATION], *DURATION_RANGE_MS))
        gram = features.T @ features + np.eye(features.shape[1])
        self._weights = np.linalg.solve(gram, features.T @ log_durations)
        self._residuals = np.append(log_durations - features @ self._weights, 0.0)
        rests_ms = _measure_rests(dataset.streams, step_length)
        self._rests_ms = rests_ms if len(rests_ms) >= _MIN_REST_COUNT else _DEFAULT_RESTS_MS

    def sample_durations(self, steps: np.ndarray, segment_ids: np.ndarray, rng: Generator) -> np.ndarray:
        """Samples a duration in ms for each step. `segment_ids` has shape (time,)."""
        features = _compute_features(steps, np.diff(segment_ids, prepend=-1) > 0)
        segment_count = segment_ids[-1] + 1
        offsets = rng.integers(len(self._residuals), size=segment_count)[segment_ids]
        residuals = self._residuals.take(offsets + np.arange(len(steps)), mode="wrap")
        slowdown = features[:, :-1] @ self._weights[:-1] * rng.uniform(0.6, 1.6, segment_count)[segment_ids]
        intercepts = self._weights[-1] + rng.normal(0, 0.4, segment_count)[segment_ids]
        return np.exp(intercepts + slowdown + residuals)

    def sample_rests(
        self,
        steps: np.ndarray,
        segment_ids: np.ndarray,
        is_gesture: np.ndarray,
        is_synthetic: np.ndarray,
        rng: Generator,
    ) -> np.ndarray:
        """Samples a rest in ms (or 0) per step, at segment boundaries and at turns in synthetic background.

        `is_gesture` and `is_synthetic` have shape (segments,).
        """
        is_synthetic_background = (is_synthetic & ~is_gesture)[segment_ids]
        probabilities = _RESTS_PER_RADIAN * _compute_turn_angles(steps) * is_synthetic_background
        first_steps = np.flatnonzero(np.diff(segment_ids)) + 1
        adjacent_segments = segment_ids[np.stack([first_steps, first_steps - 1])]
        adjacent_gesture_counts = is_gesture[adjacent_segments].sum(axis=0)
        probabilities[first_steps] = np.take(_BOUNDARY_REST_PROBABILITIES, adjacent_gesture_counts)
        return rng.choice(self._rests_ms, len(steps)) * (rng.random(len(steps)) < probabilities)


def perturb_speed(durations: np.ndarray, augmentation: Augmentation, rng: Generator) -> np.ndarray:
    """Returns `durations` made constant, or multiplied by smooth random variation and clock noise."""
    random_value = rng.random()
    if random_value < augmentation.even_pace_share:
        return np.full_like(durations, np.median(durations))
    if random_value < augmentation.even_pace_share + augmentation.aimless_pace_share:
        durations = np.full_like(durations, np.median(durations))
    positions = np.arange(len(durations)) / _STEPS_PER_KNOT
    knots = rng.normal(0, rng.exponential(augmentation.pace_wobble), int(positions[-1]) + 2)
    log_factors = np.interp(positions, np.arange(len(knots)), knots)
    if rng.random() < augmentation.poor_device_share:
        log_factors += rng.normal(0, rng.uniform(0, 0.5), len(durations))
    return durations * np.exp(log_factors)


def perturb_contact_durations(steps: np.ndarray, rng: Generator) -> np.ndarray:
    """Returns step durations, randomized for pointer-down and pointer-up steps.

    The time between strokes and before a pointer-up varies too much across users and devices to learn from.
    """
    durations, previous = steps[:, DURATION].astype(float), np.roll(steps, 1, axis=0)
    is_down_after_up = (steps[:, DOWN] * previous[:, UP] > 0) & (np.arange(len(steps)) > 0)
    is_brief = (durations == 0) | (rng.random(len(steps)) < _BRIEF_LIFT_PROBABILITY)  # 0 marks a lost contact
    brief_ms, normal_ms = rng.uniform(*_LOST_CONTACT_MS, len(steps)), rng.uniform(*_POINTER_UP_MS, len(steps))
    durations[is_down_after_up] = np.where(is_brief, brief_ms, normal_ms)[is_down_after_up]
    rests = np.exp(rng.uniform(0, np.log(_STALLS_MS[1]), len(steps)))
    return np.where(steps[:, UP] * previous[:, MOVE] > 0, rests, durations)


def simulate_device_clock(
    durations: np.ndarray, steps: np.ndarray, augmentation: Augmentation, rng: Generator
) -> np.ndarray:
    """Returns `durations`, randomly with added stalls and quantized to a coarse clock."""
    if rng.random() < augmentation.stall_share:
        stalls = rng.random(len(steps)) < _STALLS_PER_STEP * steps[:, MOVE]
        durations = durations + stalls * rng.uniform(*_STALLS_MS, len(steps))
    if rng.random() < augmentation.coarse_clock_share:
        tick_ms = rng.uniform(*_CLOCK_TICKS_MS)
        durations = tick_ms * np.diff(np.cumsum(durations) // tick_ms, prepend=0)
    return durations
