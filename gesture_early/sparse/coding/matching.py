"""Sparse-codes supervectors over the atoms, and computes each class's residual."""

from dataclasses import dataclass

import numpy as np

from gesture_early.sparse.coding.settings import Coding
from gesture_early.sparse.coding.shortlists import GROUP_SIZE, count_searched_atoms, find_top_k, search_groups
from gesture_early.sparse.coding.solvers import SOLVERS, Codes, encode_signals
from gesture_early.sparse.features.traces import Floats, Indices

_MAX_BATCH_ELEMENTS = 8_000_000
_MAX_BATCH_SIZE = 512
_GRAM_BATCH_SIZE = 16


@dataclass(frozen=True)
class Matches:
    codes: Codes
    shortlists: Indices
    """(sample, shortlist): the indices of the nearest atoms, unordered."""
    explained: Floats
    """(sample, class): 1 - ‖x - D_j β_j‖², or 0 for a class with no atom in the code."""
    scores: Floats
    """(sample, class): the ranking scores. They equal `explained`, except for reranked words."""
    nearest_cosines: Floats
    """(sample, class): the cosine of the class's nearest shortlisted atom, which breaks ties."""
    cosines: Floats
    """(sample, class): the cosine between the sample and its reconstruction by the class."""

    @property
    def top_classes(self) -> Indices:
        return self.scores.argmax(axis=1)

    @property
    def fit(self) -> Floats:
        """(sample,): the top class's cosine, or that of its nearest atom if it has no atom in the code."""
        best = np.arange(len(self.cosines)), self.top_classes
        return np.where(self.cosines[best] > 0, self.cosines[best], self.nearest_cosines[best])


def choose_batch_size(atom_count: int, coding: Coding, group_count: int = 0) -> int:
    """The number of vectors per `match_atoms` call that keeps its arrays near _MAX_BATCH_ELEMENTS."""
    if _get_shortlist_size(atom_count, coding) == atom_count:
        element_count = atom_count * (coding.sparsity + 6)
    else:
        element_count = count_searched_atoms(atom_count, group_count if _can_search_groups(coding) else 0)
    element_count += coding.sparsity * (coding.sparsity + coding.shortlist) * 16
    return min(max(_MAX_BATCH_ELEMENTS // element_count, 1), _MAX_BATCH_SIZE)


def match_atoms(
    vectors: Floats,
    atoms: Floats,
    classes: Indices,
    class_count: int,
    coding: Coding,
    centroids: Floats | None = None,
) -> Matches:
    """Codes `vectors` (sample, feature) over `atoms` (atom, feature), and scores each class.

    `classes`: (atom,) class indices. `centroids`: (group, feature), if the atoms are grouped.
    """
    row_indices = np.arange(len(vectors))[:, None]
    shortlist_size = _get_shortlist_size(len(atoms), coding)
    if centroids is not None and shortlist_size < len(atoms) and _can_search_groups(coding):
        shortlists, correlations = search_groups(vectors, atoms, centroids, shortlist_size)
    else:
        similarities = vectors @ atoms.T
        count = shortlist_size if coding.shortlist else min(shortlist_size, Coding.shortlist)
        shortlists = find_top_k(similarities if coding.positive else np.abs(similarities), count)
        correlations = similarities[row_indices, shortlists]
    if shortlist_size < len(atoms):
        gram, rows = _compute_grams(atoms, shortlists), row_indices[:, 0]
        solve = SOLVERS[coding.solver]
        slots, weights = solve(correlations, lambda k: gram[rows, k], coding.sparsity, coding.positive)
        codes = Codes(shortlists[row_indices, slots], weights)
        active_correlations = correlations[row_indices, slots]
        active_gram = gram[row_indices[:, None], slots[:, :, None], slots[:, None]]
    else:
        codes = encode_signals(vectors, atoms, coding.sparsity, coding.solver, coding.positive)
        active_correlations = similarities[row_indices, codes.atoms]
        active_gram = _compute_grams(atoms, codes.atoms)

    # ‖x - Dβ‖² = 1 - 2 β·Dᵀx + β·DᵀDβ, and both sums split by atom.
    class_ids = classes[codes.atoms]
    class_gram = active_gram * (class_ids[:, :, None] == class_ids[:, None])
    overlap = (class_gram @ codes.weights[:, :, None])[:, :, 0]
    sums = np.zeros((3, len(vectors) * class_count), np.float32)
    row_starts = row_indices * class_count  # `ufunc.at` is much faster with 1-D indices
    flat_indices = (row_starts + class_ids).ravel()
    np.add.at(sums[0], flat_indices, (codes.weights * active_correlations).ravel())
    np.add.at(sums[1], flat_indices, (codes.weights * overlap).ravel())
    np.maximum.at(sums[2], (row_starts + classes[shortlists]).ravel(), correlations.ravel())
    projections, energy, nearest_cosines = sums.reshape(3, len(vectors), class_count)
    cosines = np.minimum(np.maximum(projections, 0) / np.sqrt(np.maximum(energy, 1e-12)), 1)
    explained = 2 * projections - energy
    return Matches(codes, shortlists, explained, explained, nearest_cosines, cosines)


def _can_search_groups(coding: Coding) -> bool:
    """A group search supports only small shortlists, and misses negatively correlated atoms."""
    return coding.positive and 0 < coding.shortlist <= GROUP_SIZE


def _compute_grams(atoms: Floats, indices: Indices) -> Floats:
    """(sample, k, k): the Gram matrix of the atoms in each row of `indices` (sample, k)."""
    grams = np.empty((*indices.shape, indices.shape[1]), atoms.dtype)
    for start in range(0, len(indices), _GRAM_BATCH_SIZE):
        batch = slice(start, start + _GRAM_BATCH_SIZE)
        gathered = atoms[indices[batch]]
        np.matmul(gathered, gathered.transpose(0, 2, 1), out=grams[batch])
    return grams


def _get_shortlist_size(atom_count: int, coding: Coding) -> int:
    return min(atom_count, max(coding.shortlist, 2 * coding.sparsity)) if coding.shortlist else atom_count
