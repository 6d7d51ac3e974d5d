"""Measures time intervals of a recording in path length or frames, independently of drawing speed."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gesture_early.data.recording import Stroke

_MIN_POINT_WEIGHT = 0.01
"""Added per point, as a fraction of the mean point spacing, so that a tap has a nonzero measure."""


class CumulativeMeasure:
    """Weights at sorted `times` (ms). Calling it returns the total weight in [start, end]."""

    def __init__(self, times: ArrayLike, weights: ArrayLike) -> None:
        self.times: list[float] = np.asarray(times, float).tolist()
        self._prefix_sums: list[float] = [0.0, *np.cumsum(weights, dtype=float).tolist()]

    @classmethod
    def from_strokes(cls, strokes: Sequence[Stroke]) -> CumulativeMeasure:
        """Weights each point by its distance from the previous point of its stroke."""
        if not strokes:
            return cls([], [])
        points = np.concatenate(strokes)
        distances = np.hypot(*np.diff(points[:, :2], axis=0, prepend=points[:1, :2]).T)
        distances[np.cumsum([len(stroke) for stroke in strokes[:-1]], dtype=int)] = 0  # pen-up moves
        order = np.argsort(points[:, 2], kind="stable")
        return cls(points[order, 2], distances[order] + (_MIN_POINT_WEIGHT * distances.mean() or 1))

    @classmethod
    def from_frames(cls, times: Sequence[float]) -> CumulativeMeasure:
        return cls(times, np.ones(len(times)))

    def __call__(self, start: float, end: float) -> float:
        first, stop = bisect_left(self.times, start), bisect_right(self.times, end)
        return max(self._prefix_sums[stop] - self._prefix_sums[first], 0)

    def find_previous_time(self, t: float) -> float:
        """Returns the last of `times` at or before `t`, or `t` if there is none."""
        index = bisect_right(self.times, t)
        return self.times[index - 1] if index else t
