"""Data augmentation and synthetic background samples."""

from dataclasses import replace

import numpy as np

from gesture_early.data.synthetic.random_strokes import generate_random_stroke
from gesture_early.sparse.features.traces import Floats, Indices, Ink, Traces

_ROTATIONS = [[[0.97, -0.24], [0.24, 0.97]], [[0.97, 0.24], [-0.24, 0.97]]]  # ±14 degrees
_SHEARS = [[[1, 0.3], [0, 1]], [[1, -0.3], [0, 1]]]
_MATRICES = np.array(_ROTATIONS + _SHEARS, np.float32)
_TWO_STROKE_PROBABILITY = 0.3


def make_affine_copies(traces: Traces, indices: Indices) -> tuple[Traces, Indices]:
    """Copies `traces[indices]` once per rotation and shear. Also returns each copy's index in `traces`."""
    source_indices = np.tile(indices, len(_MATRICES))
    copies = traces[source_indices]
    return replace(copies, points=_MATRICES.repeat(len(indices), axis=0) @ copies.points), source_indices


def warp_words(words: Traces, rng: np.random.Generator) -> Traces:
    """Randomly and smoothly perturbs each word's width, spacing, slant, height and baseline along x."""
    centred = words.points - words.points.mean(axis=2, keepdims=True)
    x, y = centred[:, 0], centred[:, 1]
    width, height = x.std(axis=1, keepdims=True) + 1e-9, y.std(axis=1, keepdims=True)
    shape = (len(words), 1)

    def sample_sinusoid(frequency: float) -> Floats:
        phase = rng.uniform(0, 2 * np.pi, shape)
        return np.sin(x / width * frequency * rng.uniform(0.5, 1.5, shape) + phase)

    new_x = x + 0.1 * width * sample_sinusoid(2) + 0.2 * y * sample_sinusoid(2)
    new_x *= rng.lognormal(0, 0.2, shape)
    new_y = y * (1 + 0.25 * sample_sinusoid(3)) + 0.3 * height * sample_sinusoid(2)
    return replace(words, points=np.stack([new_x, new_y], axis=1, dtype=np.float32))


def generate_background(count: int, rng: np.random.Generator) -> list[Ink]:
    """Random out-of-distribution samples. Some have two strokes, as characters do."""
    samples: list[Ink] = []
    for _ in range(count):
        path = generate_random_stroke(rng)
        points = np.column_stack([path.real, path.imag, np.arange(len(path))])
        split_points = rng.integers(1, len(path), size=int(rng.random() < _TWO_STROKE_PROBABILITY))
        samples.append(np.split(points, split_points))
    return samples
