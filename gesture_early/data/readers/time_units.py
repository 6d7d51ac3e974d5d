"""Infers an undeclared time unit from typical sampling intervals and stroke durations."""

from collections.abc import Sequence

import numpy as np

from gesture_early.data.readers.source import MS_PER_UNIT, Points, Source
from gesture_early.data.recording import measure_path_length

# Devices sample every few to a few dozen ms, so the median interval determines the unit.
_MAX_INTERVAL_BY_UNIT = {"s": 0.5, "ms": 2e3, "us": 1e6, "ns": np.inf}
_FINER_UNIT = {"s": "ms", "ms": "us", "us": "ns"}
# Integer clocks that fit two units: (inferred unit, other unit, interval range, first time range).
_AMBIGUOUS_CLOCKS = (
    ("ms", "s", (0, 0.75), (0, 1e11)),
    ("ms", "s", (0, 4), (1e9, 2.2e9)),  # Unix time
    ("us", "ticks", (4e4, np.inf), (0, 1e15)),
)
_MIN_INTERVAL_MS = 0.1
_MAX_INTERVAL_MS = 500.0
_MIN_STROKE_MS = 10.0
_MAX_STROKE_MS = 30_000.0
_MAX_SAMPLED_STROKES = 1000


def infer_time_unit(source: Source, strokes: Sequence[Points]) -> str:
    """Returns the time_unit option, or infers it from (n, 3) strokes. Raises ValueError if ambiguous."""
    if source.options.time_unit:
        return source.options.time_unit
    strokes = strokes[:: len(strokes) // _MAX_SAMPLED_STROKES + 1]
    timed = [stroke for stroke in strokes if stroke[-1, 2] > stroke[0, 2]]
    unit = _estimate_unit(timed) if timed else "ms"
    times = np.concatenate([stroke[:, 2] for stroke in strokes])
    intervals = np.abs(np.concatenate([np.diff(stroke[:, 2]) for stroke in strokes]))
    if 1e17 <= times[0] < 1e18:  # .NET or FILETIME; a recent date in no other unit
        unit = "ticks"
    elif len(intervals) and np.ptp(times) and not (times % 1).any():
        interval = min(np.median(intervals), intervals.mean())
        for inferred, other, (low, high), (min_time, max_time) in _AMBIGUOUS_CLOCKS:
            if unit == inferred and low <= interval < high and min_time <= times[0] < max_time:
                raise ValueError(f"{times[0]:.0f} may be in {other} or {unit}; specify --time-unit")
    if unit != "ms":
        source.warnings.append(f"the time unit was inferred as {unit}; override it with --time-unit")
    return unit


def is_too_fast_for_ms(times: Sequence[float] | np.ndarray) -> bool:
    """Whether `times`, which the format defines as ms, advance faster than any device reports."""
    return len(times) > 3 and bool(0 < np.median(np.diff(times)) < _MIN_INTERVAL_MS)


def report_unused_time_unit(source: Source, declared_unit: str | None = None) -> None:
    """Adds a warning if the time_unit option is set and differs from `declared_unit`."""
    if source.options.time_unit not in (None, declared_unit):
        source.warnings.append("--time-unit was not applied, because the file declares its time unit")


def _estimate_unit(strokes: Sequence[Points]) -> str:
    """Returns the key of MS_PER_UNIT that best fits the median interval and stroke duration."""
    intervals = [np.diff(np.unique(stroke[:, 2])) for stroke in strokes]
    interval = float(np.median(np.concatenate(intervals)))
    unit = next(unit for unit, limit in _MAX_INTERVAL_BY_UNIT.items() if not interval > limit)
    if unit == "ms" and interval % 1 and max(deltas.sum() for deltas in intervals) < _MIN_STROKE_MS:
        return "s"  # only down and up events; integer intervals could be frame numbers

    # An interval of 1,000 could be 1 s or, from a fast pen, 1 ms. The stroke duration disambiguates.
    interval_ms = interval * MS_PER_UNIT[unit]
    if unit not in _FINER_UNIT or interval_ms / 1000 < _MIN_INTERVAL_MS:
        return unit
    durations_ms = interval_ms * np.array([len(deltas) for deltas in intervals])
    if interval_ms < _MAX_INTERVAL_MS:
        # A low-rate mouse log can last hours without a pointer-up, so use the duration per traversal.
        durations_ms /= [_count_traversals(stroke) for stroke in strokes]
    return _FINER_UNIT[unit] if np.median(durations_ms) > _MAX_STROKE_MS else unit


def _count_traversals(stroke: Points) -> float:
    """Returns the path length divided by the bounding box diagonal."""
    diagonal = np.hypot(*np.ptp(stroke[:, :2], axis=0))
    return measure_path_length(stroke) / diagonal if diagonal else 1.0
