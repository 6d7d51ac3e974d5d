"""Tallies predictions per class, for both the verdict and the HTML report."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from gesture_early.utils.sequences import group_by


class SamplePrediction(NamedTuple):
    """The model's result on one gesture."""

    label: str
    predicted_label: str | None
    """None if there was no commit or it was cancelled."""
    completion: float | None = 1.0
    """The fraction drawn, in [0, 1], when it got that label. None if the gesture has no bounds."""


@dataclass(frozen=True)
class ClassResult:
    prediction_counts: Counter[str | None]
    """The sample count per predicted label. None counts the samples that got no label."""
    completions: list[float]
    """The completion of each correct prediction that has one."""

    @property
    def mean_completion(self) -> float | None:
        return fmean(self.completions) if self.completions else None


def compute_class_results(predictions: Iterable[SamplePrediction]) -> dict[str, ClassResult]:
    """Returns the result of each true label, sorted by label."""
    results = {}
    for label, samples in sorted(group_by(predictions, attrgetter("label")).items()):
        completions = (sample.completion for sample in samples if sample.predicted_label == label)
        counts = Counter(sample.predicted_label for sample in samples)
        results[label] = ClassResult(counts, [value for value in completions if value is not None])
    return results


def list_confusions(results: dict[str, ClassResult]) -> list[tuple[str, str, int]]:
    """Returns (true label, wrong predicted label, count), by decreasing count."""
    confusions = []
    for label, result in results.items():
        for predicted, count in result.prediction_counts.items():
            if predicted is not None and predicted != label:
                confusions.append((label, predicted, count))
    return sorted(confusions, key=lambda confusion: -confusion[2])
