"""Preprocessing: resamples ink to one path with a fixed number of evenly spaced points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gesture_early.data.contacts import group_touches
from gesture_early.data.geometry import to_polyline
from gesture_early.data.recording import Stroke

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Ink = Sequence[Stroke]
Variant = Literal["character", "word"]

POINT_COUNTS = {"character": 49, "word": 257}
_FINGER_SAMPLE_COUNT = 96
_CHANNEL_COUNT = 7  # x, y, pen-down length, and the 4 channels of `Traces.relative_motion`
_POINTS_PER_BATCH = 3200


@dataclass(frozen=True)
class Traces:
    """A batch of samples, each resampled to the same number of points along a path of length 1.

    The path includes the pen-up segments between touches. A touch is a set of simultaneous strokes, reduced
    to their mean motion, so it is invariant to finger order and to sensor dropouts.
    """

    points: Floats
    """(sample, 2, point): x and y."""
    pen_down: Floats
    """(sample, step): the pen-down fraction of each step, in [0, 1]."""
    relative_motion: Floats
    """(sample, 4, step): the fingers' scaling, rotation, axial stretch and diagonal stretch."""
    contacts: Indices
    """(sample, 2): the number of sequential touches, and of simultaneous fingers."""

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: slice | Indices) -> Traces:
        return Traces(*(array[index] for array in vars(self).values()))

    def iter_batches(self) -> Iterator[Traces]:
        """Yields slices small enough for their features to fit in the CPU cache."""
        size = _POINTS_PER_BATCH // self.points.shape[2]
        return (self[start : start + size] for start in range(0, len(self), size))


def make_traces(samples: Sequence[Ink], variant: Variant) -> Traces:
    """Resamples each sample by arc length to the point count of `variant`. An empty sample gives zeros."""
    point_count = POINT_COUNTS[variant]
    paths = np.zeros((len(samples), _CHANNEL_COUNT, point_count), np.float32)
    contacts = np.zeros((len(samples), 2), np.intp)
    positions = np.arange(point_count) / (point_count - 1)
    for index, strokes in enumerate(samples):
        if not strokes:
            continue
        touches = group_touches(strokes)
        path, finger_count = _join_touches(touches)
        contacts[index] = len(touches), finger_count
        steps = path[:, 1:] - path[:, :-1]
        steps[2] = 0
        lengths = np.hypot.reduce(steps, axis=0)
        arc_length = np.concatenate([[0], lengths.cumsum()])
        if arc_length[-1] > 0:
            path[2, 1:] = (lengths * path[2, 1:]).cumsum()
            path, arc_length = (path - path[:, :1]) / arc_length[-1], arc_length / arc_length[-1]
            for channel, values in enumerate(path):
                paths[index, channel] = np.interp(positions, arc_length, values)
    changes = (paths[:, 2:, 1:] - paths[:, 2:, :-1]) * np.float32(point_count - 1)
    return Traces(paths[:, :2].copy(), np.minimum(np.maximum(changes[:, 0], 0), 1), changes[:, 1:], contacts)


def _join_touches(touches: list[list[Stroke]]) -> tuple[Floats, int]:
    """Concatenates touches into a (channel, point) path. Also returns the maximum finger count.

    The channels are x, y, a pen-down flag and, for multi-touch, the cumulative relative motion.
    """
    parts, finger_count = [], 1
    for touch in touches:
        part, touch_fingers = (touch[0].T.copy(), 1) if len(touch) == 1 else _merge_fingers(touch)
        part[2] = 1
        part[2, 0] = 0
        parts.append(part)
        finger_count = max(finger_count, touch_fingers)
    if all(len(touch) == 1 for touch in touches):
        return np.concatenate(parts, axis=1), finger_count
    path = np.concatenate([np.pad(part, ((0, _CHANNEL_COUNT - len(part)), (0, 0))) for part in parts], axis=1)
    path[3:] = path[3:].cumsum(axis=1)
    return path, finger_count


def _merge_fingers(strokes: list[Stroke]) -> tuple[Floats, int]:
    """(7, point): mean x, mean y, time and relative motion of simultaneous strokes; and the finger count."""
    # Not np.unique, whose first call imports numpy.ma.
    times = np.array(sorted({t for stroke in strokes for t in stroke[:, 2].tolist()}))
    times = np.interp(np.linspace(0, len(times) - 1, _FINGER_SAMPLE_COUNT), np.arange(len(times)), times)
    positions = np.array([np.interp(times, stroke[:, 2], to_polyline(stroke)) for stroke in strokes])
    is_down = np.array([(times >= stroke[0, 2]) & (times <= stroke[-1, 2]) for stroke in strokes])
    is_step_down = is_down[:, 1:] & is_down[:, :-1]
    count = np.maximum(is_step_down.sum(axis=0), 1)
    steps = np.diff(positions) * is_step_down
    mean_step = steps.sum(axis=0) / count
    outward = np.sign(positions[:, 1:] - (positions[:, 1:] * is_step_down).sum(axis=0) / count) * is_step_down
    relative_steps = (steps - mean_step) / count
    scale_rotation = (relative_steps * outward.conj()).sum(axis=0)
    stretch = (relative_steps * outward).sum(axis=0)
    mean_path = positions[:, 0].mean() + np.concatenate([[0], mean_step.cumsum()])
    relative = np.zeros((4, _FINGER_SAMPLE_COUNT))
    relative[:, 1:] = scale_rotation.real, scale_rotation.imag, stretch.real, stretch.imag
    # The 90th percentile: late pointer-downs and dropouts are common, but spurious contacts are rare.
    finger_count = np.sort(is_down.sum(axis=0))[_FINGER_SAMPLE_COUNT * 9 // 10]
    return np.vstack([mean_path.real, mean_path.imag, times, relative]), int(finger_count)
