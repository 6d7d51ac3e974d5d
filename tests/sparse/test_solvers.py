import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import lars_path, orthogonal_mp

from gesture_early.sparse.coding.solvers import SOLVERS, encode_signals


def make_unit_rows(seed, count, length, offset=0.0):
    rows = np.random.default_rng(seed).normal(size=(count, length)) + offset
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def encode_dense(signals, atoms, *options):
    """(signal, atom): the sparse codes as dense vectors."""
    indices, weights = encode_signals(signals, atoms, *options)
    return np.einsum("ij,ijk->ik", weights, np.eye(len(atoms))[indices])


@given(st.integers(0, 1000), st.integers(1, 12), st.sampled_from([0.0, 2.0]))
def test_omp_matches_scikit_learn(seed, sparsity, offset):
    atoms, signals = make_unit_rows(seed, 60, 20, offset), make_unit_rows(seed + 1, 5, 20, offset)
    expected = orthogonal_mp(atoms.T, signals.T, n_nonzero_coefs=sparsity).T
    np.testing.assert_allclose(encode_dense(signals, atoms, sparsity, "omp"), expected, atol=1e-8)
    np.testing.assert_allclose(encode_dense(signals[:1], atoms, sparsity, "omp"), expected[:1], atol=1e-8)


def find_lasso_knot(atoms, signal, sparsity, positive):
    """The lasso weights at the last knot with at most `sparsity` atoms, and whether any atom was dropped."""
    path = lars_path(atoms.T, signal, method="lasso", positive=positive)[2].T
    support_sizes = ((np.abs(path[1:]) > 1e-12) | (np.abs(path[:-1]) > 1e-12)).sum(axis=1)
    if support_sizes.max() <= sparsity:
        return None, False
    knot = int(np.argmax(support_sizes > sparsity))
    return path[knot], knot > sparsity


@pytest.mark.parametrize("positive", [False, True])
def test_lars_matches_scikit_learn_through_dropped_atoms(positive):
    drop_count = 0
    for seed, sparsity in enumerate([1, 3, 7, 9, 11, 11, 12]):
        atoms, signals = make_unit_rows(seed, 150, 20, 1.0), make_unit_rows(seed + 100, 12, 20, 1.0)
        actual = encode_dense(signals, atoms, sparsity, "lars", positive)
        for signal, weights in zip(signals, actual, strict=True):
            expected, dropped = find_lasso_knot(atoms, signal, sparsity, positive)
            if expected is not None:
                np.testing.assert_allclose(weights, expected, atol=1e-8)
            drop_count += dropped
    assert drop_count >= 5


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
class TestDegenerateDictionaries:
    def test_sparsity_above_the_number_of_atoms_gives_least_squares(self, solver, dtype):
        atoms, signals = make_unit_rows(0, 4, 9).astype(dtype), make_unit_rows(1, 6, 9).astype(dtype)
        expected = np.linalg.lstsq(atoms.T, signals.T)[0].T
        np.testing.assert_allclose(encode_dense(signals, atoms, 50, solver), expected, atol=1e-4)

    def test_duplicate_and_zero_atoms_change_no_reconstruction(self, solver, dtype):
        atoms, signals = make_unit_rows(2, 15, 12).astype(dtype), make_unit_rows(3, 20, 12).astype(dtype)
        padded = np.vstack([np.zeros((2, 12), dtype), atoms, atoms, atoms])
        expected = encode_dense(signals, atoms, 5, solver) @ atoms
        np.testing.assert_allclose(encode_dense(signals, padded, 5, solver) @ padded, expected, atol=1e-4)

    def test_zero_signal_and_exact_atom_have_trivial_codes(self, solver, dtype):
        atoms = make_unit_rows(4, 30, 12).astype(dtype)
        weights = encode_dense(np.stack([0 * atoms[0], atoms[7]]), atoms, 5, solver)
        np.testing.assert_allclose(weights, [np.zeros(30), np.eye(30)[7]], atol=1e-4)
