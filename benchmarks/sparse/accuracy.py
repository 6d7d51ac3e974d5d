"""The sparse classifier's error with default settings.

python -m benchmarks.sparse.accuracy [--validation]
"""

from dataclasses import asdict
from functools import cache, partial
from itertools import pairwise
from typing import Any

import click
import numpy as np

from benchmarks.sparse.data import (
    DATA,
    load_or_measure,
    make_validation_split,
    print_table,
    select_subset,
    split_samples,
)
from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording, crop_strokes
from gesture_early.sparse import Dictionary, fit_dictionary
from gesture_early.sparse.evaluation import evaluate
from gesture_early.sparse.features.traces import Ink
from gesture_early.sparse.fitting import add_samples

HANDWRITING_SETS = [
    *((name, "random", 1) for name in ("1a", "1b", "1c")),
    *((name, "writer", 3) for name in ("1a", "1b", "1c")),
    *((name, "writer", 1) for name in ("words", "pendigits", "assamese-digits", "assamese")),
]
"""(data set, split mode, fold count). The variance between writers is too high for a single fold."""
GESTURE_SETS = ("dollar1", "sign", "mmg", "touchpad", "machete")
TRIAL_COUNT = 3
MAX_TEST_GESTURES = 500
BACKGROUND_SEGMENT_MS = 1500


@cache
def load_background() -> list[Ink]:
    """Segments of real mouse movement between the gestures of machete's test streams."""
    segments: list[Ink] = []
    for stream in read_recordings([DATA / "gestures" / "machete.test-streams.jsonl.gz"]):
        gestures = sorted(stream.gestures or (), key=lambda gesture: gesture.start)
        for before, after in pairwise(gestures):
            for start in np.arange(
                before.end + 200, after.start - 200 - BACKGROUND_SEGMENT_MS, BACKGROUND_SEGMENT_MS
            ).tolist():
                segments.append(crop_strokes(stream.strokes, start, start + BACKGROUND_SEGMENT_MS))
    return [strokes for strokes in segments if sum(map(len, strokes)) > 10]


def score_dictionary(dictionary: Dictionary, samples: list[Recording]) -> dict[str, Any]:
    """The fields of `evaluate` on `samples`, plus the percentage of background segments rejected."""
    rejected = [prediction.rejected for prediction in dictionary.classify_all(load_background())]
    return asdict(evaluate(dictionary, samples)) | {"junk_rejected_percent": 100 * float(np.mean(rejected))}


def evaluate_handwriting(name: str, split_mode: str, fold: int) -> dict[str, Any]:
    training, test = split_samples(name, split_mode, fold)
    return score_dictionary(fit_dictionary(training), test)


def evaluate_few_shot(name: str) -> dict[str, Any]:
    """Error and rejection on unseen writers with 1 and 3 samples per class, over TRIAL_COUNT trials."""
    training, test = (
        read_recordings([DATA / "gestures" / f"{name}.{part}.jsonl.gz"]) for part in ("train", "test")
    )
    generator, results = np.random.default_rng(0), {}
    for count in (1, 3):
        trials = []
        for _ in range(TRIAL_COUNT):
            dictionary = Dictionary()
            for label in sorted({str(sample.label) for sample in training}):
                members = [sample for sample in training if sample.label == label]
                add_samples(dictionary, [members[k] for k in generator.permutation(len(members))[:count]])
            trials.append(score_dictionary(dictionary, select_subset(test, MAX_TEST_GESTURES)))
        for key in ("error_percent", "rejected_percent", "junk_rejected_percent"):
            results[f"{key} {count}"] = float(np.mean([trial[key] for trial in trials]))
    return results


@click.command(help=__doc__)
@click.option("--validation", is_flag=True, help="Score on validation writers, to choose settings on.")
def main(validation: bool) -> None:
    if validation:
        for name in dict.fromkeys(name for name, _, _ in HANDWRITING_SETS):
            training, held_out = make_validation_split(name)
            print(f"{name}\n{evaluate(fit_dictionary(training), held_out)}\n", flush=True)
        return
    columns = {
        "error": "error_percent",
        "rejected": "rejected_percent",
        "error when accepted": "accepted_error_percent",
        "mean confidence": "mean_confidence_percent",
        "junk rejected": "junk_rejected_percent",
    }
    rows = []
    for name, split_mode, count in HANDWRITING_SETS:
        folds = [
            load_or_measure(f"{name}-{split_mode}-{k}", partial(evaluate_handwriting, name, split_mode, k))
            for k in range(count)
        ]
        sizes = [fold["samples"] for fold in folds]
        percents = [f"{np.average([f[key] for f in folds], weights=sizes):.2f}%" for key in columns.values()]
        if count > 1:
            percents[0] += f" ({', '.join(format(fold['error_percent'], '.2f') for fold in folds)})"
        rows.append([name, split_mode, f"{sum(sizes):,}", *percents])
    print_table(["set", "split", "tested", *columns], rows)

    rows = []
    for name in GESTURE_SETS:
        result = load_or_measure(f"few-{name}", partial(evaluate_few_shot, name))
        keys = ("error_percent", "rejected_percent", "junk_rejected_percent")
        rows.append([name, *(f"{result[f'{key} 1']:.1f}% / {result[f'{key} 3']:.1f}%" for key in keys)])
    print_table(["1 / 3 samples a class", "error", "rejected", "junk rejected"], rows)


if __name__ == "__main__":
    main()
