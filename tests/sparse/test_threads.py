import subprocess
import sys
from contextlib import ExitStack

import pytest
import scipy.linalg  # noqa: F401  # loads SciPy's BLAS before the fixture sets thread counts
from threadpoolctl import threadpool_info, threadpool_limits

from gesture_early.errors import InputError
from gesture_early.sparse import SparseClassifier, dictionary, fit_dictionary
from gesture_early.sparse.evaluation import evaluate
from gesture_early.sparse.features import supervectors


def get_thread_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def set_caller_thread_count():
    with threadpool_limits(3, "blas"):
        if get_thread_counts() != {3}:
            pytest.skip("threadpoolctl can't control this BLAS")
        yield


@pytest.mark.parametrize(
    ("module", "function_name"), [(supervectors, "_compute_batch"), (dictionary, "match_atoms")]
)
def test_blas_uses_one_thread_and_the_callers_count_is_restored(
    make_samples, monkeypatch, module, function_name
):
    function, counts, samples = getattr(module, function_name), set(), make_samples(3)

    def record_thread_counts(*arguments):
        counts.update(get_thread_counts())
        return function(*arguments)

    monkeypatch.setattr(module, function_name, record_thread_counts)
    fitted = fit_dictionary(samples)
    fitted.add("check", samples[2])
    evaluate(fitted, samples)
    SparseClassifier().fit(samples, [sample.label for sample in samples]).predict(samples)
    for _ in fitted.match_samples(samples):
        assert get_thread_counts() == {3}
    with pytest.raises(InputError):
        fit_dictionary([])
    assert (counts, get_thread_counts()) == ({1}, {3})


def test_overlapping_scopes_restore_the_thread_count_when_the_last_exits():
    from gesture_early.sparse.threads import limit_blas_threads

    with ExitStack() as first, ExitStack() as second:
        first.enter_context(limit_blas_threads())
        second.enter_context(limit_blas_threads())
        first.close()
        assert get_thread_counts() == {1}
    assert get_thread_counts() == {3}


def test_scipys_blas_is_limited_when_it_loads_inside_a_scope():
    script = """
from threadpoolctl import threadpool_info
from gesture_early.sparse.threads import limit_blas_threads
with limit_blas_threads():
    import scipy.linalg
    with limit_blas_threads():
        print({library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{1}\n"
