"""The built-in gesture set: ideal shapes drawn by synthetic writers, in CSS pixels.

A stroke is a sum of movements, each with a bell-shaped speed profile and independent noise. Consecutive
movements overlap in time, which rounds the corners.
"""

import cmath
import math
from itertools import pairwise
from random import Random

import numpy as np

from gesture_early.data.recording import Recording, Stroke
from gesture_early.data.synthetic.random_strokes import MINIMUM_JERK
from gesture_early.data.synthetic.shapes import MOVEMENT_PROGRESS, SHAPES, Movement, Shape

_WRITER_COUNT = 36
_SAMPLES_PER_CLASS = 3
_REUSE_PROBABILITY = 0.5
_CENTERED_PROGRESS = MOVEMENT_PROGRESS[1:] - 0.5
_JERK_PROFILE = MINIMUM_JERK(MOVEMENT_PROGRESS)


def generate_builtin_samples(seed: int = 0) -> list[Recording]:
    """Returns synthetic samples of every built-in gesture, deterministic for a given `seed`."""
    rng, noise_rng = Random(seed), np.random.default_rng(seed)
    samples: list[Recording] = []
    for number in range(1, _WRITER_COUNT + 1):
        writer, name = _Writer(rng, noise_rng), f"synthetic-{number:02}"
        for label, sample_shape in SHAPES.items():
            preferred_shape = sample_shape(rng)
            for repeat in range(_SAMPLES_PER_CLASS):
                shape = sample_shape(rng) if repeat and rng.random() > _REUSE_PROBABILITY else preferred_shape
                source = f"the built-in set, sample {len(samples) + 1}"
                samples.append(Recording(writer.draw_shape(shape), label, name, source=source))
    return samples


class _Writer:
    """One synthetic writer, with a randomly sampled style and input device."""

    def __init__(self, rng: Random, noise_rng: np.random.Generator) -> None:
        self.rng, self.noise_rng = rng, noise_rng
        self.uses_mouse = rng.random() < 0.35
        self.size = 110 * 2.5 ** rng.random()
        self.width_ratio = rng.lognormvariate(0, 0.1)
        self.slant = rng.gauss(-0.04, 0.08)
        self.tilt = rng.gauss(0, 0.06)
        self.noise_scale = rng.uniform(0.7, 1.7)
        self.overlap = rng.uniform(0.05, 0.35) if self.uses_mouse else rng.uniform(0.2, 0.5)
        """The fraction of a movement's duration that overlaps the next."""
        self.hook_probability = rng.uniform(0, 0.5)
        self.base_ms = rng.uniform(220, 420) if self.uses_mouse else rng.uniform(150, 300)
        """The duration of a 100 px movement."""
        self.sampling_ms = 1000 / rng.choice([60, 60, 90, 120])
        self.jitter = rng.uniform(0.1, 0.6)

    def draw_shape(self, shape: Shape) -> tuple[Stroke, ...]:
        rng = self.rng
        size = self.size * rng.lognormvariate(0, 0.12)
        transform = cmath.rect(size, self.tilt + rng.gauss(0, 0.06))
        x_axis = transform * self.width_ratio * rng.lognormvariate(0, 0.08)
        y_axis = transform * (1j + self.slant + rng.gauss(0, 0.05))
        base_ms = self.base_ms * rng.lognormvariate(0, 0.15)
        paths = [[ideal.real * x_axis + ideal.imag * y_axis for ideal in stroke] for stroke in shape.strokes]
        common_ms, noise_scale = None, self.noise_scale
        if shape.is_multi_touch:  # simultaneous contacts share a duration, and have less noise
            common_ms = max(self._sample_duration(stroke[0], base_ms) for stroke in paths)
            noise_scale *= 0.6
        strokes, start_ms = [], 0.0
        for movements in paths:
            durations = [common_ms or self._sample_duration(movement, base_ms) for movement in movements]
            stroke = self._render_stroke(movements, durations, noise_scale)
            if self.uses_mouse and not shape.is_multi_touch and movements[0][0] == movements[0][-1]:
                stroke = stroke[:1]  # a click reports no movement
            stroke[:, :2] += rng.gauss(0, 0.025 * size), rng.gauss(0, 0.025 * size)
            stroke[:, 2] += self.sampling_ms * rng.randint(0, 3) if shape.is_multi_touch else start_ms
            stroke[:, :2] = stroke[:, :2].round(0 if self.uses_mouse else 2)
            strokes.append(stroke)
            start_ms = stroke[-1, 2] + base_ms * rng.uniform(0.6, 1.4)
        return tuple(sorted(strokes, key=lambda stroke: stroke[0, 2]))

    def _sample_duration(self, movement: Movement, base_ms: float) -> float:
        length = float(np.abs(movement[1:] - movement[:-1]).sum())
        return max(base_ms * math.sqrt(length / 100), self.rng.uniform(80, 140))

    def _render_stroke(self, movements: list[Movement], durations: list[float], noise_scale: float) -> Stroke:
        """Sums `movements`, with `durations` in ms and random end hooks, at the device's sampling rate."""
        rng = self.rng
        parts = []
        for movement, ms in zip(movements, durations, strict=True):
            parts.append((self._perturb_movement(movement, noise_scale), ms * rng.uniform(0.92, 1.08)))
        hook_scale = min(abs(movements[0][len(MOVEMENT_PROGRESS) // 2] - movements[0][0]), 50)
        for index in (0, len(parts) + 1):
            if hook_scale and rng.random() < self.hook_probability:
                hook = cmath.rect(hook_scale * rng.uniform(0.05, 0.22), rng.uniform(0, math.tau))
                offsets = np.linspace(0, hook, len(MOVEMENT_PROGRESS), dtype=np.complex128)
                parts.insert(index, (offsets, 0.3 * self.base_ms))
        starts = [0.0]
        for (_, before_ms), (_, after_ms) in pairwise(parts):
            starts.append(starts[-1] + before_ms - self.overlap * min(before_ms, after_ms))
        times = np.arange(0, starts[-1] + parts[-1][1], self.sampling_ms)
        path = np.full(len(times), movements[0][0])
        for start, (offsets, ms) in zip(starts, parts, strict=True):
            progress = np.interp(times, start + ms * MOVEMENT_PROGRESS, _JERK_PROFILE)
            path += np.interp(progress, MOVEMENT_PROGRESS, offsets)
        stroke = np.column_stack([path.real, path.imag, times])
        stroke[:, :2] += self.noise_rng.normal(0, self.jitter, (len(times), 2))
        return stroke

    def _perturb_movement(self, movement: Movement, noise_scale: float) -> Movement:
        """Returns offsets from the start, with noise in length, angle and curvature, and a sine ripple."""
        gauss = self.rng.gauss
        bias = complex(gauss(0, 0.06), gauss(0, 0.045))
        curvature = complex(gauss(0, 0.12), gauss(0, 0.2))
        wave = 1j * gauss(0, 0.06) * np.sin(self.rng.uniform(6, 16) * _CENTERED_PROGRESS + gauss(0, 2))
        gains = np.exp(noise_scale * (bias + curvature * _CENTERED_PROGRESS + wave))
        return np.cumulative_sum((movement[1:] - movement[:-1]) * gains, include_initial=True)
