"""$P and DTW as nearest-template classifiers of finished gestures."""

from collections import Counter
from collections.abc import Callable, Sequence
from random import Random

import dollarpy
import numpy as np
from dtaidistance import dtw_ndim

from gesture_early.data.recording import Recording

TESTS_PER_CLASS = 12
P_TEMPLATES_PER_CLASS = 3
DTW_TEMPLATES_PER_CLASS = 100
_POINT_COUNT = 32


def select_indices(samples: Sequence[Recording], per_class: int) -> list[int]:
    """The indices of a seeded random subset with at most `per_class` samples per class."""
    class_counts: Counter[str | None] = Counter()
    indices = []
    for index in Random(0).sample(range(len(samples)), len(samples)):
        class_counts[samples[index].label] += 1
        if class_counts[samples[index].label] <= per_class:
            indices.append(index)
    return indices


def count_correct(train: Sequence[Recording], test: Sequence[Recording]) -> dict[str, int]:
    """The number of correct predictions of $P and of DTW on the test subset."""
    queries = [test[index] for index in select_indices(test, TESTS_PER_CLASS)]

    def count_matches[Features](
        per_class: int,
        preprocess: Callable[[Recording], Features],
        distance: Callable[[Features, Features], float],
    ) -> int:
        templates = [
            (preprocess(train[index]), train[index].label) for index in select_indices(train, per_class)
        ]
        correct_count = 0
        for sample in queries:
            query = preprocess(sample)
            nearest = np.argmin([distance(query, template) for template, _ in templates])
            correct_count += templates[nearest][1] == sample.label
        return correct_count

    return {
        "$P": count_matches(P_TEMPLATES_PER_CLASS, _make_point_cloud, _compute_cloud_distance),
        "DTW": count_matches(DTW_TEMPLATES_PER_CLASS, _resample_path, dtw_ndim.distance_fast),
    }


# dollarpy's `recognize` returns no label for a distant match, and normalises every template on each call.
# Its normalisation and matching are called directly, so that the nearest template is always returned.
_DOLLAR_P = dollarpy.Recognizer([])


def _make_point_cloud(sample: Recording) -> list[dollarpy.Point]:
    corner = np.concatenate(sample.strokes)[:, :2].min(0)  # dollarpy mis-scales negative coordinates
    points = [
        dollarpy.Point(x, y, stroke_id)
        for stroke_id, stroke in enumerate(sample.strokes)
        for x, y in (stroke[:, :2] - corner).tolist()
    ]
    return _DOLLAR_P._normalize(points, _POINT_COUNT)


def _compute_cloud_distance(first: list[dollarpy.Point], second: list[dollarpy.Point]) -> float:
    return _DOLLAR_P._greedy_cloud_match(first, second, _POINT_COUNT)


def _resample_path(sample: Recording) -> np.ndarray:
    """(_POINT_COUNT, 2): evenly spaced points of the joined strokes, centred, in a unit box."""
    points = np.concatenate(sample.strokes)[:, :2]
    arc_length = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    resampled = np.column_stack(
        [np.interp(np.linspace(0, arc_length[-1], _POINT_COUNT), arc_length, axis) for axis in points.T]
    )
    return (resampled - resampled.mean(0)) / (np.ptp(resampled, axis=0).max() or 1)
