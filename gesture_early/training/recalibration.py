"""Implements `gesture-early calibrate`: selects a new threshold without training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gesture_early.data.recording import Recording
from gesture_early.errors import InputError
from gesture_early.evaluation.quality_report import QualityReport
from gesture_early.models.serialization import load_network, with_manifest
from gesture_early.training.background_replay import replay_background
from gesture_early.training.calibration import calibrate
from gesture_early.training.dataset import collect_background
from gesture_early.training.model_directory import lock_model_directory
from gesture_early.training.pipeline import Exporter, install_model
from gesture_early.training.threshold_sweep import ThresholdSweep
from gesture_early.training.trained_model import TrainedModel
from gesture_early.training.validation_results import REAL_BACKGROUND, ValidationResults
from gesture_early.training.validator import compute_false_rates

_SAMPLE_DIAGNOSTIC_KINDS = ("same_shape", "stray_samples", "few_samples", "few_writers", "begin_alike")


def calibrate_saved_model(
    directory: Path, background: Sequence[Recording], max_false_per_minute: float | None, export: Exporter
) -> TrainedModel:
    """Selects the threshold by the false commits on `background`, or by the stored curve if it is empty."""
    with lock_model_directory(directory):
        network, results = load_network(directory), ValidationResults.load(directory)
        manifest, curve = network.manifest, network.manifest.curve
        if not curve:
            raise InputError(f"{directory}: this model was never calibrated by `gesture-early train`")
        if background:
            recordings = collect_background(background, manifest.labels)
            if not recordings:
                raise InputError(f"{background[0].source}: background contains no ink outside gestures")
            sweep = ThresholdSweep(network, [point.threshold for point in curve])
            false_commits = replay_background(sweep, recordings, manifest)
            rates = compute_false_rates([false_commits])
            curve = tuple(replace(p, false_per_minute=rate) for p, rate in zip(curve, rates, strict=True))
            if results:
                results.false_commits[REAL_BACKGROUND] = false_commits
        manifest = calibrate(manifest, curve, max_false_per_minute, is_on_background=True)
        report = QualityReport.load(directory)
        diagnostics = [d for d in report.findings if d.kind in _SAMPLE_DIAGNOSTIC_KINDS] if report else []
        report = results.build_report(manifest, diagnostics) if results else None
        backup_directory = install_model(directory, with_manifest(network, manifest), results, report, export)
    return TrainedModel(directory, manifest, report, None, backup_directory)
