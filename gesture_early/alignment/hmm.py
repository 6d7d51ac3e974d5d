"""The aligner's HMM: a left-to-right chain for each gesture variant, and a blank state for background."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gesture_early.alignment import features
from gesture_early.alignment.features import BOUNDARY_ODDS, GROUP_SIZES, Frames
from gesture_early.alignment.variants import Variant

BLANK = 0
_MAX_INNER_STATES = 60
_MIN_DWELL_FRAMES = 1.5  # any lower, and a short gesture drawn larger would not match
_SKIP_PROBABILITY = 0.08
_PRIOR_FRAMES, _PRIOR_BLANK_FRAMES, _PRIOR_BOUNDARIES = 3.0, 200.0, 2.0
_EMISSION_SCALE = 0.6  # neighbouring frames are correlated, so each has a weight below 1
_REPETITION_DISCOUNT = 0.7  # a move that repeats the previous direction adds little information
_LINE_COST = 0.24  # per straight frame, or an unbroken gesture would absorb the lines that lead to it


@dataclass
class SufficientStatistics:
    """Expected counts, in frames."""

    features: np.ndarray
    """(state, feature)"""
    junctions: np.ndarray
    boundaries: np.ndarray
    """(junction kind,): the part of `junctions` at which gestures start or end."""


class GestureHmm:
    """A chain's first and last states emit one frame each. Inner states can repeat or be skipped."""

    def __init__(self, variants: Sequence[Variant], frames_per_state: float, frame_cost: float) -> None:
        """`frame_cost` is the log-score penalty per non-blank frame, for gestures separated by pointer-up."""
        inner_frames = np.array([variant.frame_count for variant in variants]) - 2
        sizes = 2 + np.clip(np.round(inner_frames / frames_per_state), 1, _MAX_INNER_STATES).astype(int)
        ends = BLANK + 1 + np.cumsum(sizes)
        states = np.arange(ends[-1])
        self.chains_by_label: dict[str, list[tuple[Variant, np.ndarray]]] = defaultdict(list)
        for variant, size, end in zip(variants, sizes, ends, strict=True):
            self.chains_by_label[variant.label].append((variant, states[end - size : end]))
        self.is_first, self.is_last = np.isin(states, ends - sizes), np.isin(states, ends - 1)

        dwells = np.repeat(np.maximum(inner_frames / (sizes - 2), _MIN_DWELL_FRAMES), sizes)
        stay = np.append(1, 1 - 1 / dwells) * ~(self.is_first | self.is_last)
        advance = (1 - stay) * ~self.is_last
        skip = advance * _SKIP_PROBABILITY * ~np.roll(self.is_last, -1)
        self.arcs = np.array([stay, np.roll(advance - skip, 1), np.roll(skip, 2)])
        """(3, state): row n is the probability of the transition from state - n."""

        self._weights = np.zeros((len(states), sum(GROUP_SIZES)), np.float32)
        self._boundary_weights = np.zeros(len(BOUNDARY_ODDS), np.float32)
        self._frame_cost, self._lifted_fraction = frame_cost, 0.0

    def count_examples(self, only_user_labelled: bool) -> SufficientStatistics:
        """Returns statistics from aligning each example uniformly to its variant's chain."""
        statistics = SufficientStatistics(np.zeros(self._weights.shape), *np.zeros((2, len(BOUNDARY_ODDS))))
        for variant, chain in (pair for chains in self.chains_by_label.values() for pair in chains):
            for example in variant.examples:
                if example.is_user_labelled or not only_user_labelled:
                    state_indices = np.ceil(np.linspace(0, len(chain) - 2, len(example.features) - 1))
                    assignment = np.arange(len(chain))[:, None] == np.append(state_indices, len(chain) - 1)
                    statistics.features[chain] += assignment @ example.features
        return statistics

    def accumulate_stream(
        self, statistics: SufficientStatistics, frames: Frames, states: np.ndarray, posteriors: np.ndarray
    ) -> None:
        """Adds one stream's expected counts to `statistics`. `posteriors`: (frame, len(states))."""
        statistics.features[states] += posteriors.T @ frames.features
        statistics.junctions += frames.junctions.sum(0)
        statistics.boundaries += posteriors @ self.is_first[states] @ frames.junctions[:-1]
        statistics.boundaries += posteriors @ self.is_last[states] @ frames.junctions[1:]

    def update_weights(self, statistics: SufficientStatistics) -> None:
        """The M-step: sets each weight from the log ratio P(feature | state) / P(feature).

        Dividing by P(feature) acts as a label prior, without which CTC assigns most frames to the blank.
        """
        marginal = _normalize_groups(statistics.features.sum(0) + 1)
        priors = np.where(np.arange(len(self._weights)) == BLANK, _PRIOR_BLANK_FRAMES, _PRIOR_FRAMES)
        ratios = _normalize_groups(statistics.features + priors[:, None] * marginal) / marginal
        predicted = np.maximum(ratios[:, features.DIRECTION] @ features.compute_direction_transitions(), 1)
        ratios[:, features.PREVIOUS_DIRECTION] = predicted**-_REPETITION_DISCOUNT
        self._weights[:] = _EMISSION_SCALE * np.log(ratios)

        junctions = (statistics.junctions + 1) / (statistics.junctions + 1).sum()
        prior_counts = _PRIOR_BOUNDARIES * junctions * BOUNDARY_ODDS / (junctions @ BOUNDARY_ODDS)
        boundaries = statistics.boundaries + prior_counts
        self._boundary_weights[:] = np.log(boundaries / boundaries.sum() / junctions)
        self._lifted_fraction = 1 - float(boundaries[features.UNBROKEN_JUNCTIONS].sum() / boundaries.sum())

    def score_frames(self, frames: Frames, states: np.ndarray) -> np.ndarray:
        """Returns log-likelihood ratios against the marginal distribution, (frame, len(states))."""
        scores = frames.features @ self._weights[states].T
        boundaries = (frames.junctions @ self._boundary_weights)[:, None]
        scores[:, self.is_first[states]] += boundaries[:-1]
        scores[:, self.is_last[states]] += boundaries[1:]
        fraction = self._lifted_fraction
        costs = fraction * self._frame_cost + (1 - fraction) * _LINE_COST * frames.straightness
        scores[:, states != BLANK] -= costs[:, None]
        return scores


def _normalize_groups(counts: np.ndarray) -> np.ndarray:
    """Scales each feature group on the last axis to sum to 1."""
    totals = np.add.reduceat(counts, np.cumsum([0, *GROUP_SIZES[:-1]]), axis=-1)
    return counts / np.repeat(totals, GROUP_SIZES, axis=-1)
