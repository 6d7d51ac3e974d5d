"""Grades a model and reports its problems and their remedies in plain language. Requires only numpy."""

from gesture_early.evaluation.quality_report.class_results import SamplePrediction
from gesture_early.evaluation.quality_report.grading import BackgroundResult, build_quality_report
from gesture_early.evaluation.quality_report.messages import RECOMMENDED_SAMPLES
from gesture_early.evaluation.quality_report.report import VERDICT_FILENAME, Diagnostic, QualityReport
from gesture_early.evaluation.quality_report.sample_checks import check_samples

__all__ = [
    "RECOMMENDED_SAMPLES",
    "VERDICT_FILENAME",
    "BackgroundResult",
    "Diagnostic",
    "QualityReport",
    "SamplePrediction",
    "build_quality_report",
    "check_samples",
]
