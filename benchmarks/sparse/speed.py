"""The sparse classifier's speed against SPAMS and scikit-learn. Run: python -m benchmarks.sparse.speed

All times are single-thread CPU times.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import spams
from sklearn.linear_model import Lars, orthogonal_mp
from threadpoolctl import threadpool_limits

from benchmarks.sparse.data import CACHE, load_or_measure, print_table, select_subset, split_samples
from gesture_early.sparse import Coding, Dictionary, fit_dictionary
from gesture_early.sparse.features.traces import Floats, Indices

SPARSITY = Coding().sparsity
SKLEARN_SAMPLE_COUNT = 500

_COLD_START_SCRIPT = """
import sys, time
started = time.thread_time()
from gesture_early.sparse import Dictionary
imported = time.thread_time()
dictionary = Dictionary.load(sys.argv[1])
loaded = time.thread_time()
dictionary.add("new", [[[k, k * k % 17] for k in range(80)]])
print(imported - started, loaded - imported, time.thread_time() - loaded)
"""


@cache
def load_digits() -> tuple[Dictionary, Floats, Indices]:
    """The dictionary of UNIPEN 1a, its test vectors and their class indices."""
    training, test = split_samples("1a", "random")
    dictionary = fit_dictionary(training)
    true_classes = np.array([dictionary.labels.index(str(sample.label)) for sample in test])
    return dictionary, dictionary.compute_vectors(test), true_classes


def time_call(function: Callable[[], Any]) -> tuple[Any, float]:
    """Returns the result of `function` and its CPU time in seconds."""
    start_time = time.thread_time()
    return function(), time.thread_time() - start_time


def measure_default_solver() -> dict[str, Any]:
    dictionary, vectors, true_classes = load_digits()
    size = dictionary.batch_size

    def classify_vectors() -> Indices:
        batches = (vectors[start : start + size] for start in range(0, len(vectors), size))
        return np.concatenate([dictionary.match_vectors(batch).top_classes for batch in batches])

    predictions, seconds = time_call(classify_vectors)
    return {"ms": 1000 * seconds / len(vectors), "errors": (predictions != true_classes).tolist()}


def measure_baseline_solver(name: str) -> dict[str, Any]:
    """Times only the baseline's sparse coding, whereas the default solver's time includes class residuals."""
    dictionary, vectors, true_classes = load_digits()
    atoms, classes = np.ascontiguousarray(dictionary.atoms["vector"]), dictionary.atoms["class"]
    if name.startswith("SPAMS"):
        signals, columns = np.asfortranarray(vectors.T), np.asfortranarray(atoms.T)
        solve = (
            partial(spams.omp, eps=0.0)
            if name.endswith("OMP")
            else partial(spams.lasso, lambda1=1e-6, pos=True)
        )
        codes, seconds = time_call(lambda: solve(signals, D=columns, L=SPARSITY, numThreads=1))
        codes, ms = codes.T.tocsr(), 1000 * seconds / len(vectors)
    else:
        # Without a Gram matrix, which scikit-learn would copy for every sample.
        columns, signals = np.asfortranarray(atoms.T), vectors[:SKLEARN_SAMPLE_COUNT].T
        if name.endswith("OMP"):
            codes, seconds = time_call(lambda: orthogonal_mp(columns, signals, n_nonzero_coefs=SPARSITY).T)
        else:
            model = Lars(n_nonzero_coefs=SPARSITY, fit_intercept=False, fit_path=False, precompute=False)
            codes, seconds = time_call(lambda: model.fit(columns, signals).coef_)
        ms = 1000 * seconds / SKLEARN_SAMPLE_COUNT
    count = codes.shape[0]
    residuals = [
        np.linalg.norm(vectors[:count] - codes[:, classes == k] @ atoms[classes == k], axis=1)
        for k in range(10)
    ]
    return {"ms": ms, "errors": (np.argmin(residuals, axis=0) != true_classes[:count]).tolist()}


def compare_solvers() -> dict[str, Any]:
    return {
        "ours, default": measure_default_solver(),
        **{
            name: measure_baseline_solver(name)
            for name in ("SPAMS OMP", "SPAMS LARS", "scikit-learn OMP", "scikit-learn LARS")
        },
    }


def measure_latency() -> dict[str, Any]:
    dictionary, samples = load_digits()[0], split_samples("1a", "random")[1]
    unbatched_ms = [
        1000 * time_call(partial(dictionary.classify, sample.strokes))[1] for sample in samples[:1000]
    ]
    return {
        "one digit, ink to label, median": float(np.median(unbatched_ms)),
        "one digit, 99th percentile": float(np.percentile(unbatched_ms, 99)),
        "a digit in a batch, ink to label": 1000
        * time_call(lambda: dictionary.classify_all(samples))[1]
        / len(samples),
    }


def fit_lower_case() -> dict[str, Any]:
    """Times fitting UNIPEN 1c. Run it in a new process, so that the peak memory is that of the fit."""
    samples = [sample for part in split_samples("1c", "random") for sample in part]
    rows = []
    with threadpool_limits(1):
        for divisor in (4, 2, 1):
            selected = select_subset(samples, len(samples) // divisor)
            dictionary, seconds = time_call(partial(fit_dictionary, selected))
            rows.append([len(selected), seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024])
    dictionary.save(CACHE / "1c.dictionary")
    command = [sys.executable, "-c", _COLD_START_SCRIPT, str(CACHE / "1c.dictionary")]
    output = subprocess.run(command, capture_output=True, check=True).stdout.split()
    steps = ("import, with numpy", "load all of 1c", "the first `add` after that")
    return {"rows": rows, "cold": {step: 1000 * float(s) for step, s in zip(steps, output, strict=True)}}


def main() -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        fits = load_or_measure("speed-fit", lambda: pool.submit(fit_lower_case).result())
    with threadpool_limits(1):
        solvers, times = (
            load_or_measure("speed-solvers", compare_solvers),
            load_or_measure("speed-latency", measure_latency),
        )

    default, rows = solvers["ours, default"], []
    for name, result in solvers.items():
        count = len(result["errors"])
        errors = [f"{np.mean(errors):.2%}" for errors in (result["errors"], default["errors"][:count])]
        rows.append(
            [name, f"{result['ms']:.3f}", f"{result['ms'] / default['ms']:.1f}", f"{count:,}", *errors]
        )
    print_table(["solver", "ms a sample", "times ours", "samples", "error", "ours on those"], rows)
    print_table(["step", "ms"], [[name, f"{ms:.2f}"] for name, ms in (times | fits["cold"]).items()])
    rows = [
        [f"{count:,}", f"{seconds:.1f}", f"{megabytes:.0f}"] for count, seconds, megabytes in fits["rows"]
    ]
    print_table(["samples of 1c fitted", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
