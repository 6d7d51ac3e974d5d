"""Finds the classes that differ only in stroke order or direction."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from gesture_early.data.recording import Recording
from gesture_early.data.shape_descriptor import ShapeDescriptor, build_class_descriptors
from gesture_early.utils.sequences import select_evenly

_MIN_SIMILARITY = 0.993  # stars with five and six points reach 0.99
_SAMPLE_SIMILARITY = 0.98  # between samples of a class, where it has only one


def find_order_sensitive_classes(classes: Sequence[Sequence[Recording]]) -> set[str]:
    """Returns the labels of multi-stroke classes whose unordered shape matches another class's."""
    multi_stroke_labels = {s.label for samples in classes for s in samples if len(s.strokes) > 1}
    if not multi_stroke_labels:
        return set()
    descriptors = build_class_descriptors([s for samples in classes for s in select_evenly(samples)])
    shapes = np.array([_estimate_class_shape(row.values()) for row in descriptors.values()])
    has_match = ((shapes @ shapes.T > _MIN_SIMILARITY) & ~np.eye(len(shapes), dtype=bool)).any(axis=1)
    return {label for label in compress(descriptors, has_match) if label in multi_stroke_labels}


def _estimate_class_shape(descriptors: Iterable[ShapeDescriptor]) -> np.ndarray:
    """Returns the mean unordered vector, scaled so that two sets of one shape have a product of about 1."""
    vectors = np.array([descriptor.encode_unordered() for descriptor in descriptors])
    similarities = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return vectors.mean(axis=0) / np.sqrt(similarities.mean() if similarities.any() else _SAMPLE_SIMILARITY)
