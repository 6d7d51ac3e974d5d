"""Model-free shape descriptors, for comparing whole samples or their prefixes.

A descriptor is a histogram of path length by direction, per time bin and per cell of the bounding box. It is
invariant to size, speed and the order of simultaneous pointer-downs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gesture_early.data.contacts import count_contacts, estimate_tap_size, is_long_press, is_tap
from gesture_early.data.geometry import compute_soft_bins, measure_box_size, resample_polyline, to_polyline
from gesture_early.data.recording import Recording, Stroke, measure_path_length

_DIRECTION_BINS, _TIME_BINS, _GRID_SIZE = 8, 8, 3
_GRID_CENTERS = np.linspace(0, 1, _GRID_SIZE)
_SEGMENTS_PER_BOX = 16
_MAX_STROKE_SEGMENTS = 200
_MAX_CONTACTS = 5
_CONTACT_WEIGHT = 0.5


@dataclass(frozen=True)
class ShapeDescriptor:
    """A sample as short line segments in time order. Points are x + iy."""

    midpoints: np.ndarray
    displacements: np.ndarray
    contact_count: int
    """The maximum number of simultaneous contacts."""
    stationary_count: int
    is_long_press: bool

    @property
    def length(self) -> float:
        return float(np.abs(self.displacements).sum())

    def encode_prefix(self, fraction: float = 1.0) -> np.ndarray:
        """Returns a unit vector for the first `fraction` of the path. Compare two by their dot product."""
        count = min(max(round(fraction * len(self.displacements)), 1), len(self.displacements))
        time_bins = compute_soft_bins((np.arange(count) + 0.5) / max(count, 1), np.linspace(0, 1, _TIME_BINS))
        bins = np.hstack([time_bins, _bin_positions(self.midpoints[:count])])
        return self._build_vector(bins.T @ _bin_directions(self.displacements[:count]))

    def encode_unordered(self) -> np.ndarray:
        """Returns a unit vector for the whole shape, invariant to stroke order and direction."""
        undirected = _bin_directions(self.displacements) + _bin_directions(-self.displacements)
        return self._build_vector(_bin_positions(self.midpoints).T @ undirected)

    def _build_vector(self, histogram: np.ndarray) -> np.ndarray:
        """Appends contact features to the square-rooted `histogram`, and normalizes to unit length."""
        stationary, contacts = np.zeros((2, _MAX_CONTACTS + 1)), np.zeros(_MAX_CONTACTS + 1)
        contacts[min(self.contact_count, _MAX_CONTACTS)] = _CONTACT_WEIGHT
        if not len(self.displacements):
            stationary[int(self.is_long_press), min(self.stationary_count, _MAX_CONTACTS)] = 1
        elif self.contact_count > 1 and self.stationary_count:  # one contact rests while another moves
            stationary[1, 0] = _CONTACT_WEIGHT
        frequencies = histogram / (histogram.sum() or 1)
        vector = np.concatenate([np.sqrt(frequencies), stationary, contacts], axis=None)
        return (vector / np.linalg.norm(vector)).astype(np.float32)


def build_class_descriptors(recordings: Sequence[Recording]) -> dict[str, dict[int, ShapeDescriptor]]:
    """Returns {label: {index in `recordings`: descriptor}} for the labelled samples.

    They are built together because the tap threshold depends on the sizes of all samples.
    """
    samples = {index: sample for index, sample in enumerate(recordings) if sample.label is not None}
    tap_size = estimate_tap_size([sample.strokes for sample in samples.values()])
    classes: dict[str, dict[int, ShapeDescriptor]] = {}
    for index, sample in samples.items():
        classes.setdefault(str(sample.label), {})[index] = _build_descriptor(sample.strokes, tap_size)
    return classes


def _build_descriptor(strokes: Sequence[Stroke], tap_size: float) -> ShapeDescriptor:
    moving = [stroke for stroke in strokes if not is_tap([stroke], tap_size)]
    segments, size = [np.empty((3, 0), complex)], measure_box_size(strokes) if moving else 0.0
    for stroke in moving:
        path = to_polyline(stroke)
        count = int(np.clip(measure_path_length(stroke) * _SEGMENTS_PER_BOX / size, 1, _MAX_STROKE_SEGMENTS))
        points, times = resample_polyline(path, count + 1), resample_polyline(path, count + 1, stroke[:, 2])
        segments.append(np.array([(points[1:] + points[:-1]) / 2, np.diff(points), times[1:]]))
    midpoints, displacements, times = np.hstack(segments)
    order = np.argsort(times.real, kind="stable")
    contacts = count_contacts(strokes), len(strokes) - len(moving), is_long_press(strokes)
    return ShapeDescriptor(midpoints[order], displacements[order], *contacts)


def _bin_directions(displacements: np.ndarray) -> np.ndarray:
    """Splits each displacement's length between the two nearest directions. Returns (segment, bin)."""
    angles = np.angle(displacements)[:, None] * _DIRECTION_BINS / (2 * np.pi) - np.arange(_DIRECTION_BINS)
    offsets = (angles + _DIRECTION_BINS / 2) % _DIRECTION_BINS - _DIRECTION_BINS / 2
    return np.abs(displacements)[:, None] * np.maximum(1 - np.abs(offsets), 0)


def _bin_positions(points: np.ndarray) -> np.ndarray:
    """Splits each point between the nearest cells of a grid that covers them all. Returns (point, cell)."""
    offsets = points - points.sum() / max(len(points), 1)
    positions = offsets / (2 * np.abs(offsets).max(initial=1e-30)) + 0.5 + 0.5j
    columns, rows = (compute_soft_bins(axis, _GRID_CENTERS) for axis in (positions.real, positions.imag))
    return (columns[:, :, None] * rows[:, None]).reshape(len(points), _GRID_SIZE**2)
