"""Clusters the examples of a gesture by drawing style, such as one stroke or three."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from gesture_early.alignment.features import ACTION
from gesture_early.data.geometry import compute_soft_bins

_EXAMPLES_PER_VARIANT = 10
_MIN_VARIANCE = 0.8  # descriptors of a single style vary less than this
_TIME_BINS = np.linspace(0, 1, 6)
_KMEANS_ITERATIONS = 4


@dataclass(frozen=True, eq=False)
class Example:
    features: np.ndarray
    is_user_labelled: bool
    """Whether its bounds come from the user, not from alignment."""


@dataclass(frozen=True)
class Variant:
    """One way to draw a gesture."""

    label: str
    frame_count: float
    """The median over `examples`, or an estimate if there are none."""
    probability: float = 1.0
    """The fraction of the label's examples that belong to this variant."""
    examples: Sequence[Example] = ()


def find_variants(label: str, examples: Sequence[Example], max_count: int) -> list[Variant]:
    """Bisects the cluster with the largest error, until there are `max_count` or the variance is low."""
    descriptors = np.array([_compute_descriptor(example.features) for example in examples])
    cluster_ids = np.zeros(len(examples), int)
    for new_cluster in range(1, min(max_count, len(examples) // _EXAMPLES_PER_VARIANT)):
        offsets = descriptors - _compute_centroids(descriptors, cluster_ids)[cluster_ids]
        squared_errors = np.bincount(cluster_ids, (offsets**2).sum(1))
        if squared_errors.sum() <= _MIN_VARIANCE * len(examples):
            break
        offsets[cluster_ids != squared_errors.argmax()] = 0
        principal_axis = np.linalg.svd(offsets, full_matrices=False).Vh[0]
        cluster_ids[offsets @ principal_axis > 0] = new_cluster
        for _ in range(_KMEANS_ITERATIONS):
            centroids = _compute_centroids(descriptors, np.unique(cluster_ids, return_inverse=True)[1])
            nearest = ((centroids**2).sum(1) - 2 * descriptors @ centroids.T).argmin(1)
            cluster_ids = np.unique(nearest, return_inverse=True)[1]
    variants = []
    for cluster in range(cluster_ids.max() + 1):
        members = list(compress(examples, cluster_ids == cluster))
        frame_count = float(np.median([len(member.features) for member in members]))
        variants.append(Variant(label, frame_count, len(members) / len(examples), members))
    return variants


def _compute_descriptor(features: np.ndarray) -> np.ndarray:
    """Pools the ACTION columns of (frame, feature) into time bins, giving a size-invariant vector."""
    weights = np.maximum(compute_soft_bins(np.linspace(0, 1, len(features)), _TIME_BINS).T, 1e-6)
    return np.sqrt(weights @ features[:, ACTION] / weights.sum(1, keepdims=True)).ravel()


def _compute_centroids(descriptors: np.ndarray, cluster_ids: np.ndarray) -> np.ndarray:
    return np.array([descriptors[cluster_ids == cluster].mean(0) for cluster in range(cluster_ids.max() + 1)])
