"""A learnt linear projection that reduces the dimension of supervectors and the variance between writers."""

from dataclasses import dataclass

import numpy as np

from gesture_early.sparse.features.measurements import normalize_rows
from gesture_early.sparse.features.supervectors import CONTACT_LENGTH
from gesture_early.sparse.features.traces import Floats, Indices, Variant
from gesture_early.sparse.threads import limit_blas_threads

_DIRECTION_COUNT = 232
_SHRINKAGE = {"character": 2.0, "word": 0.4}
"""Added to each within-class variance, in units of the mean total variance."""
_BACKGROUND_WEIGHT = 0.3
_MAX_VARIANCE_RATIO = 4.0
_RATIO_EXPONENT = {"character": 0.1, "word": 0.25}
"""Each direction is scaled by this power of its ratio of total to within-class variance."""


@dataclass(frozen=True)
class Projection:
    """Projects the shape part of a supervector. The contact part passes through, so that a pinch can be
    added to a dictionary fitted on single-finger ink.
    """

    matrix: Floats
    offset: Floats

    def __call__(self, vectors: Floats) -> Floats:
        shape, contact = vectors[:, :-CONTACT_LENGTH], vectors[:, -CONTACT_LENGTH:]
        norm = np.sqrt(np.vecdot(shape, shape))[:, None]
        projected = normalize_rows(shape @ self.matrix - norm * self.offset) * norm
        return np.concatenate([projected, contact], axis=1)


def learn_projection(vectors: Floats, classes: Indices, background: Floats, variant: Variant) -> Projection:
    """Regularised discriminant analysis that keeps more directions than there are classes.

    The extra directions retain within-class variance, which reconstruction needs, and the variance of
    `background` (sample, feature), which separates outliers and later classes from these classes.
    The origin is the mean of `background`, unless it is empty, which lowers the fit of outliers.
    """
    from scipy.linalg import eigh

    shapes = normalize_rows(vectors[:, :-CONTACT_LENGTH])
    length, mean = shapes.shape[1], shapes.mean(axis=0)
    class_offsets = []
    for members in group_by_class(classes):
        class_mean = shapes[members].mean(axis=0)
        shapes[members] -= class_mean
        class_offsets.append((class_mean - mean) * len(members) ** 0.5)
    between = np.array(class_offsets)
    within = shapes.T @ shapes
    total = within + between.T @ between
    within[np.diag_indices(length)] += _SHRINKAGE[variant] * max(np.trace(total), 0.02 * len(shapes)) / length
    background_offsets = normalize_rows(background[:, :-CONTACT_LENGTH]) - mean
    background_weight = _BACKGROUND_WEIGHT * len(shapes) / max(len(background), 1)
    total += background_offsets.T @ background_offsets * background_weight
    with limit_blas_threads():  # the import above may have loaded SciPy's BLAS after the caller's limit
        ratios, directions = eigh(total, within, subset_by_index=(length - _DIRECTION_COUNT, length - 1))
    scales = ratios.clip(0, _MAX_VARIANCE_RATIO) ** _RATIO_EXPONENT[variant]
    matrix = np.ascontiguousarray(directions * scales)
    origin = mean + background_offsets.mean(axis=0) if len(background_offsets) else mean
    return Projection(matrix, origin @ matrix)


def group_by_class(classes: Indices) -> list[Indices]:
    """The indices of each class present in `classes`, in increasing class order."""
    order = np.argsort(classes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)
