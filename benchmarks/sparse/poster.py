"""Rebuilds tables 2, 3, 5 and 6 of Mandal's poster. Run: python -m benchmarks.sparse.poster"""

import copy
import logging
import time
from functools import cache, partial
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.sparse.baselines import Predictor, fit_hmm, fit_svm
from benchmarks.sparse.data import load_or_measure, print_table, select_subset, split_samples
from gesture_early.sparse import Coding, Dictionary, fit_dictionary
from gesture_early.sparse.fitting import compress_atoms

TEST_COUNTS = {"assamese-digits": 150, "1a": 1000, "1b": 1000, "1c": 1000, "words": 500}
"""All methods use the same seeded test subset, because the exact solvers and the baselines are slow."""
HMM_WORD_TEST_COUNT = 100
POSTER_K = 11
LEARNT_ATOM_FRACTION = 0.4
METHODS = ("exemplar OMP", "exemplar LARS", "learnt OMP", "learnt LARS", "SVM", "HMM", "our default")


@cache
def get_dictionary(name: str, atoms_per_class: int | None) -> Dictionary:
    """The dictionary of data set `name`, compressed by K-SVD unless `atoms_per_class` is None."""
    if atoms_per_class is None:
        return fit_dictionary(split_samples(name, "random")[0])
    dictionary = copy.deepcopy(get_dictionary(name, None))
    compress_atoms(dictionary, atoms_per_class)
    return dictionary


def make_predictor(name: str, atoms_per_class: int | None, coding: Coding) -> Predictor:
    dictionary = copy.copy(get_dictionary(name, atoms_per_class))
    dictionary.coding = coding
    return lambda samples: [predicted.label for predicted in dictionary.classify_all(samples)]


def make_exact_coding(solver: str, sparsity: int) -> Coding:
    """Settings for the textbook solver: all atoms, signed weights and no reranking."""
    return Coding(solver, sparsity, shortlist=0, positive=False, elastic=False)


def score_predictor(name: str, predictor: Predictor, count: int) -> dict[str, Any]:
    """The error in percent and the CPU ms per sample, on `count` test samples of data set `name`."""
    test = select_subset(split_samples(name, "random")[1], count)
    start_time = time.thread_time()
    predictions = predictor(test)
    seconds = time.thread_time() - start_time
    error_count = sum(predicted != sample.label for predicted, sample in zip(predictions, test, strict=True))
    return {"error": 100 * error_count / len(test), "ms": 1000 * seconds / len(test)}


def measure_method(name: str, method: str) -> dict[str, Any]:
    exemplars = get_dictionary(name, None)
    if method in ("SVM", "HMM"):
        predictor = (fit_svm if method == "SVM" else fit_hmm)(split_samples(name, "random")[0], exemplars)
    elif method == "our default":
        predictor = make_predictor(name, None, Coding())
    else:
        kind, solver = method.lower().split()
        learnt = round(LEARNT_ATOM_FRACTION * len(exemplars) / len(exemplars.labels))
        predictor = make_predictor(
            name, learnt if kind == "learnt" else None, make_exact_coding(solver, POSTER_K)
        )
    return score_predictor(
        name, predictor, HMM_WORD_TEST_COUNT if (name, method) == ("words", "HMM") else TEST_COUNTS[name]
    )


def measure_size(name: str, atom_count: int | None, sparsity: int) -> dict[str, Any]:
    """Scores LARS with `atom_count` learnt atoms over the 10 digit classes, or with exemplars if None."""
    return score_predictor(
        name,
        make_predictor(name, atom_count and atom_count // 10, make_exact_coding("lars", sparsity)),
        TEST_COUNTS[name],
    )


def get_result(name: str, method: str) -> dict[str, Any]:
    return load_or_measure(f"poster-{name}-{method.replace(' ', '-')}", partial(measure_method, name, method))


def main() -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    for name, sizes in {"assamese-digits": (60, 90, 150, 210), "1a": (400, 600, 1000, 1400)}.items():
        print(f"Table 2, {name}: error in % (ms a sample) of LARS by K and number of learnt atoms\n")
        rows = []
        for sparsity in (3, 5, 7, 9, 11):
            cells = [
                load_or_measure(
                    f"poster-{name}-{atoms}-{sparsity}", partial(measure_size, name, atoms, sparsity)
                )
                for atoms in (*sizes, None)
            ]
            rows.append([str(sparsity), *(f"{cell['error']:.2f} ({cell['ms']:.2f})" for cell in cells)])
        print_table(["K", *map(str, sizes), "exemplars"], rows)

    names = [name for name in TEST_COUNTS if name != "words"]
    for title, key in {"Table 3: character error in %": "error", "Table 5: ms a sample": "ms"}.items():
        print(f"{title}\n")
        rows = [[method, *(f"{get_result(name, method)[key]:.2f}" for name in names)] for method in METHODS]
        print_table(["method", *names], rows)

    print("Table 6: word error in %\n")
    methods = [method for method in METHODS if not method.startswith("learnt")]
    print_table(
        ["method", "words"], [[method, f"{get_result('words', method)['error']:.1f}"] for method in methods]
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
