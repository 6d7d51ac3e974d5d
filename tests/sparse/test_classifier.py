import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks

from gesture_early.sparse import SparseClassifier


@pytest.mark.parametrize(
    "check",
    ["estimator_cloneable", "no_attributes_set_in_init", "parameters_default_constructible", "set_params"],
)
def test_parameters_follow_scikit_learn(check):
    getattr(estimator_checks, f"check_{check}")("SparseClassifier", SparseClassifier())


def test_grid_search_accepts_nested_lists(make_samples):
    samples = make_samples(4)
    X, y = [[stroke.tolist() for stroke in s.strokes] for s in samples], [s.label for s in samples]
    grid = {"solver": ["omp", "lars"], "sparsity": np.array([3])}
    assert GridSearchCV(SparseClassifier(), grid, cv=2, error_score="raise").fit(X, y).best_score_ == 1


def test_partial_fit_keeps_numeric_classes_sorted(make_samples):
    check, zed, cross = (make_samples(2, labels=[label]) for label in ("check", "zed", "cross"))
    classifier = SparseClassifier().partial_fit(check + zed, [10, 10, 2, 2]).partial_fit(cross, [5.0, 5.0])
    assert classifier.classes_.tolist() == [2, 5, 10]
    probabilities = classifier.predict_proba([zed[0], cross[0], check[0]])
    np.testing.assert_allclose(probabilities, np.eye(3), atol=0.01)
    assert classifier.predict([check[1], cross[1]]).tolist() == [10, 5]
    assert classifier.predict([]).shape == (0,)


def test_invalid_usage_raises_descriptive_errors(make_samples):
    with pytest.raises(NotFittedError):
        SparseClassifier().predict(make_samples(1))
    with pytest.raises(ValueError, match=r"X\[0\] must be a Recording or a list of strokes"):
        SparseClassifier().fit(np.ones((2, 4)), [0, 1])
    with pytest.raises(ValueError, match="solver must be one of"):
        SparseClassifier(solver="ista").fit(make_samples(1), range(5))
    with pytest.raises(ValueError, match="features must be one of"):
        SparseClassifier(features="kanji").fit(make_samples(1), range(5))
