"""The recording types: strokes and their labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Stroke = NDArray[np.float64]
"""One contact from pointer-down to pointer-up, (point, 3): x, y (pointing down), non-decreasing t in ms."""

DEFAULT_INTERVAL_MS = 10.0
MAX_MAGNITUDE = 1e30
"""The limit on a coordinate or time, so that their sums and squares stay finite."""


@dataclass(frozen=True)
class Gesture:
    """A labelled interval of a stream. Both bounds are inclusive, in ms."""

    label: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Recording:
    """A sample (it has `label`), a labelled stream (it has `gestures` or `transcript`) or unlabelled ink."""

    strokes: tuple[Stroke, ...]
    label: str | None = None
    writer: str | None = None
    gestures: tuple[Gesture, ...] | None = None
    source: str = field(default="", repr=False)
    """The origin, for messages: "pen.jsonl, line 3"."""
    timed: bool = field(default=True, repr=False)
    """False if the file had no timestamps, so that those in `strokes` are synthetic."""
    transcript: tuple[str, ...] | None = None
    """The labels of a stream's gestures in order, where their bounds are unknown."""

    @property
    def time_span(self) -> tuple[float, float]:
        """The times (ms) of the first and last points; (0, 0) if there are no strokes."""
        starts, ends = ([float(stroke[row, 2]) for stroke in self.strokes] for row in (0, -1))
        return min(starts, default=0.0), max(ends, default=0.0)

    @property
    def is_unlabelled(self) -> bool:
        return self.label is None and self.gestures is None and self.transcript is None


def make_strokes(strokes: Iterable[ArrayLike]) -> tuple[Stroke, ...]:
    """Validates lists of [x, y] or [x, y, t] points and fills in missing timestamps.

    Raises ValueError on an invalid stroke. Drops empty strokes.
    """
    validated: list[Stroke] = []
    next_ms = 0.0
    for number, stroke in enumerate(strokes, 1):
        try:
            points = np.array(stroke, dtype=np.float64)
        except TypeError, ValueError, OverflowError:
            raise ValueError(f"stroke {number} is not a list of [x, y] or [x, y, t] numbers") from None
        if points.shape[:1] == (0,):
            continue
        if points.ndim != 2 or points.shape[1] not in (2, 3):
            raise ValueError(f"stroke {number} is not a list of [x, y] or [x, y, t] numbers")
        if not np.abs(points).max() <= MAX_MAGNITUDE:
            index = int(np.argmin((np.abs(points) <= MAX_MAGNITUDE).all(axis=1)))
            is_finite = np.isfinite(points[index]).all()
            cause = f"is past the limit of {MAX_MAGNITUDE:g}" if is_finite else "is not a finite number"
            raise ValueError(f"stroke {number}, point {index + 1} {cause}")
        if points.shape[1] == 2:
            untimed, points = points, np.empty((len(points), 3))
            points[:, :2] = untimed
            points[:, 2] = next_ms + DEFAULT_INTERVAL_MS * np.arange(len(points))
        else:
            # Device clocks sometimes step backwards, so the point order takes precedence.
            np.maximum.accumulate(points[:, 2], out=points[:, 2])
        next_ms = max(next_ms, points[-1, 2] + DEFAULT_INTERVAL_MS)
        validated.append(points)
    return tuple(validated)


def measure_path_length(stroke: Stroke) -> float:
    """Returns the stroke's arc length, in the units of x and y."""
    return float(np.hypot(*np.diff(stroke[:, :2], axis=0).T).sum())


def crop_strokes(strokes: Iterable[Stroke], start: float, end: float) -> tuple[Stroke, ...]:
    """Returns the parts of `strokes` with start <= t <= end, in ms."""
    parts = (
        stroke[np.searchsorted(stroke[:, 2], start) : np.searchsorted(stroke[:, 2], end, "right")]
        for stroke in strokes
        if stroke[0, 2] <= end and stroke[-1, 2] >= start
    )
    return tuple(part for part in parts if len(part))


def extract_gestures(stream: Recording) -> list[Recording]:
    """Returns each of `stream.gestures` as a labelled sample."""
    spans = np.array([stroke[[0, -1], 2] for stroke in stream.strokes]).reshape(-1, 2)
    samples = []
    for gesture in stream.gestures or ():
        indices = np.flatnonzero((spans[:, 0] <= gesture.end) & (spans[:, 1] >= gesture.start))
        strokes = crop_strokes((stream.strokes[index] for index in indices), gesture.start, gesture.end)
        samples.append(replace(stream, strokes=strokes, label=gesture.label, gestures=None))
    return samples
