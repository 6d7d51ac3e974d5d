"""Sizes, lengths and resampling of strokes."""

from collections.abc import Sequence

import numpy as np

from gesture_early.data.recording import Stroke, measure_path_length

Polyline = np.ndarray
"""Points as complex numbers, x + iy."""


def to_polyline(stroke: Stroke) -> Polyline:
    return stroke[:, 0] + 1j * stroke[:, 1]


def compute_arc_lengths(path: Polyline) -> np.ndarray:
    """Returns the cumulative length at each point, starting at 0."""
    arc_lengths = np.zeros(len(path))
    np.abs(path[1:] - path[:-1]).cumsum(out=arc_lengths[1:])
    return arc_lengths


def resample_polyline(path: Polyline, count: int, values: np.ndarray | None = None) -> Polyline:
    """Returns `count` points equally spaced by arc length, including both endpoints, or `values` at them."""
    arc_lengths = compute_arc_lengths(path)
    return np.interp(np.linspace(0, arc_lengths[-1], count), arc_lengths, path if values is None else values)


def measure_box_size(strokes: Sequence[Stroke]) -> float:
    """Returns the longer side of the bounding box of `strokes`."""
    x, y = (strokes[0] if len(strokes) == 1 else np.concatenate(strokes))[:, :2].T
    return float(max(x.max() - x.min(), y.max() - y.min()))


def measure_total_length(strokes: Sequence[Stroke]) -> float:
    """Returns the summed arc length of `strokes`, without the jumps between them."""
    return sum(map(measure_path_length, strokes))


def compute_soft_bins(values: np.ndarray, bin_centers: np.ndarray) -> np.ndarray:
    """Splits each value linearly between its two nearest `bin_centers`. Returns (value, bin) weights."""
    indices = np.arange(len(bin_centers))
    return np.maximum(1 - np.abs(np.interp(values, bin_centers, indices)[:, None] - indices), 0)
