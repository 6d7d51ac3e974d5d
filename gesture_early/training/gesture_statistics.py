"""Typical size and speed of the user's gestures, which synthetic ink is scaled to."""

from dataclasses import dataclass

import numpy as np

from gesture_early.data.contacts import count_contacts, estimate_typical_size
from gesture_early.data.geometry import Polyline, compute_arc_lengths, measure_box_size, measure_total_length
from gesture_early.data.recording import Stroke
from gesture_early.training.dataset import Dataset
from gesture_early.utils.sequences import select_evenly

_MAX_MEASURED_SAMPLES = 600
_MIN_LENGTH_STEPS, _MIN_SIZE_STEPS = 16, 10  # lower bounds, because taps have no size


@dataclass(frozen=True)
class GestureStatistics:
    length: float
    """Path length per contact."""
    size: float
    """Longer side of the bounding box."""
    duration_ms: float
    step_length: float

    def make_stroke(self, path: Polyline, start_ms: float = 0.0, span_ms: float | None = None) -> Stroke:
        """Returns `path` as an evenly timed stroke. The default `span_ms` gives it the typical speed."""
        if span_ms is None:
            span_ms = max(compute_arc_lengths(path)[-1] / self.length, 0.1) * self.duration_ms
        times = start_ms + span_ms / max(len(path) - 1, 1) * np.arange(len(path))
        return np.column_stack([path.real, path.imag, times])


def compute_gesture_statistics(dataset: Dataset, step_length: float) -> GestureStatistics:
    samples = select_evenly(dataset.samples, _MAX_MEASURED_SAMPLES)
    lengths = [measure_total_length(s.strokes) / count_contacts(s.strokes) for s in samples]
    sizes = [measure_box_size(s.strokes) for s in samples]
    length = max(estimate_typical_size(lengths), _MIN_LENGTH_STEPS * step_length)
    size = max(estimate_typical_size(sizes), _MIN_SIZE_STEPS * step_length)
    duration_ms = max(float(np.median([np.ptp(s.time_span) for s in samples])), 300.0)
    return GestureStatistics(length, size, duration_ms, step_length)
