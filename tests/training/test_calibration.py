from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gesture_early import Recognizer
from gesture_early.runtime.manifest import Manifest, OperatingPoint
from gesture_early.training.calibration import DEFAULT_MAX_FALSE_PER_MINUTE
from gesture_early.training.calibration import calibrate as calibrate_manifest

THRESHOLDS = 1 / (1 + np.exp(-np.arange(-3, 6.1, 0.25)))
MANIFEST = Manifest("fast", ("a", "b"), 10.0, 750.0)


def run_calibration(manifest, curve, latency_weight, max_false_per_minute, is_on_background=False):
    return calibrate_manifest(
        replace(manifest, lateness_price=latency_weight), curve, max_false_per_minute, is_on_background
    )


def make_curve(best_log_odds):
    """F peaks at `best_log_odds`; a higher threshold increases NDToD and reduces false commits."""
    log_odds = np.log(THRESHOLDS / (1 - THRESHOLDS))
    return [
        OperatingPoint(
            0, float(threshold), 95 - 4 * (odds - best_log_odds) ** 2, 45 + 4 * odds, float(np.exp(-odds))
        )
        for threshold, odds in zip(THRESHOLDS, log_odds.tolist(), strict=True)
    ]


def test_threshold_follows_f_peak_and_latency_weight_lowers_it():
    low, high, early = (
        run_calibration(MANIFEST, make_curve(peak), latency_weight, None)
        for peak, latency_weight in [(-1, 0), (1, 0), (1, 1)]
    )
    assert low.threshold < 0.5 < early.threshold < high.threshold


def test_default_false_rate_limit_applies_unless_objective_loss_is_too_high():
    def get_false_rate(peak):
        manifest = run_calibration(MANIFEST, make_curve(peak), 0.0, None, is_on_background=True)
        return next(point.false_per_minute for point in manifest.curve if point.caution == 0.5)

    assert 0.7 * DEFAULT_MAX_FALSE_PER_MINUTE < get_false_rate(1) <= DEFAULT_MAX_FALSE_PER_MINUTE
    assert np.exp(0.1) < get_false_rate(-1) < np.exp(1)


def test_max_false_per_minute_raises_threshold_minimally():
    assert run_calibration(MANIFEST, make_curve(0), 0.3, 0.06).threshold == pytest.approx(
        1 / (1 + np.exp(-3))
    )


def test_unreachable_max_false_per_minute_logs_warning(caplog):
    run_calibration(MANIFEST, make_curve(0), 0.3, 0.0)
    assert "No threshold meets the budget" in caplog.text


def test_caution_spans_curve_with_selected_threshold_at_midpoint():
    manifest = Manifest.from_json(run_calibration(MANIFEST, make_curve(1), 0.3, None).to_json(), "test")
    thresholds = [manifest.with_caution(caution).threshold for caution in np.linspace(0, 1, 11)]
    assert (np.diff(thresholds) > 0).all()
    assert thresholds[::5] == pytest.approx([THRESHOLDS[0], manifest.threshold, THRESHOLDS[-1]])


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_a_manifest_of_format_1_can_be_calibrated(preset):
    manifest = Recognizer(Path(__file__).parents[1] / "release" / "0.1.0" / preset).manifest
    rates = [point.false_per_minute for point in manifest.curve]
    lax, strict = (calibrate_manifest(manifest, manifest.curve, rate, True) for rate in (1e9, min(rates)))
    assert 0 < lax.threshold <= strict.threshold < 1
    assert strict.threshold >= manifest.curve[min(rates.index(min(rates)), len(rates) - 2)].threshold
