"""Approximate nearest-atom search for large dictionaries.

Fitting reorders the atoms into contiguous groups of GROUP_SIZE similar atoms. A signal is compared with each
group's centroid, then with the atoms of the nearest groups and with all ungrouped atoms. Outliers stay
ungrouped, because they are far from every centroid and the search would miss them.
"""

import numpy as np

from gesture_early.sparse.features.measurements import normalize_rows
from gesture_early.sparse.features.traces import Floats, Indices

GROUP_SIZE = 64
_MIN_SEARCHED_GROUPS = 16
_SEARCHED_GROUP_FRACTION = 0.1
_OUTLIER_FRACTION = 0.2
"""The fraction of atoms left ungrouped. At 0.2, the validation error is near that of exhaustive search."""
_SPLIT_ITERATIONS = 6
_FOLD_COUNT = 12


def count_groups(atom_count: int) -> int:
    """The number of groups for `atom_count` atoms, or 0 if grouping would not speed up the search."""
    count = int(atom_count * (1 - _OUTLIER_FRACTION)) // GROUP_SIZE
    return count if count > 2 * _MIN_SEARCHED_GROUPS else 0


def sort_into_groups(atoms: Floats) -> Indices:
    """A permutation of `atoms`: `count_groups` groups of similar atoms, followed by the outliers."""
    order = _sort_by_bisection(atoms)
    groups = np.split(atoms[order], range(GROUP_SIZE, len(atoms), GROUP_SIZE))
    cosines = np.concatenate([group @ normalize_rows(group.mean(axis=0)[None])[0] for group in groups])
    grouped, outliers = np.split(order[np.argsort(-cosines)], [count_groups(len(atoms)) * GROUP_SIZE])
    return np.concatenate([grouped[_sort_by_bisection(atoms[grouped])], outliers])


def _sort_by_bisection(atoms: Floats) -> Indices:
    """A permutation of `atoms` into groups of similar atoms, by recursive bisection."""
    half = -(-len(atoms) // GROUP_SIZE) // 2 * GROUP_SIZE
    if not half:
        return np.arange(len(atoms))
    centred = atoms - atoms.mean(axis=0)
    axis = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(_SPLIT_ITERATIONS):  # power iteration for the first principal component
        axis = normalize_rows((centred @ axis)[None] @ centred)[0]
    for _ in range(_SPLIT_ITERATIONS // 2):  # refine towards the difference of the halves' means
        order = np.argsort(centred @ axis, kind="stable")
        axis = centred[order[half:]].mean(axis=0) - centred[order[:half]].mean(axis=0)
    return np.concatenate([part[_sort_by_bisection(atoms[part])] for part in (order[:half], order[half:])])


def compute_centroids(atoms: Floats, group_count: int) -> Floats:
    """(group, feature): the unit-norm mean of each group."""
    return normalize_rows(_get_groups(atoms, group_count).mean(axis=1))


def count_searched_atoms(atom_count: int, group_count: int) -> int:
    """The number of atoms that a group search compares with each signal."""
    return atom_count - (group_count - _count_searched_groups(group_count)) * GROUP_SIZE


def search_groups(signals: Floats, atoms: Floats, centroids: Floats, count: int) -> tuple[Indices, Floats]:
    """The indices and inner products of each signal's nearest atoms: both (signal, count), unordered."""
    rows, searched_count = np.arange(len(signals))[:, None], _count_searched_groups(len(centroids))
    group_ids = (signals @ centroids.T).argpartition(-searched_count, axis=1)[:, -searched_count:]
    similarities = _compute_similarities(signals, _get_groups(atoms, len(centroids)), group_ids)
    if len(ungrouped := atoms[len(centroids) * GROUP_SIZE :]):
        similarities = np.concatenate([similarities, signals @ ungrouped.T], axis=1)
    indices = find_top_k(similarities, count)
    slots, members = np.divmod(indices, GROUP_SIZE)
    ungrouped_ids = slots - searched_count + len(centroids)
    groups = np.where(slots < searched_count, group_ids[rows, slots % searched_count], ungrouped_ids)
    return groups * GROUP_SIZE + members, similarities[rows, indices]


def find_top_k(values: Floats, k: int) -> Indices:
    """(row, k): the column indices of each row's `k` largest values, unordered."""
    row_count, length = values.shape
    width = length // _FOLD_COUNT
    if width < 4 * k:
        return values.argpartition(-k, axis=1)[:, -k:]
    # Reshape each row to (fold, width): its top k are in the k columns with the largest maxima, or in the
    # remainder. max is much cheaper than argpartition.
    maxima = values[:, : width * _FOLD_COUNT].reshape(row_count, _FOLD_COUNT, width).max(axis=1)
    columns = maxima.argpartition(-k, axis=1)[:, -k:]
    indices = (columns[:, None] + width * np.arange(_FOLD_COUNT)[:, None]).reshape(row_count, -1)
    remainder = np.tile(np.arange(width * _FOLD_COUNT, length), (row_count, 1))
    indices = np.concatenate([indices, remainder], axis=1)
    rows = np.arange(row_count)[:, None]
    return indices[rows, values.ravel()[indices + rows * length].argpartition(-k, axis=1)[:, -k:]]


def _count_searched_groups(group_count: int) -> int:
    return min(max(_MIN_SEARCHED_GROUPS, round(_SEARCHED_GROUP_FRACTION * group_count)), group_count)


def _get_groups(atoms: Floats, group_count: int) -> Floats:
    """A (group, member, feature) view of the grouped atoms."""
    return atoms[: group_count * GROUP_SIZE].reshape(group_count, GROUP_SIZE, atoms.shape[1])


def _compute_similarities(signals: Floats, groups: Floats, group_ids: Indices) -> Floats:
    """(signal, n * GROUP_SIZE): inner products with the atoms of the groups in `group_ids` (signal, n)."""
    if len(signals) == 1:
        return np.concatenate([groups[k] @ signals[0] for k in group_ids[0].tolist()])[None]
    # Iterate by group, so that its atoms are read once for all the signals that selected it.
    pairs = group_ids.argsort(axis=None, kind="stable")
    signal_ids, products = pairs // group_ids.shape[1], np.empty((group_ids.size, GROUP_SIZE), signals.dtype)
    ends = np.bincount(group_ids.ravel()).cumsum().tolist()
    for group, start, end in zip(groups, [0, *ends], ends, strict=False):
        if end > start:
            products[pairs[start:end]] = signals[signal_ids[start:end]] @ group.T
    return products.reshape(len(signals), -1)
