"""The dictionary as a scikit-learn classifier."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted

from gesture_early.data.recording import Recording, make_strokes
from gesture_early.errors import InputError
from gesture_early.sparse.coding.settings import Coding
from gesture_early.sparse.dictionary import Sample
from gesture_early.sparse.features.traces import Variant
from gesture_early.sparse.fitting import add_samples, fit_dictionary

Samples = Iterable[Sample]


@dataclass(kw_only=True, eq=False, repr=False)
class SparseClassifier(ClassifierMixin, BaseEstimator):
    """Classifies ink by minimum class residual.

    Each item of X is a Recording or a list of strokes. The parameters are those of `Coding` and
    `fit_dictionary`. After `fit`, `dictionary_` provides n-best labels and rejection, and can be saved.
    """

    features: Variant | Literal["auto"] = "auto"
    solver: str = Coding.solver
    sparsity: int = Coding.sparsity
    shortlist: int = Coding.shortlist
    positive: bool = Coding.positive
    atoms_per_class: int | None = None
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: Samples, y: ArrayLike) -> Self:
        samples, classes = _label_samples(X, y)
        coding = Coding(self.solver, self.sparsity, self.shortlist, self.positive)
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        self.dictionary_ = fit_dictionary(samples, self.features, coding, self.atoms_per_class, seed)
        self.classes_ = classes
        return self

    def partial_fit(self, X: Samples, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Adds samples as atoms. Any call may introduce new classes, so `classes` is ignored."""
        if not hasattr(self, "dictionary_"):
            return self.fit(X, y)
        samples, new_classes = _label_samples(X, y)
        all_classes = unique_labels(self.classes_, new_classes)
        add_samples(self.dictionary_, samples)
        self.classes_ = all_classes
        return self

    def predict(self, X: Samples) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Samples) -> NDArray[Any]:
        """(sample, class). Rows sum to 1, so they don't indicate out-of-distribution samples."""
        check_is_fitted(self)
        dictionary = self.dictionary_
        batches = dictionary.match_samples(_to_recordings(X))
        posteriors = [dictionary.calibration.compute_posteriors(batch.scores) for batch in batches]
        class_ids = {label: index for index, label in enumerate(dictionary.labels)}
        columns = [class_ids[_format_label(label)] for label in self.classes_]
        return np.concatenate([np.zeros((0, len(columns))), *posteriors])[:, columns]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _format_label(label: object) -> str:
    """The dictionary label of a scikit-learn class. 1 and 1.0 are the same class."""
    return str(int(label) if isinstance(label, float | np.floating) else label)


def _label_samples(X: Samples, y: ArrayLike) -> tuple[list[Recording], NDArray[Any]]:
    """Validates X and y. Returns the labelled recordings and the sorted unique classes."""
    samples, labels = _to_recordings(X), column_or_1d(y, warn=True)
    check_consistent_length(samples, labels)
    check_classification_targets(labels)
    pairs = zip(samples, map(_format_label, labels), strict=True)
    return [replace(sample, label=label) for sample, label in pairs], np.unique(labels)


def _to_recordings(X: Samples) -> list[Recording]:
    recordings = []
    for index, sample in enumerate(X):
        try:
            recordings.append(sample if isinstance(sample, Recording) else Recording(make_strokes(sample)))
        except (TypeError, ValueError) as error:
            raise InputError(f"X[{index}] must be a Recording or a list of strokes: {error}") from None
    return recordings
