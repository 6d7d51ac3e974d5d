"""Sparse-representation classification of finished ink. Only SparseClassifier imports scikit-learn."""

from typing import TYPE_CHECKING

from gesture_early.errors import require_extra
from gesture_early.sparse.coding.settings import Coding
from gesture_early.sparse.dictionary import Candidate, Dictionary, Prediction
from gesture_early.sparse.fitting import fit_dictionary

if TYPE_CHECKING:
    from gesture_early.sparse.classifier import SparseClassifier

__all__ = ["Candidate", "Coding", "Dictionary", "Prediction", "SparseClassifier", "fit_dictionary"]


def __getattr__(name: str) -> object:
    if name != "SparseClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("sparse", "SparseClassifier")
    from gesture_early.sparse.classifier import SparseClassifier

    return SparseClassifier
