"""Checks samples for problems that are detectable before training."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gesture_early.data.recording import Recording
from gesture_early.data.shape_descriptor import ShapeDescriptor, build_class_descriptors
from gesture_early.evaluation.quality_report import messages
from gesture_early.evaluation.quality_report.messages import RECOMMENDED_SAMPLES, RECOMMENDED_WRITERS
from gesture_early.evaluation.quality_report.report import Diagnostic
from gesture_early.utils.sequences import select_evenly

_MIN_SAMPLES = 5
_MIN_SAMPLES_TO_COMPARE = 3
_MAX_NEIGHBOURS = 500
# Cosine distances. Two samples of one shape are about 0.02 apart, and different shapes about 0.3.
_SAME_SHAPE_DISTANCE, _OTHER_SHAPE_DISTANCE, _ORDER_INVARIANT_DISTANCE = 0.045, 0.15, 0.06
_SAME_SHAPE_RATIO, _OUTLIER_RATIO = 1.25, 4.0
"""Multiples of the median nearest-neighbour distance within a class."""
_MAX_LENGTH_RATIO = 3.5


def check_samples(samples: Sequence[Recording]) -> list[Diagnostic]:
    """Reports duplicate classes, outliers, and too few samples or writers. Ignores other recordings."""
    classes = build_class_descriptors(samples)
    if not classes:
        return []
    shapes = {}
    for label, members in classes.items():
        shapes[label] = np.array([descriptor.encode_prefix() for descriptor in members.values()])
    shape_index = _ShapeIndex(shapes)
    diagnostics = [messages.report_same_shape(*pair) for pair in shape_index.find_duplicate_classes()]
    for label, members in classes.items():
        if outliers := dict(_find_outliers(label, members, shapes[label], shape_index)):
            described = {index: (samples[index].source, reason) for index, reason in outliers.items()}
            diagnostics.append(messages.report_outliers(label, described, len(members)))
    if small_classes := {label: len(rows) for label, rows in shapes.items() if len(rows) < _MIN_SAMPLES}:
        diagnostics.append(messages.report_few_samples(small_classes))
    if labels := find_labels_with_few_writers(samples):
        diagnostics.append(messages.report_few_writers(labels if len(labels) < len(classes) else []))
    return diagnostics


def find_labels_with_few_writers(samples: Sequence[Recording]) -> list[str]:
    """Samples with no writer count as one writer's."""
    writer_counts = Counter(label for label, _ in {(sample.label, sample.writer) for sample in samples})
    return sorted(label for label, count in writer_counts.items() if label and count < RECOMMENDED_WRITERS)


class _ShapeIndex:
    """The descriptor vectors of a few samples per class, for nearest-neighbour queries."""

    def __init__(self, shapes: Mapping[str, np.ndarray]) -> None:
        self._labels = list(shapes)
        self._classes = [np.array(select_evenly(vectors)) for vectors in shapes.values()]
        self._vectors = np.concatenate(self._classes)
        self._starts = np.cumsum([0, *map(len, self._classes[:-1])])

    def find_duplicate_classes(self) -> Iterator[tuple[str, str]]:
        """Yields label pairs whose between-class distance is close to their within-class distance."""
        between = np.array([np.median(self._compute_class_distances(rows), axis=0) for rows in self._classes])
        within = np.array([np.median(_compute_neighbour_distances(vectors)) for vectors in self._classes])
        limit = np.clip(_SAME_SHAPE_RATIO * within, _SAME_SHAPE_DISTANCE, _OTHER_SHAPE_DISTANCE)[:, None]
        # A small class may lie within a large one without covering it, so the reverse limit is larger.
        is_within = (between <= limit) & (between <= _SAME_SHAPE_RATIO**2 * limit).T
        for first, second in np.argwhere(np.triu(is_within | is_within.T, 1)):
            yield self._labels[first], self._labels[second]

    def find_matching_class(self, shape: np.ndarray, excluded_label: str) -> str | None:
        """Returns the nearest other class, if it is within _SAME_SHAPE_DISTANCE of `shape`."""
        distances = self._compute_class_distances(shape[None])[0]
        distances[self._labels.index(excluded_label)] = np.inf
        return self._labels[distances.argmin()] if distances.min() <= _SAME_SHAPE_DISTANCE else None

    def _compute_class_distances(self, shapes: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(1 - shapes @ self._vectors.T, self._starts, axis=1)


def _compute_neighbour_distances(shapes: np.ndarray, rank: int = 1) -> np.ndarray:
    """Returns each row's cosine distance to its `rank`-th nearest neighbour; zeros if there are too few."""
    if len(shapes) < _MIN_SAMPLES_TO_COMPARE:
        return np.zeros(len(shapes))
    neighbours = np.array(select_evenly(range(len(shapes)), _MAX_NEIGHBOURS))
    distances = 1 - shapes @ shapes[neighbours].T
    distances[neighbours, np.arange(len(neighbours))] = np.inf
    return np.partition(distances, rank - 1, axis=1)[:, rank - 1]


def _mask_outliers(shapes: np.ndarray, min_distance: float) -> np.ndarray:
    """Returns a mask of the rows of `shapes` that are far from their nearest neighbours."""
    # With enough samples, use the second neighbour, so that two similar outliers don't mask each other.
    distances = _compute_neighbour_distances(shapes, rank=2 if len(shapes) >= RECOMMENDED_SAMPLES else 1)
    return distances > max(min_distance, _OUTLIER_RATIO * np.median(distances))


def _find_outliers(
    label: str, members: Mapping[int, ShapeDescriptor], shapes: np.ndarray, shape_index: _ShapeIndex
) -> Iterator[tuple[int, str]]:
    """Yields (sample index, reason) for each outlier of class `label`."""
    if len(members) < _MIN_SAMPLES_TO_COMPARE:
        return
    median_length = np.median([descriptor.length for descriptor in members.values()])
    is_outlier = _mask_outliers(shapes, _OTHER_SHAPE_DISTANCE)
    # Stroke order and direction vary between writers, so a different order alone is not an outlier.
    invariant_shapes = np.array([descriptor.encode_unordered() for descriptor in members.values()])
    is_invariant_outlier = _mask_outliers(invariant_shapes, _ORDER_INVARIANT_DISTANCE)
    for row, (index, descriptor) in enumerate(members.items()):
        if is_outlier[row] and (other := shape_index.find_matching_class(shapes[row], label)):
            yield index, f"looks like {messages.format_labels(other)}"
        elif descriptor.length < median_length / _MAX_LENGTH_RATIO:
            yield index, "has far less ink" if descriptor.length else "is only a dot"
        elif descriptor.length > median_length * _MAX_LENGTH_RATIO > 0:
            yield index, "has far more ink"
        elif is_outlier[row] and is_invariant_outlier[row]:
            yield index, "has another shape"
