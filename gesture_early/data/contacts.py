"""Simultaneous contacts, taps and long presses, and the gesture size that taps are told apart by."""

from collections.abc import Sequence

import numpy as np

from gesture_early.data.geometry import measure_box_size
from gesture_early.data.pointer_events import DOWN, PHASE, UP, to_events
from gesture_early.data.recording import Stroke

TAP_SIZE_FRACTION = 0.06
"""The maximum box size of a tap, as a fraction of the typical gesture size."""
MAX_JITTER_PX = 8.0
"""How far a stationary finger may move. It is the tap limit where there is no larger gesture to go by."""
LONG_PRESS_MS = 350.0
_MIN_OVERLAP_FRACTION = 0.2


def count_contacts(strokes: Sequence[Stroke]) -> int:
    """Returns the maximum number of simultaneous contacts."""
    if len(strokes) < 2:
        return len(strokes)
    phases = to_events(strokes)[:, PHASE]
    return int(np.cumsum((phases == DOWN).astype(int) - (phases == UP)).max())


def is_tap(strokes: Sequence[Stroke], max_size: float) -> bool:
    """Whether the box size of every stroke is at most `max_size`."""
    return all(measure_box_size([stroke]) <= max_size for stroke in strokes)


def is_long_press(strokes: Sequence[Stroke]) -> bool:
    """Whether any contact stays down for longer than LONG_PRESS_MS."""
    return any(stroke[-1, 2] - stroke[0, 2] > LONG_PRESS_MS for stroke in strokes)


def estimate_typical_size(sizes: Sequence[float] | np.ndarray) -> float:
    """Returns the median of the `sizes` (of boxes or paths) that are no taps, or 0 if all are 0."""
    values = np.asarray(sizes, float)
    # A high quantile and not the maximum, so that one outlier doesn't make taps of all the others.
    moving = values[values > TAP_SIZE_FRACTION * np.quantile(values, 0.9)] if len(values) else values
    return float(np.median(moving)) if len(moving) else 0.0


def estimate_tap_size(samples: Sequence[Sequence[Stroke]]) -> float:
    """Returns the `max_size` for `is_tap` that suits these samples, in their units."""
    sizes = [measure_box_size(strokes) for strokes in samples if strokes]
    return TAP_SIZE_FRACTION * estimate_typical_size(sizes)


def group_touches(strokes: Sequence[Stroke]) -> list[list[Stroke]]:
    """Groups strokes that overlap in time into touches, in chronological order."""
    if len(strokes) == 1:
        return [list(strokes)]
    by_time = sorted(strokes, key=lambda stroke: stroke[0, 2])
    if all(s[0, 2] == s[-1, 2] for s in strokes) and any(np.ptp(s, axis=0).any() for s in strokes):
        return [[stroke] for stroke in by_time]  # motion with zero duration: timestamps are missing
    touches = [by_time[:1]]
    start, end = by_time[0][0, 2], by_time[0][-1, 2]
    for stroke in by_time[1:]:
        down_time, up_time = stroke[0, 2], stroke[-1, 2]
        # A stroke that starts just before the previous one ends is sequential, not simultaneous.
        min_overlap_ms = _MIN_OVERLAP_FRACTION * min(end - start, up_time - down_time)
        if down_time == start or end - down_time > min_overlap_ms:
            touches[-1].append(stroke)
            end = max(end, up_time)
        else:
            touches.append([stroke])
            start, end = down_time, up_time
    return touches
