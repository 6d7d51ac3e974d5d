"""95% confidence intervals for ratios of counts.

Errors are correlated within a writer, so the bootstrap resamples whole writers or recordings. With no
observed error its interval has zero width, so each interval is widened to at least the Wilson or Poisson
interval for independent gestures.
"""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from gesture_early.utils.sequences import group_by

Interval = tuple[float, float]

_Z = 1.959964
_RESAMPLE_COUNT = 1000
_MIN_WRITERS = 8


class Estimate(NamedTuple):
    value: float | None
    interval: Interval | None = None

    def transform(self, function: Callable[[float], float]) -> Estimate:
        """Applies an increasing function to the value and the bounds."""
        value, interval = self
        bounds = interval and (function(interval[0]), function(interval[1]))
        return Estimate(None if value is None else function(value), bounds)


def compute_wilson_interval(hits: float, trials: float) -> Interval:
    """Returns the 95% Wilson score interval of a proportion, within [0, 1]."""
    if not trials:
        return 0.0, 1.0
    centre, margin = hits + _Z**2 / 2, _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    return max((centre - margin) / (trials + _Z**2), 0.0), min((centre + margin) / (trials + _Z**2), 1.0)


def compute_poisson_interval(count: float) -> Interval:
    """Returns the 95% interval for the mean of a Poisson count, by Byar's approximation."""

    def compute_bound(events: float, z: float) -> float:
        return events and events * (1 - 1 / (9 * events) + z / (3 * math.sqrt(events))) ** 3

    return compute_bound(count, -_Z), compute_bound(count + 1, _Z)


class Bootstrap:
    """Sums named per-recording counts, over the data and over seeded resamples of it."""

    def __init__(self, counts: Sequence[dict[str, float]], writers: Sequence[str | None]) -> None:
        rows = np.array([list(row.values()) for row in counts], float)
        self.unit: Literal["writers", "recordings"] = "recordings"
        if None not in writers and len(set(writers)) >= _MIN_WRITERS:
            groups = group_by(range(len(rows)), lambda index: writers[index]).values()
            self.unit, rows = "writers", np.array([rows[indices].sum(0) for indices in groups])
        rng, size = np.random.default_rng(0), len(rows)
        weights = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(_RESAMPLE_COUNT))
        resampled = [row_weights @ rows for row_weights in weights]
        self.totals: dict[str, float] = dict(zip(counts[0], rows.sum(0).tolist(), strict=True))
        self._resampled = dict(zip(counts[0], np.transpose(resampled), strict=True))
        self._size = size

    def estimate_mean(self, total: str, count: str) -> Estimate:
        """Returns the ratio of two named sums, in percent. The interval is None for a single observation."""
        if not self.totals[count]:
            return Estimate(None)
        interval = self._compute_interval(total, count) if min(self._size, self.totals[count]) > 1 else None
        return Estimate(self.totals[total] / self.totals[count], interval).transform(_to_percent)

    def estimate_proportion(self, hits: str, trials: str) -> Estimate:
        """Returns the proportion of two named counts, in percent; 0 if there are no trials."""
        hit_count, trial_count = self.totals[hits], self.totals[trials]
        interval = self._compute_interval(hits, trials, compute_wilson_interval(hit_count, trial_count))
        return Estimate(hit_count / max(trial_count, 1), interval).transform(_to_percent)

    def estimate_rate(self, count: str, duration: str) -> Estimate:
        """Returns the named count per unit of the named duration."""
        if not (total_duration := self.totals[duration]):
            return Estimate(None)
        low, high = compute_poisson_interval(self.totals[count])
        interval = self._compute_interval(count, duration, (low / total_duration, high / total_duration))
        return Estimate(self.totals[count] / total_duration, interval)

    def _compute_interval(self, numerator: str, denominator: str, included: Sequence[float] = ()) -> Interval:
        """Returns the bootstrap interval of the ratio, widened to contain the values in `included`."""
        defined = self._resampled[denominator] > 0
        ratios = self._resampled[numerator][defined] / self._resampled[denominator][defined]
        bounds = [*included, *(np.percentile(ratios, [2.5, 97.5]).tolist() if len(ratios) else ())]
        return min(bounds), max(bounds)


def _to_percent(fraction: float) -> float:
    return 100 * fraction
