"""The geometry of the report's thumbnails, in a 100 x 100 SVG view box."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesture_early.data.recording import Gesture, Recording, Stroke, crop_strokes
from gesture_early.evaluation.cumulative_measure import CumulativeMeasure
from gesture_early.evaluation.html.analysis import ErrorCase
from gesture_early.evaluation.quality_report.prefixes import CommonPrefix
from gesture_early.utils.sequences import select_evenly

_MAX_POINTS = 300
_MAX_STROKES = 100


class Sketch(NamedTuple):
    strokes: Sequence[Stroke] = ()
    dark_strokes: Sequence[Stroke] = ()
    """The part of `strokes` that was drawn up to `commit_point`, or all of them if that is None."""
    commit_point: np.ndarray | None = None


def sketch_gesture(recording: Recording, gesture: Gesture) -> Sketch:
    return _build_sketch(crop_strokes(recording.strokes, gesture.start, gesture.end))


def sketch_error(error: ErrorCase) -> Sketch:
    recording, span = error.scored.recording, error.gesture or error.detection
    assert span is not None
    if error.detection is None:
        return sketch_gesture(recording, span)
    start = min(span.start, error.detection.estimated_start)
    return _build_sketch(crop_strokes(recording.strokes, start, span.end), error.detection.start)


def sketch_prefix(prefix: CommonPrefix) -> Sketch:
    measure = CumulativeMeasure.from_strokes(prefix.example.strokes)
    prefix_length = prefix.fraction * measure(-math.inf, math.inf)
    prefix_times = (t for t in measure.times if measure(-math.inf, t) <= prefix_length)
    return _build_sketch(prefix.example.strokes, max(prefix_times, default=measure.times[0]))


def format_points(stroke: Stroke) -> str:
    """Returns an SVG polyline's `points` attribute, downsampled to at most _MAX_POINTS points."""
    return " ".join(f"{x:.1f},{y:.1f}" for x, y, _ in select_evenly(list(stroke), _MAX_POINTS))


def _build_sketch(strokes: Sequence[Stroke], commit_time: float = math.inf) -> Sketch:
    """Scales `strokes` to the view box, and splits them at `commit_time` (ms)."""
    if not (strokes := strokes[:_MAX_STROKES]):
        return Sketch()
    points = np.concatenate(strokes)[:, :2]
    centre, size = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() or 1
    scaled = [np.c_[(stroke[:, :2] - centre) * 86 / size + 50, stroke[:, 2]] for stroke in strokes]
    dark = crop_strokes(scaled, -math.inf, commit_time)
    if not dark or commit_time == math.inf:
        return Sketch(scaled, dark)
    return Sketch(scaled, dark, max(dark, key=lambda stroke: stroke[-1, 2])[-1])
