"""Selects the commit threshold from a trained network's operating curve."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gesture_early.runtime.manifest import DEFAULT_CAUTION, Manifest, OperatingPoint

logger = logging.getLogger(__name__)

DEFAULT_MAX_FALSE_PER_MINUTE = 0.3
"""Default limit on false commits per minute of background."""
_LOG_ODDS_PENALTY = 0.2  # NDToD points per squared log odds
_MAX_OBJECTIVE_LOSS = 3.0  # in F - lateness_price * NDToD, when max_false_per_minute is None


def calibrate(
    manifest: Manifest,
    curve: Sequence[OperatingPoint],
    max_false_per_minute: float | None,
    is_on_background: bool,
) -> Manifest:
    """Returns `manifest` with the selected threshold, and caution 0 to 1 mapped to `curve` with it at 0.5.

    Maximizes F - lateness_price * NDToD, then raises the threshold until `max_false_per_minute` is met.
    `is_on_background` is whether the curve's false commits were counted on background.
    """
    thresholds = np.array([point.threshold for point in curve])
    latency = np.array([point.ndtod or 100 for point in curve])
    # A manifest of format 1 has the weight only in its settings, or not at all.
    latency_weight = manifest.lateness_price or manifest.settings.get("lateness_price", 0.0)
    objective = np.array([point.f_measure for point in curve]) - latency_weight * latency
    # The maximum is flat and noisy: smooth it, and prefer 0.5, which leaves the learned threshold unchanged.
    objective = np.convolve(np.pad(objective, 1, "edge"), (0.25, 0.5, 0.25), "valid")
    penalty = _LOG_ODDS_PENALTY * latency_weight * np.log(thresholds / (1 - thresholds)) ** 2
    index = 1 + int(np.argmax((objective - penalty)[1:-1]))
    max_rate, min_objective = max_false_per_minute, -np.inf
    if max_rate is None:
        max_rate = DEFAULT_MAX_FALSE_PER_MINUTE if is_on_background else np.inf
        # Limit the loss: gestures that resemble background (e.g. swipes) would become unusable.
        min_objective = objective[index] - _MAX_OBJECTIVE_LOSS
    while index < len(curve) - 2 and curve[index].false_per_minute > max_rate:
        if objective[index + 1] <= min_objective:
            break
        index += 1
    if max_false_per_minute is not None and curve[index].false_per_minute > max_rate:
        text = "No threshold meets the budget of %g false commits a minute; the most cautious one gives %g."
        logger.warning(text, max_rate, curve[index].false_per_minute)
    cautions = np.interp(range(len(curve)), (0, index, len(curve) - 1), (0, DEFAULT_CAUTION, 1)).tolist()
    points = tuple(replace(point, caution=round(c, 4)) for point, c in zip(curve, cautions, strict=True))
    return replace(manifest, threshold=points[index].threshold, caution=DEFAULT_CAUTION, curve=points)
