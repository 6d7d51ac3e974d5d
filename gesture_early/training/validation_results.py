"""Validation results at every threshold, stored so that recalibration can recompute the quality report."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gesture_early.data.recording import Recording
from gesture_early.errors import InputError, format_cause
from gesture_early.evaluation import quality_report
from gesture_early.evaluation.quality_report import BackgroundResult, Diagnostic, SamplePrediction
from gesture_early.runtime.manifest import Manifest
from gesture_early.utils.atomic_write import write_atomically

VALIDATION_RESULTS_NAME = "evidence.npz"
NO_PREDICTION = -1
REAL_BACKGROUND = "your background"


class SamplePredictions(NamedTuple):
    """Predictions for isolated gestures. The field names are array names in evidence.npz."""

    labels: np.ndarray
    named: np.ndarray
    """(threshold, sample): the index of the final label, or NO_PREDICTION."""
    drawn: np.ndarray
    """(threshold, sample): the fraction of the gesture completed at the commit."""


class FalseCommits(NamedTuple):
    """Commits on one kind of background."""

    minutes: float
    counts: np.ndarray
    """(threshold, label)"""


@dataclass(frozen=True)
class ValidationResults:
    predictions: SamplePredictions
    measured_on: str
    is_held_out: bool
    false_commits: dict[str, FalseCommits]
    """By kind of background. The keys appear verbatim in the report's text."""

    def build_report(
        self, manifest: Manifest, diagnostics: Sequence[Diagnostic], samples: Sequence[Recording] = ()
    ) -> quality_report.QualityReport:
        """Builds the quality report at `manifest.threshold`."""
        labels, (true_indices, predicted_indices, completions) = manifest.labels, self.predictions
        index = [point.threshold for point in manifest.curve].index(manifest.threshold)
        true_labels = [labels[k] for k in true_indices]
        predicted_labels = [None if k == NO_PREDICTION else labels[k] for k in predicted_indices[index]]
        background = [
            BackgroundResult(kind, minutes, dict(zip(labels, counts[index].tolist(), strict=True)))
            for kind, (minutes, counts) in self.false_commits.items()
        ]
        return quality_report.build_quality_report(
            map(SamplePrediction, true_labels, predicted_labels, completions[index].tolist(), strict=True),
            background,
            measured_on=self.measured_on,
            is_held_back=self.is_held_out,
            samples=samples,
            findings=diagnostics,
        )

    def save(self, directory: Path) -> None:
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer,
            allow_pickle=False,
            **self.predictions._asdict(),
            measured_on=self.measured_on,
            is_held_back=self.is_held_out,
            kinds=list(self.false_commits),
            minutes=[commits.minutes for commits in self.false_commits.values()],
            counts=[commits.counts for commits in self.false_commits.values()],
        )
        write_atomically(directory / VALIDATION_RESULTS_NAME, buffer.getvalue())

    @classmethod
    def load(cls, directory: Path) -> ValidationResults | None:
        """Returns None if `directory` has no results file, as for a model from release 0.1.0."""
        path = directory / VALIDATION_RESULTS_NAME
        if not path.exists():
            return None
        try:
            with np.load(path, allow_pickle=False) as saved:
                false_commits = map(FalseCommits, saved["minutes"].tolist(), saved["counts"], strict=True)
                return cls(
                    SamplePredictions(*(saved[name] for name in SamplePredictions._fields)),
                    str(saved["measured_on"]),
                    bool(saved["is_held_back"]),
                    dict(zip(saved["kinds"].tolist(), false_commits, strict=True)),
                )
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            cause = format_cause(error)
            raise InputError(f"{path}: invalid file ({cause}). Delete it, or train again.") from error
