"""Simulates hand and sensor noise: tremor, lost contact and resting palms."""

import numpy as np
from numpy.random import Generator

from gesture_early.data.pointer_events import DOWN, IDLE, MOVE, PHASE, POINTER, UP, EventTable, T

_TREMOR_HERTZ = (4, 12)
_DRIFT_INTERVAL_ROWS = 6


def add_tremor(events: EventTable, amplitude: float, rng: Generator) -> None:
    """Adds a sinusoid of random frequency and phase to the positions in `events`, in place."""
    radians_per_ms = 2 * np.pi * rng.uniform(*_TREMOR_HERTZ) / 1000
    events[:, :2] += amplitude * np.sin(radians_per_ms * events[:, T, None] + rng.uniform(0, 2 * np.pi, 2))


def simulate_lost_contact(events: EventTable, rng: Generator) -> EventTable:
    """Inserts a mid-stroke pointer-up and pointer-down, dropping up to two points. May modify `events`."""
    row = int(rng.integers(len(events)))
    pointer_rows = row + np.flatnonzero(events[row:, POINTER] == events[row, POINTER])[: rng.integers(2, 5)]
    if len(pointer_rows) < 2 or (events[pointer_rows, PHASE] != MOVE).any():
        return events
    events[pointer_rows[[0, -1]], PHASE] = UP, DOWN
    events[pointer_rows[0], T] = events[pointer_rows[-1], T]
    return np.delete(events, pointer_rows[1:-1], axis=0)


def generate_resting_contacts(
    events: EventTable, start_rows: np.ndarray, size: float, rng: Generator
) -> tuple[list[int], list[list[float]]]:
    """Returns (insertion rows in `events`, new events) for stationary or drifting contacts near the ink.

    Most go down and up at `start_rows`, where gestures begin. Their offset scales with `size`.
    """

    def sample_row(min_row: int) -> int:
        later_starts = start_rows[start_rows >= min_row]
        if len(later_starts) and rng.random() < 0.75:
            return int(later_starts[min(rng.geometric(0.45), len(later_starts)) - 1])
        return int(rng.integers(min_row, len(events)))

    down_row = sample_row(0)
    up_row = sample_row(down_row) if rng.random() < 0.75 else None
    if up_row and up_row > down_row + 1 and events[up_row - 1, PHASE] == IDLE and rng.random() < 0.6:
        up_row -= 1  # the whole hand lifts, so the palm is up before the idle event
    pointers = range(-int(rng.choice([1, 1, 1, 1, 2, 3, 6])), 0)
    positions = events[down_row, :2] + rng.normal(0, 2 * size, (len(pointers), 2))
    drift = rng.normal(0, 0.002 * size, positions.shape)

    def make_events(phase: int, row: int, advance_ms: float = 0.0) -> list[tuple[int, list[float]]]:
        current_positions, time_ms = positions + drift * (row - down_row), events[row, T] - advance_ms
        return [(row, [*current_positions[pointer], time_ms, phase, pointer]) for pointer in pointers]

    # A gesture's fingers go down together; a palm goes down earlier.
    added = make_events(DOWN, down_row, rng.uniform(70, 500) * (down_row in start_rows))
    # Without an idle event, contacts that go down and up together would be a tap.
    if up_row == down_row or (down_row in start_rows and rng.random() < 0.3):
        added += make_events(IDLE, down_row)[:1]
    if len(pointers) == 1 and rng.random() < 0.5:
        for row in range(down_row + 1, len(events) if up_row is None else up_row, _DRIFT_INTERVAL_ROWS):
            added += make_events(MOVE, row)
    else:
        drift *= 0
    if up_row is not None:
        added += make_events(UP, up_row)
    return [row for row, _ in added], [event for _, event in added]
