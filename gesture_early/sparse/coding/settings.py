"""Sparse coding settings."""

from dataclasses import dataclass
from numbers import Integral

from gesture_early.errors import InputError
from gesture_early.sparse.coding.solvers import SOLVERS

MAX_SPARSITY = 256


@dataclass(frozen=True)
class Coding:
    solver: str = "omp"
    """"lars" or "omp"."""
    sparsity: int = 11
    """K, the maximum number of atoms in a code."""
    shortlist: int = 48
    """Only the max(shortlist, 2K) most similar atoms may enter a code. 0 allows all atoms."""
    positive: bool = True
    """Whether an atom must correlate positively with the residual to enter a code."""
    elastic: bool = True
    """Whether ambiguous word predictions are reranked by dynamic time warping."""

    def __post_init__(self) -> None:
        if self.solver not in tuple(SOLVERS):
            raise InputError(f"solver must be one of {', '.join(SOLVERS)}, got {self.solver!r}")
        if not isinstance(self.sparsity, Integral) or not 1 <= self.sparsity <= MAX_SPARSITY:
            raise InputError(f"sparsity must be an integer in [1, {MAX_SPARSITY}], got {self.sparsity!r}")
        if not isinstance(self.shortlist, Integral) or self.shortlist < 0:
            raise InputError(f"shortlist must be an integer >= 0, got {self.shortlist!r}")
