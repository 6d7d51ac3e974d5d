"""Derives near misses from gestures: negative examples close to the class boundaries."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from gesture_early.data.contacts import is_tap
from gesture_early.data.geometry import Polyline, compute_arc_lengths, resample_polyline, to_polyline
from gesture_early.data.recording import Stroke, crop_strokes
from gesture_early.data.synthetic import random_strokes
from gesture_early.training.gesture_statistics import GestureStatistics


def extract_prefix(strokes: Sequence[Stroke], fraction: float) -> tuple[Stroke, ...]:
    """Returns the prefix of `strokes` that covers `fraction` of the path length, in time order."""
    times = np.concatenate([stroke[:, 2] for stroke in strokes])
    lengths = np.concatenate([np.diff(compute_arc_lengths(to_polyline(s)), prepend=0) for s in strokes])
    order = np.argsort(times, kind="stable")
    cumulative_length = np.cumsum(lengths[order])
    end = order[np.searchsorted(cumulative_length, fraction * cumulative_length[-1])]
    return crop_strokes(strokes, -np.inf, times[end])


def add_deceleration(strokes: Sequence[Stroke], rng: Generator) -> list[Stroke]:
    """Returns `strokes` with timestamps delayed so that the last stroke decelerates at its end."""
    *previous, last = strokes
    ramp = np.clip(1 - np.linspace(1, 0, len(last)) / rng.uniform(0.1, 0.3), 0, 1)
    delays = np.diff(last[:, 2], prepend=last[0, 2]) * rng.uniform(1, 5) * ramp ** rng.uniform(0.3, 2)
    return [*previous, last + np.outer(np.cumsum(delays), (0, 0, 1))]


def rotate_randomly(strokes: Sequence[Stroke], rng: Generator) -> list[Stroke]:
    """Returns `strokes` randomly rotated, and mirrored with probability 0.5."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else np.pi / 2 * rng.integers(4)
    cosine, sine, mirror = np.cos(angle), np.sin(angle), rng.choice([-1, 1])
    matrix = np.array([[cosine * mirror, sine * mirror, 0], [-sine, cosine, 0], [0, 0, 1]])
    return [stroke @ matrix for stroke in strokes]


def copy_to_fingers(strokes: Sequence[Stroke], spacing: float, rng: Generator) -> list[Stroke]:
    """Returns 2 to 4 simultaneous copies of one random stroke, about `spacing` apart."""
    stroke, gap = strokes[int(rng.integers(len(strokes)))], np.append(rng.normal(0, spacing, 2), 0)
    return [stroke + finger * gap + (0, 0, rng.uniform(0, 40)) for finger in range(rng.integers(2, 5))]


def generate_continuation(length: float, rng: Generator) -> Polyline:
    """Returns a random path of `length` that starts at the origin."""
    path = random_strokes.generate_polyline(rng, int(rng.integers(1, 4)))
    return (path - path[0]) * length / compute_arc_lengths(path)[-1]


def make_near_miss(strokes: Sequence[Stroke], statistics: GestureStatistics, rng: Generator) -> list[Stroke]:
    """Returns the gesture rotated, or its single stroke reversed, cropped, bent, simplified or extended."""
    if len(strokes) > 1 or rng.random() < 0.3 or is_tap(strokes, 0):
        return rotate_randomly(strokes, rng)
    path = resample_polyline(to_polyline(strokes[0]), 49)
    split_index, length = int(rng.integers(14, 32)), compute_arc_lengths(path)[-1]
    match rng.integers(8):
        case 0:
            path = path[::-1]
        case 1:
            path = path[split_index:]
        case 2:
            lead_in = generate_continuation(length * split_index / len(path), rng)
            path = np.append(lead_in - lead_in[-1] + path[split_index], path[split_index:])
        case 3:
            rotation = 1j ** (rng.choice([-1, 1]) * rng.uniform(0.6, 2))
            path[split_index:] = path[split_index] + (path[split_index:] - path[split_index]) * rotation
        case 4:
            path = resample_polyline(resample_polyline(path, int(rng.integers(3, 6))), len(path))
        case 5 | 6:
            path = np.append(path, path[-1] + generate_continuation(length * rng.uniform(0.3, 0.8), rng))
        case _:
            bins_per_radian = rng.choice([2, 2, 4]) / np.pi
            headings = np.round(np.angle(np.diff(path)) * bins_per_radian) / bins_per_radian
            path = np.cumsum(length / len(path) * np.exp(1j * headings))
    return [statistics.make_stroke(path)]
