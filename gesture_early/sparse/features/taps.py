"""Tap detection. Features are scale-invariant, so without it a tap's jitter would be treated as a shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, median_high
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gesture_early.data.contacts import LONG_PRESS_MS, MAX_JITTER_PX, TAP_SIZE_FRACTION, group_touches
from gesture_early.data.geometry import measure_box_size
from gesture_early.sparse.features.measurements import normalize_rows
from gesture_early.sparse.features.supervectors import CONTACT_LENGTH, encode_contacts
from gesture_early.sparse.features.traces import Floats, Indices, Ink

_PRESS_RANGE_MS = (LONG_PRESS_MS - 150, LONG_PRESS_MS + 150)
"""The maximum duration of a tap and the minimum duration of a long press, as on phones."""

EXTENT_DTYPE = np.dtype([("travel", "<f4"), ("contact_ms", "<f4"), ("pause_ms", "<f4")])
"""What the features omit: the displacement, the longest contact and the longest pen-up interval."""


@dataclass(frozen=True)
class ClassSize:
    """Motion statistics of a class's first samples. `travel` is their median displacement."""

    travel: float
    coarse: bool
    """Whether a few steps span it, as in a tap or a flick, and unlike a shape in smaller units."""
    jitter_travel: float = 0.0
    """The maximum displacement of a tap on this surface if the contacts only jitter, else 0."""


def measure_displacement(strokes: Ink) -> float:
    """The longest side of the bounding box of any stroke, or of the touches' pointer-down positions."""
    if len(strokes) < 2:
        return measure_stroke_size(strokes)
    down_points = np.array([sum(s[0] for s in touch) / len(touch) for touch in group_touches(strokes)])
    return measure_stroke_size([*strokes, down_points])


def measure_stroke_size(strokes: Ink) -> float:
    """The longest side of any one stroke's bounding box."""
    return max((measure_box_size([stroke]) for stroke in strokes), default=0.0)


def measure_extents(samples: Sequence[Ink]) -> NDArray[Any]:
    """(sample,) records of EXTENT_DTYPE."""

    def measure_extent(strokes: Ink) -> tuple[float, float, float]:
        touches = group_touches(strokes) if len(strokes) > 1 else []
        idle_times = (after[0][0, 2] - max(s[-1, 2] for s in before) for before, after in pairwise(touches))
        durations = (stroke[-1, 2] - stroke[0, 2] for stroke in strokes)
        return measure_displacement(strokes), max(durations, default=0), max(idle_times, default=0)

    return np.array(list(map(measure_extent, samples)), EXTENT_DTYPE)


def measure_class(samples: Sequence[Ink]) -> ClassSize:
    subset = samples[:: max(1, len(samples) // 15)]
    stroke_size = median(map(measure_stroke_size, subset))
    max_step = median(max(np.abs(np.diff(s[:, :2], axis=0)).max(initial=0) for s in ink) for ink in subset)
    # The units are unknown, but the surface is at least as large as the coordinates on it.
    surface_size = max(float(np.abs(stroke[:, :2]).max()) for strokes in subset for stroke in strokes)
    jitter = min(TAP_SIZE_FRACTION * surface_size, MAX_JITTER_PX)
    is_jitter = stroke_size <= min(jitter, 2 * max_step)
    travel = median(map(measure_displacement, subset))
    return ClassSize(travel, bool(stroke_size <= 6 * max_step), 3 * jitter * bool(is_jitter))


def find_taps(sizes: Sequence[ClassSize]) -> tuple[list[int], float]:
    """The indices of the tap classes, and the maximum displacement of a tap (0 if there are none)."""
    if all(size.travel <= size.jitter_travel for size in sizes):  # no moving class to compare with
        return list(range(len(sizes))), max((size.jitter_travel for size in sizes), default=0.0)
    min_travel = TAP_SIZE_FRACTION * max(size.travel for size in sizes)
    median_travel = median_high(size.travel for size in sizes if size.travel > min_travel or not size.coarse)
    tap_limit = TAP_SIZE_FRACTION * median_travel
    taps = [index for index, size in enumerate(sizes) if size.coarse and size.travel <= tap_limit]
    return taps, 2 * tap_limit if taps else 0.0


def compute_press_weights(extents: NDArray[Any]) -> Floats:
    """(sample,): from 0 for a tap to 1 for a long press, linear in the contact duration."""
    return np.interp(extents["contact_ms"], _PRESS_RANGE_MS, (0, 1))


def make_tap_vectors(contacts: Indices, press_weights: Floats, length: int) -> Floats:
    """(sample, length): unit vectors that encode only touch count, finger count and `press_weights`."""
    counts = normalize_rows(encode_contacts(contacts, is_tap=np.ones(len(contacts), bool)))
    vectors, angles = np.zeros((len(counts), length), np.float32), press_weights[:, None] * np.pi / 2
    vectors[:, -CONTACT_LENGTH:][:, : counts.shape[1]] = counts * np.cos(angles)
    vectors[:, : counts.shape[1]] = counts * np.sin(angles)  # a tap's shape features are unused
    return vectors
