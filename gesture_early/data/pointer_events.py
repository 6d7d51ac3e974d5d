"""Conversion between strokes and tables of pointer events."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gesture_early.data.recording import Stroke

PHASES = ("down", "move", "up", "cancel")
DOWN, MOVE, UP, CANCEL = range(4)
IDLE = 4
"""A pseudo-phase: no input has arrived for the model's idle_ms."""

X, Y, T, PHASE, POINTER = range(5)
EventTable = NDArray[np.float64]
"""(event, 5), with the columns X, Y, T (ms), PHASE and POINTER."""


def to_events(strokes: Sequence[Stroke]) -> EventTable:
    """Returns events in time order, ties in stroke order. `up` repeats a stroke's last point."""
    if not strokes:
        return np.empty((0, 5))
    sizes = np.array([len(stroke) + 1 for stroke in strokes])
    ends = np.cumsum(sizes)
    events = np.empty((ends[-1], 5))
    events[:, :3] = np.concatenate([part for stroke in strokes for part in (stroke, stroke[-1:])])
    events[:, PHASE] = MOVE
    events[ends - sizes, PHASE] = DOWN
    events[ends - 1, PHASE] = UP
    events[:, POINTER] = np.repeat(np.arange(len(strokes)), sizes)
    return events[np.argsort(events[:, T], kind="stable")]


def to_strokes(events: EventTable) -> tuple[Stroke, ...]:
    """The inverse of `to_events`. A pointer ID may be reused after its `up`."""
    points = events[events[:, PHASE] <= MOVE]
    points = points[np.argsort(points[:, POINTER], kind="stable")]
    strokes = np.split(points[:, :3], np.flatnonzero(points[:, PHASE] == DOWN))[1:]
    return tuple(sorted(strokes, key=lambda stroke: stroke[0, 2]))
