"""Synthetic background: handwriting, pointer movement, random strokes, taps and multi-finger motion."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from gesture_early.data.geometry import Polyline, compute_arc_lengths, to_polyline
from gesture_early.data.pointer_events import IDLE, PHASE, T
from gesture_early.data.recording import Recording, Stroke
from gesture_early.data.streams import Clip, make_clip
from gesture_early.data.synthetic import random_strokes
from gesture_early.data.synthetic.handwriting import WriterStyle
from gesture_early.data.synthetic.random_strokes import sample_log_uniform
from gesture_early.training.dataset import Dataset
from gesture_early.training.negatives import near_misses
from gesture_early.training.negatives.gesture_filter import MatchMode
from gesture_early.training.stream_config import StreamConfig

# Sizes are relative to the median gesture size.
_LETTER_HEIGHTS, _LARGE_LETTER_HEIGHTS = (0.11, 0.26), (0.26, 0.45)
_SMALL_COPY_SCALES = (0.1, 0.39, 0.39)  # minimum, mode and maximum
_MAX_MOVE_LENGTH = 6.0
_WRITING_MS_PER_HEIGHT = 110.0


class SyntheticBackground:
    """Each `generate_<kind>` method returns a clip, or None if it matches a gesture."""

    def __init__(self, dataset: Dataset, config: StreamConfig) -> None:
        self._dataset, self._classes = dataset, [samples for samples in dataset.classes if samples]
        self._statistics, self._filter = config.statistics, config.gesture_filter
        self._match_mode: MatchMode = "start" if config.join == "lifted" else "anywhere"

    def choose_sample(self, rng: Generator) -> Recording:
        samples = self._classes[rng.integers(len(self._classes))]
        return samples[rng.integers(len(samples))]

    def _make_filtered_clip(
        self, strokes: Sequence[Stroke], scale: float = 1.0, is_synthetic: bool = True
    ) -> Clip | None:
        """Returns `strokes`, scaled by `scale`, as a clip, or None if they match a gesture."""
        strokes = [stroke * (scale, scale, 1) for stroke in strokes]
        if self._filter.matches_gesture(strokes, self._match_mode):
            return None
        return make_clip(strokes, self._filter.tap_size, is_synthetic)

    def _make_isolated_clip(self, strokes: Sequence[Stroke], rng: Generator) -> Clip | None:
        """Returns a randomly scaled clip, or None. Most can't be chained, so they may contain a gesture."""
        scale = sample_scale(rng)
        if rng.random() < 0.2:
            return self._make_filtered_clip(strokes, scale)
        strokes = [stroke * (scale, scale, 1) for stroke in strokes]
        return None if self._filter.matches_gesture(strokes, "whole") else make_clip(strokes, np.inf, True)

    def generate_near_miss(self, rng: Generator) -> Clip | None:
        strokes = self.choose_sample(rng).strokes
        if rng.random() < 0.1:
            spacing = 0.3 * self._statistics.size
            return self._make_filtered_clip(near_misses.copy_to_fingers(strokes, spacing, rng))
        return self._make_isolated_clip(near_misses.make_near_miss(strokes, self._statistics, rng), rng)

    def generate_large_writing(self, rng: Generator) -> Clip | None:
        return self.generate_writing(rng, _LARGE_LETTER_HEIGHTS)

    def generate_writing(self, rng: Generator, heights: tuple[float, float] = _LETTER_HEIGHTS) -> Clip | None:
        """A line of handwriting. Some letters are the user's gestures, scaled to letter size."""
        style = WriterStyle(rng)
        height = sample_log_uniform(rng, *heights) * self._statistics.size
        letters: list[list[Polyline]] = []
        for index in range(rng.integers(2, 7)):
            letter = style.generate_letter(rng, is_first=not index)
            if rng.random() < 0.12:
                letter = [to_polyline(s) / height + (0.6 - 0.5j) for s in self._sample_small_copy(rng)]
            # Only the first letter is filtered: after others of its size, a gesture's shape is writing.
            if letters or not self._filter.matches_gesture(self._to_timed_strokes(letter, height), "whole"):
                letters.append(letter)
        if not letters:
            return None
        return make_clip(self._to_timed_strokes(style.compose_line(letters, rng), height), np.inf, True)

    def generate_small_copy(self, rng: Generator) -> Clip | None:
        return self._make_filtered_clip(self._sample_small_copy(rng), is_synthetic=False)

    def generate_shape(self, rng: Generator) -> Clip | None:
        """A random figure or a single character, with the size of a gesture."""
        paths = [random_strokes.generate_polyline(rng, int(rng.integers(1, 6)))]
        if rng.random() < 0.35:
            paths = WriterStyle(rng).generate_letter(rng, is_first=True)
        points = np.concatenate(paths)
        box_size = max(np.ptp(points.real), np.ptp(points.imag))
        return self._make_isolated_clip(self._to_timed_strokes(paths, self._statistics.size / box_size), rng)

    def generate_pointing(self, rng: Generator) -> Clip | None:
        """Mouse movement without pointer-ups. It starts idle, unless that would match a long press."""
        idle_ms = self._dataset.idle_ms
        has_long_press = self._filter.matches_gesture([np.array([[0, 0, 0], [0, 0, idle_ms]])], "whole")
        return self.generate_dragging(rng, 0.0 if has_long_press else idle_ms)

    def generate_dragging(self, rng: Generator, first_rest_ms: float = 0.0) -> Clip | None:
        """Movement between random targets with a rest at each, at a random sampling rate."""
        move_length = sample_log_uniform(rng, 0.5, 2) * self._statistics.size
        anisotropy, period_ms = rng.lognormal(0, 0.5), rng.choice([8, 16, 16, 50, 110])
        parts, position, time_ms = [np.zeros((1, 3))], 0j, first_rest_ms
        for _ in range(rng.integers(2, 9)):
            displacement = complex(*rng.normal(0, (anisotropy, 1 / anisotropy)))
            if rng.random() < 0.3:  # horizontal or vertical
                displacement = 1j ** rng.integers(4) * np.exp(1j * rng.normal(0, 0.08))
            distance = min(move_length * rng.lognormal(-0.2, 0.8), _MAX_MOVE_LENGTH * self._statistics.size)
            displacement *= distance / abs(displacement)
            path = position + random_strokes.generate_pointer_move(rng, displacement)
            times = np.arange(len(path)) * sample_log_uniform(rng, 10, 60)
            event_times = np.append(np.arange(0, times[-1], period_ms), times[-1])
            path = np.interp(event_times, times, path)
            parts.append(np.column_stack([path.real, path.imag, time_ms + event_times]))
            position, time_ms = path[-1], parts[-1][-1, 2] + sample_log_uniform(rng, 10, 1500)
        # Later moves that match a gesture are kept, as in real use; the rests distinguish them.
        strokes = [np.concatenate(parts)]
        if self._filter.matches_gesture(strokes, "start"):
            return None
        return insert_idle_events(make_clip(strokes, is_synthetic=rng.random() < 0.5), self._dataset.idle_ms)

    def generate_random_stroke(self, rng: Generator) -> Clip | None:
        stroke = self._scale_to_gesture(random_strokes.generate_random_stroke(rng))
        return self._make_filtered_clip([stroke], sample_scale(rng))

    def generate_taps(self, rng: Generator) -> Clip | None:
        """Taps or long presses by 1 to 3 fingers, sequential or simultaneous."""
        gap_ms = float(rng.choice([20, 300]))
        position_std = sample_log_uniform(rng, 0.02, 2) * self._statistics.length
        positions = rng.normal(0, position_std, 2 * rng.choice([1, 1, 1, 2, 2, 3])).view(complex)
        press_ms = rng.uniform(40, 160) if rng.random() < 0.5 else sample_log_uniform(rng, 450, 3000)
        gap_ms = gap_ms if press_ms < gap_ms else 20.0
        paths = (np.full(2, position) for position in positions)
        taps = [self._statistics.make_stroke(path, i * gap_ms, press_ms) for i, path in enumerate(paths)]
        clip = self._make_filtered_clip(taps, is_synthetic=False)
        # Half get no idle events, because sensor jitter can keep the idle timeout from expiring.
        return clip and (insert_idle_events(clip, self._dataset.idle_ms) if rng.random() < 0.5 else clip)

    def generate_fingers(self, rng: Generator) -> Clip | None:
        paths, duration_ms = random_strokes.generate_multi_touch(rng), self._statistics.duration_ms
        strokes = [self._scale_to_gesture(path, rng.uniform(0, 50), duration_ms) for path in paths]
        return self._make_filtered_clip(strokes)

    def _scale_to_gesture(self, path: Polyline, start_ms: float = 0, span_ms: float | None = None) -> Stroke:
        """Converts `path`, in units of the typical gesture's path length, to a stroke."""
        return self._statistics.make_stroke(self._statistics.length * path, start_ms, span_ms)

    def _sample_small_copy(self, rng: Generator) -> list[Stroke]:
        sample = self.choose_sample(rng)
        scale = rng.triangular(*_SMALL_COPY_SCALES) / self._dataset.relative_sizes[sample]
        centre = np.append(np.concatenate(sample.strokes)[:, :2].mean(axis=0), 0)
        return [(stroke - centre) * (scale, scale, 1) for stroke in sample.strokes]

    def _to_timed_strokes(self, paths: Sequence[Polyline], scale: float) -> list[Stroke]:
        """Converts `paths`, scaled by `scale`, to sequential strokes at handwriting speed."""
        strokes, start_ms = [], 0.0
        for path in paths:
            duration_ms = 40 + _WRITING_MS_PER_HEIGHT * compute_arc_lengths(path)[-1]
            strokes.append(self._statistics.make_stroke(path * scale, start_ms, duration_ms))
            start_ms += duration_ms + 150
        return strokes


def sample_scale(rng: Generator) -> float:
    """Samples a log-normal scale factor near 1."""
    return rng.lognormal(0.05, 0.35)


def insert_idle_events(clip: Clip, idle_ms: float) -> Clip:
    """Inserts an IDLE event, as a host would, in every gap of at least `idle_ms`."""
    rows = np.flatnonzero(np.diff(clip.events[:, T]) >= idle_ms)
    idle_events = clip.events[rows]
    idle_events[:, PHASE] = IDLE
    return replace(clip, events=np.insert(clip.events, rows + 1, idle_events, axis=0))
