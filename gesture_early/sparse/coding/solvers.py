"""Batched OMP and LARS.

Both access the dictionary only through inner products, and request a row of the Gram matrix when its atom
is selected. The full matrix is therefore never stored, and each signal may have a separate shortlist.
Atoms have norm 1 or 0, and signals have norm at most 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gesture_early.sparse.features.traces import Floats, Indices

GramRows = Callable[[Indices], Floats]
"""Maps one atom index per signal to (signal, atom): its inner products with all of that signal's atoms."""


class Codes(NamedTuple):
    """Sparse vectors as atom indices and weights, both (signal, slot). An unused slot has weight 0."""

    atoms: Indices
    weights: Floats


def solve_omp(correlations: Floats, gram_rows: GramRows, sparsity: int, positive: bool = False) -> Codes:
    """Orthogonal matching pursuit: selects the atom most correlated with the residual, `sparsity` times.

    `correlations`: (signal, atom). With `positive`, only a positively correlated atom can be selected.
    """
    signal_count, atom_count = correlations.shape
    slot_count, tolerance = min(sparsity, atom_count), _get_tolerance(correlations)
    if signal_count == 1:
        return _solve_single_omp(correlations[0], gram_rows, slot_count, positive)
    signals = np.arange(signal_count)
    remaining = correlations.copy()
    atoms = np.zeros((signal_count, slot_count), np.intp)
    # Gram-Schmidt on the chosen atoms: each basis vector's inner products with the atoms and the signal.
    basis = np.zeros((signal_count, slot_count, atom_count), correlations.dtype)
    coordinates, scales = np.zeros((2, signal_count, slot_count), correlations.dtype)
    for slot in range(slot_count):
        scores = remaining if positive else np.abs(remaining)
        best = atoms[:, slot] = scores.argmax(axis=1)
        orthogonal = gram_rows(best) - (basis[signals, None, :slot, best] @ basis[:, :slot])[:, 0]
        squared_norm = orthogonal[signals, best]
        is_selected = (scores[signals, best] > tolerance) & (squared_norm > 10 * tolerance)
        if not is_selected.any():
            break
        scale = scales[:, slot] = is_selected / np.sqrt(np.maximum(squared_norm, tolerance))
        np.multiply(orthogonal, scale[:, None], out=basis[:, slot])
        coordinates[:, slot] = remaining[signals, best] * scale
        remaining -= basis[:, slot] * coordinates[:, slot, None]

    weights = np.zeros_like(coordinates)
    triangle = basis[signals[:, None], :, atoms]
    for slot in reversed(range(slot_count)):
        weights[:, slot] = coordinates[:, slot] * scales[:, slot]
        coordinates -= triangle[:, slot] * weights[:, slot, None]
    return Codes(atoms, weights)


def _solve_single_omp(correlations: Floats, gram_rows: GramRows, slot_count: int, positive: bool) -> Codes:
    """`solve_omp` for one signal, with scalars in place of arrays, which is much faster."""
    remaining, tolerance = correlations.copy(), _get_tolerance(correlations)
    basis = np.zeros((slot_count, len(remaining)), remaining.dtype)
    atoms, weights = np.zeros((1, slot_count), np.intp), np.zeros((1, slot_count), remaining.dtype)
    coordinates: list[float] = []
    for slot in range(slot_count):
        scores = remaining if positive else np.abs(remaining)
        best = atoms[0, slot] = scores.argmax()
        orthogonal = gram_rows(atoms[:, slot])[0] - basis[:, best].dot(basis)
        if scores.item(best) <= tolerance or orthogonal.item(best) <= 10 * tolerance:
            break
        scale = orthogonal.item(best) ** -0.5
        coordinates.append(remaining.item(best) * scale)
        remaining -= np.multiply(orthogonal, scale, out=basis[slot]) * coordinates[-1]
    active_count = len(coordinates)
    weights[0, :active_count] = np.linalg.solve(basis[:active_count, atoms[0, :active_count]], coordinates)
    return Codes(atoms, weights)


def solve_lars(correlations: Floats, gram_rows: GramRows, sparsity: int, positive: bool = False) -> Codes:
    """Least angle regression: follows the lasso path until the support would exceed `sparsity` atoms.

    `correlations`: (signal, atom). With `positive`, all weights are non-negative.
    """
    support = _Support(correlations, sparsity)
    signals, tolerance = support.signals, support.tolerance
    remaining = correlations.copy()
    scores = remaining if positive else np.abs(remaining)
    entering_atom = scores.argmax(axis=1)
    max_correlation = scores[signals, entering_atom]  # equal for all active atoms
    is_entering = is_running = max_correlation > tolerance
    exclusion = np.zeros_like(remaining)  # inf for atoms in the span of the active atoms
    # Atoms rarely leave the path, so this bound only breaks cycles caused by rounding error.
    for _ in range(4 * support.size + 8):
        support.add_atoms(entering_atom, gram_rows(entering_atom), is_entering)
        exclusion[signals[is_entering], entering_atom[is_entering]] = np.inf
        direction = support.solve_weights(np.sign(remaining[signals[:, None], support.atoms]))
        decay_rate = support.compute_correlations(direction)

        entry_steps = _compute_step_sizes(max_correlation[:, None] - remaining, 1 - decay_rate, tolerance)
        if not positive:
            gaps = max_correlation[:, None] + remaining
            np.minimum(entry_steps, _compute_step_sizes(gaps, 1 + decay_rate, tolerance), out=entry_steps)
        entry_steps += exclusion
        entering_atom = entry_steps.argmin(axis=1)
        entry_step = entry_steps[signals, entering_atom]
        exit_steps = np.full_like(direction, np.inf)
        np.divide(-support.weights, direction, out=exit_steps, where=support.weights * direction < 0)
        leaving_slot = exit_steps.argmin(axis=1)
        exit_step = exit_steps[signals, leaving_slot]

        step = np.minimum(np.minimum(entry_step, exit_step), max_correlation) * is_running
        support.weights += step[:, None] * direction
        remaining -= step[:, None] * decay_rate
        max_correlation = max_correlation - step
        is_running = is_running & (max_correlation > tolerance)
        is_leaving = is_running & (exit_step < entry_step)
        if is_leaving.any():
            exclusion[signals[is_leaving], support.atoms[is_leaving, leaving_slot[is_leaving]]] = 0
            support.remove_atoms(signals[is_leaving], leaving_slot[is_leaving])
        is_entering = is_running & ~is_leaving & ~support.is_active.all(axis=1)
        is_running = is_entering | is_leaving
        if not is_running.any():
            break
    return Codes(support.atoms, support.weights)


SOLVERS = {"lars": solve_lars, "omp": solve_omp}


def encode_signals(
    signals: Floats, atoms: Floats, sparsity: int, solver: str = "lars", positive: bool = False
) -> Codes:
    """Sparse-codes `signals` (signal, feature) over all `atoms` (atom, feature), with no shortlist."""
    return SOLVERS[solver](signals @ atoms.T, lambda indices: atoms[indices] @ atoms.T, sparsity, positive)


def _get_tolerance(values: Floats) -> float:
    """The magnitude below which an inner product of this dtype may be rounding error."""
    return 100 * float(np.finfo(values.dtype).eps)


def _compute_step_sizes(gap: Floats, rate: Floats, tolerance: float) -> Floats:
    """The step size at which each `gap`, shrinking at `rate`, reaches 0, or inf if it never does."""
    return np.where(rate > tolerance, np.maximum(gap, 0) / np.maximum(rate, tolerance), np.inf)


class _Support:
    """Each signal's active atoms, with an incrementally updated inverse of their Gram matrix."""

    def __init__(self, correlations: Floats, sparsity: int) -> None:
        signal_count, atom_count = correlations.shape
        self.size = min(sparsity, atom_count)
        self.tolerance = _get_tolerance(correlations)
        self.signals = np.arange(signal_count)
        self.atoms = np.zeros((signal_count, self.size), np.intp)
        self.is_active = np.zeros((signal_count, self.size), bool)
        self.weights: Floats = np.zeros((signal_count, self.size), correlations.dtype)
        self._rows = np.zeros((signal_count, self.size, atom_count), correlations.dtype)
        self._inverse = np.zeros((signal_count, self.size, self.size), correlations.dtype)

    def solve_weights(self, targets: Floats) -> Floats:
        """(signal, slot): weights whose combination has inner products `targets` with the active atoms."""
        return (self._inverse @ targets[:, :, None])[:, :, 0]

    def compute_correlations(self, weights: Floats) -> Floats:
        """(signal, atom): the inner products of a weighted sum of the active atoms with every atom."""
        return (weights[:, None] @ self._rows)[:, 0]

    def add_atoms(self, atoms: Indices, rows: Floats, mask: NDArray[np.bool_]) -> None:
        """Activates one atom per signal where `mask` is True, unless the active atoms already span it."""
        overlap = rows[self.signals[:, None], self.atoms]
        coefficients = self.solve_weights(overlap)
        squared_norm = rows[self.signals, atoms] - (coefficients * overlap).sum(axis=1)
        is_added = mask & (squared_norm > 10 * self.tolerance)
        signals = self.signals[is_added]
        slots = self.is_active.argmin(axis=1)[is_added]
        coefficients[signals, slots] = -1
        scales = is_added / np.maximum(squared_norm, self.tolerance)
        self._inverse += coefficients[:, :, None] * (coefficients * scales[:, None])[:, None]
        self._rows[signals, slots] = rows[is_added]
        self.atoms[signals, slots] = atoms[is_added]
        self.is_active[signals, slots] = True

    def remove_atoms(self, signals: Indices, slots: Indices) -> None:
        column = self._inverse[signals, slots]
        pivot = self._inverse[signals, slots, slots]
        self._inverse[signals] -= column[:, :, None] * (column / pivot[:, None])[:, None]
        self._inverse[signals, slots] = self._inverse[signals, :, slots] = 0
        self.weights[signals, slots] = 0
        self.is_active[signals, slots] = False
