"""Generates background clips: real excerpts, synthetic ink, and near misses derived from the gestures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gesture_early.data.geometry import measure_total_length, to_polyline
from gesture_early.data.recording import Recording, Stroke, crop_strokes
from gesture_early.data.streams import Clip, make_clip
from gesture_early.data.synthetic import random_strokes
from gesture_early.training.dataset import Dataset
from gesture_early.training.negatives import near_misses
from gesture_early.training.negatives.synthetic import SyntheticBackground, insert_idle_events, sample_scale
from gesture_early.training.stream_config import StreamConfig


class BackgroundClip(NamedTuple):
    clip: Clip
    loss_weight: float
    """Cost of a false commit in the clip, relative to a misclassified gesture."""


# kind: (probability, loss weight). The weights compensate for apps having far more writing and pointing per
# gesture than training does, and far fewer near misses.
_KINDS = {
    "writing": (0.13, 4.0),
    "large_writing": (0.1, 3.0),
    "small_copy": (0.06, 1.0),
    "shape": (0.18, 0.35),
    "near_miss": (0.22, 0.35),
    "pointing": (0.08, 25.0),
    "dragging": (0.02, 1.5),
    "random_stroke": (0.12, 1.5),
    "taps": (0.04, 2.5),
    "fingers": (0.05, 2.5),
}
_KIND_PROBABILITIES = [probability for probability, _ in _KINDS.values()]
_REAL_LOSS_WEIGHT = 5.0
_MAX_RETRIES = 40
_MAX_REAL_PROBABILITY = 0.4
_SUFFICIENT_REAL_LENGTH = 50  # in median gesture path lengths


class BackgroundGenerator(SyntheticBackground):
    """Generates background deterministically from a seed, rejecting ink that matches a gesture."""

    def __init__(self, dataset: Dataset, config: StreamConfig) -> None:
        super().__init__(dataset, config)
        self._real, self._synthesises = dataset.background, config.synthesises_background
        self._stream_sources = {stream.source for stream in dataset.streams}
        path_lengths = np.array([measure_total_length(r.strokes) for r in self._real])
        path_lengths += self._statistics.step_length  # so that taps are sampled too
        sufficiency = path_lengths.sum() / (_SUFFICIENT_REAL_LENGTH * self._statistics.length)
        self._real_probability = _MAX_REAL_PROBABILITY * min(sufficiency, 1)
        self._real_cdf = np.cumsum(path_lengths) / path_lengths.sum()

    def generate_clip(self, seed: Sequence[int], kind: str | None = None) -> BackgroundClip:
        """Returns a clip of `kind`, a key of _KINDS, or by default a real clip or one of a random kind."""
        rng = np.random.default_rng(seed)
        if not kind and (not self._synthesises or rng.random() < self._real_probability):
            return BackgroundClip(self._sample_real_clip(rng), _REAL_LOSS_WEIGHT)
        for _ in range(_MAX_RETRIES):
            selected_kind = kind or str(rng.choice(list(_KINDS), p=_KIND_PROBABILITIES))
            if clip := getattr(self, f"generate_{selected_kind}")(rng):
                return BackgroundClip(clip, _KINDS[selected_kind][1])
        tangle = self._scale_to_gesture(0.3 * random_strokes.generate_tangle(rng))
        return BackgroundClip(make_clip([tangle], 0, True), 1.0)

    def generate_scribble(self, rng: Generator) -> Clip | None:
        """Returns a scribble, or None if it matches a gesture (e.g. a zigzag class)."""
        strokes = [self._scale_to_gesture(random_strokes.generate_scribble(rng))]
        return None if self._filter.matches_gesture(strokes, "start") else make_clip(strokes, 0, True)

    def generate_wrong_ending(self, prefix: Sequence[Stroke], length: float, rng: Generator) -> Clip | None:
        """Returns a continuation of `prefix` of about `length`, or None if the result matches a gesture."""
        *previous, last = prefix
        path = near_misses.generate_continuation(length * rng.uniform(0.6, 1.6), rng)
        ending = self._statistics.make_stroke(to_polyline(last)[-1] + path, last[-1, 2])
        if self._filter.matches_gesture([*previous, np.vstack([last, ending])], "start"):
            return None
        return self._make_filtered_clip([ending])

    def is_unfinished(self, prefix: Sequence[Stroke]) -> bool:
        """False if `prefix` already matches a complete gesture, of its own class or another."""
        return not self._filter.matches_gesture(prefix, "whole")

    def _sample_real_clip(self, rng: Generator) -> Clip:
        for _ in range(_MAX_RETRIES):
            index = min(int(np.searchsorted(self._real_cdf, rng.random())), len(self._real) - 1)
            excerpt = self._sample_excerpt(self._real[index], rng)
            # Labelled streams may contain unlabelled gesture attempts, which would be label noise.
            is_from_stream = self._real[index].source in self._stream_sources
            if not (is_from_stream and self._filter.matches_gesture(excerpt, self._match_mode)):
                break
        # Rotation augments scarce real ink, but the result may match a gesture.
        clip = None
        if rng.random() < 0.7:
            rotated = near_misses.rotate_randomly(excerpt, rng)
            clip = self._make_filtered_clip(rotated, sample_scale(rng), is_synthetic=False)
        return insert_idle_events(clip or make_clip(excerpt), self._dataset.idle_ms)

    def _sample_excerpt(self, recording: Recording, rng: Generator) -> Sequence[Stroke]:
        stroke = recording.strokes[rng.integers(len(recording.strokes))]
        starts_at_down = len(recording.strokes) > 1 and rng.random() < 0.7
        start = stroke[0 if starts_at_down else rng.integers(len(stroke)), 2]
        strokes = crop_strokes(recording.strokes, start, start + 10 * self._statistics.duration_ms)
        target_length = random_strokes.sample_log_uniform(rng, 0.8, 3.5) * self._statistics.length
        fraction = target_length / max(measure_total_length(strokes), target_length)
        return near_misses.extract_prefix(strokes, fraction)
