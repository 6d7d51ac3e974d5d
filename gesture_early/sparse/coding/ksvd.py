"""K-SVD (Aharon, Elad and Bruckstein, 2006), with one power step in place of each singular value
decomposition (Rubinstein, Zibulevsky and Elad, 2008)."""

import numpy as np

from gesture_early.sparse.coding.solvers import encode_signals
from gesture_early.sparse.features.traces import Floats

_BATCH_SIZE = 512


def learn_atoms(
    signals: Floats, atom_count: int, sparsity: int = 3, iteration_count: int = 6, seed: int = 0
) -> Floats:
    """(atom, feature): at most `atom_count` unit atoms for `sparsity`-sparse coding of the unit `signals`."""
    if len(signals) <= atom_count:
        return signals.copy()
    atoms = signals[np.random.default_rng(seed).permutation(len(signals))[:atom_count]]
    batches = np.array_split(signals, -(-len(signals) // _BATCH_SIZE))
    for _ in range(iteration_count):
        # Positive coding keeps each atom positively correlated with its samples, as the classifier needs.
        codes = [encode_signals(batch, atoms, sparsity, "omp", positive=True) for batch in batches]
        indices, weights = np.vstack([c.atoms for c in codes]), np.vstack([c.weights for c in codes])
        residuals = signals - (weights[:, None] @ atoms[indices])[:, 0]
        by_residual = iter(np.argsort(-np.linalg.norm(residuals, axis=1)))
        for atom in range(atom_count):
            rows, slots = np.nonzero((indices == atom) & (weights != 0))
            targets = residuals[rows] + weights[rows, slots, None] * atoms[atom]
            direction = weights[rows, slots] @ targets
            if not direction.any():
                atoms[atom] = signals[next(by_residual)]
                continue
            atoms[atom] = direction / np.linalg.norm(direction)
            residuals[rows] = targets - (targets @ atoms[atom])[:, None] * atoms[atom]
    return atoms
