"""Converts class scores to probabilities, and detects out-of-distribution samples."""

from dataclasses import dataclass, replace

import numpy as np

from gesture_early.sparse.features.traces import Floats, Indices, Variant

MIN_CONFIDENCE = 0.5
_FALSE_REJECT_RATE = 0.01
_MIN_CORRECT_COUNT = 50
_MIN_FIT = 0.8
# A projection removes the component common to all ink, which lowers every fit.
_MIN_PROJECTED_FIT = {"character": 0.68, "word": 0.5}


@dataclass(frozen=True)
class Calibration:
    sharpness: float
    """Inverse temperature of the softmax over class scores."""
    least_fit: float
    """The fit (a cosine) at which the in-distribution probability is 0.5."""

    @classmethod
    def get_default(cls, variant: Variant, is_projected: bool = False) -> Calibration:
        """The calibration of a dictionary that has too few samples for a validation split."""
        return cls(10.0, _MIN_PROJECTED_FIT[variant] if is_projected else _MIN_FIT)

    def compute_posteriors(self, scores: Floats) -> Floats:
        """(sample, class): the softmax of `scores`, i.e. P(class) for an in-distribution sample."""
        odds = np.exp(self.sharpness * (scores - scores.max(axis=1, keepdims=True)), dtype=np.float64)
        return odds / odds.sum(axis=1, keepdims=True)

    def estimate_inlier_probability(self, fit: Floats) -> Floats:
        """(sample,): P(in distribution). It depends only on the absolute `fit`, so one class suffices."""
        return 0.5 + 0.5 * np.tanh(10 * (fit - self.least_fit) / (1 - self.least_fit))

    def fit_parameters(self, scores: Floats, fit: Floats, true_classes: Indices) -> Calibration:
        """Returns a calibration fitted to validation samples. `scores`: (sample, class); `fit`: (sample,).

        `least_fit` never increases, because samples from one session vary less than later ones will.
        """
        is_correct = scores.argmax(axis=1) == true_classes
        if is_correct.sum() < _MIN_CORRECT_COUNT:
            return self
        # Platt's smoothed targets assume one extra error, so that zero errors don't imply certainty.
        targets = np.where(is_correct, (is_correct.sum() + 1) / (is_correct.sum() + 2), 0)

        def compute_log_loss(sharpness: float) -> float:
            posteriors = replace(self, sharpness=sharpness).compute_posteriors(scores)
            top = posteriors.max(axis=1).clip(1e-9, 1 - 1e-9)
            return -float(targets @ np.log(top) + (1 - targets) @ np.log1p(-top))

        min_fit = min(self.least_fit, float(np.quantile(fit[is_correct], _FALSE_REJECT_RATE)))
        return Calibration(min(np.geomspace(2, 200, 40).tolist(), key=compute_log_loss), min_fit)
