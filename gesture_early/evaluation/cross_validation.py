"""Cross-validation results: metrics per fold, with their mean and standard deviation."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from gesture_early.data.recording import Recording
from gesture_early.data.splits import Split
from gesture_early.evaluation.evaluator import Evaluation
from gesture_early.evaluation.summary import METRICS

_COLUMN_WIDTH = 15


@dataclass(frozen=True, repr=False)
class Fold:
    """One train/test split and its evaluation. Reuse `train` and `test` to compare another recogniser."""

    number: int
    train: list[Recording]
    test: list[Recording]
    evaluation: Evaluation

    @property
    def writers(self) -> list[str]:
        """The held-out writers. Empty if there were too few writers, so that the split was by sample."""
        return Split(self.train, self.test).test_writers

    def describe_test_set(self) -> str:
        return Split(self.train, self.test).describe_test()

    def to_dict(self) -> dict[str, Any]:
        sizes = {"trained_on": len(self.train), "tested_on": len(self.test)}
        return {"fold": self.number, "writers": self.writers, **sizes, **self.evaluation.to_dict()}

    def __repr__(self) -> str:
        return f"Fold {self.number}, holding out {self.describe_test_set()}\n{self.evaluation}"


class CrossValidation(list[Fold]):
    """A list of the folds, which prints as a table."""

    def to_dict(self) -> dict[str, Any]:
        means, deviations = {}, {}
        for kind, metrics in self._collect_metrics().items():
            means[kind], deviations[kind] = _aggregate_folds(metrics)
        return {"folds": [fold.to_dict() for fold in self], "mean": means, "standard_deviation": deviations}

    def __repr__(self) -> str:
        lines = []
        for kind, metrics in self._collect_metrics().items():
            headings = (" ".join(METRICS[name][:2]).rstrip() for name in metrics)
            lines.append(_format_row(kind.capitalize(), headings, "Held out"))
            for fold, *values in zip(self, *metrics.values(), strict=True):
                lines.append(_format_row(f"Fold {fold.number}", values, fold.describe_test_set()))
            means, deviations = _aggregate_folds(metrics)
            lines += [_format_row("Mean", means.values()), _format_row("Deviation", deviations.values()), ""]
        return "\n".join(lines[:-1])

    def _collect_metrics(self) -> dict[str, dict[str, list[float | None]]]:
        """Returns {recording kind: {metric name: value per fold}}, with None where a fold has no value."""
        metrics: dict[str, dict[str, list[float | None]]] = {}
        for row, fold in enumerate(self):
            for summary in fold.evaluation.summaries:
                for name, estimate in summary.metrics.items():
                    values = metrics.setdefault(summary.kind, {}).setdefault(name, [None] * len(self))
                    values[row] = estimate.value
        return metrics


def _aggregate_folds(metrics: dict[str, list[float | None]]) -> tuple[dict[str, float | None], ...]:
    """Returns each metric's mean and standard deviation, over the folds that have a value."""
    means, deviations = {}, {}
    for name, values in metrics.items():
        defined = [value for value in values if value is not None]
        means[name] = round(fmean(defined), 2) if defined else None
        deviations[name] = round(stdev(defined), 2) if len(defined) > 1 else None
    return means, deviations


def _format_row(title: str, values: Iterable[str | float | None], note: str = "") -> str:
    texts = (value if isinstance(value, str) else "" if value is None else f"{value:.2f}" for value in values)
    return f"{title:<10}{''.join(text.rjust(_COLUMN_WIDTH) for text in texts)}   {note}".rstrip()
