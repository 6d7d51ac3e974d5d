"""Generators of synthetic background strokes. The unit of length is the median gesture's path length."""

import math

import numpy as np
from numpy.random import Generator

from gesture_early.data.geometry import Polyline, compute_arc_lengths, resample_polyline

MINIMUM_JERK = np.poly1d([6, -15, 10, 0, 0, 0])
"""A hand movement's position as a function of time, both from 0 to 1."""
_CORNER_ANGLES = np.radians([0, 60, 90, 90, 90, 120, 135, 150, 170])
_PROGRESS = np.linspace(0, 1, 12)
_JERK_PROFILE = MINIMUM_JERK(_PROGRESS[1:])


def sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _sample_heading(rng: Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def _smooth_signal(values: np.ndarray, width: int) -> np.ndarray:
    kernel = np.hanning(2 * width + 3)[1:-1]
    padded = np.concatenate([np.full(width, values[0]), values, np.full(width, values[-1])])
    return np.convolve(padded, kernel / kernel.sum(), "valid")


def _generate_noise(rng: Generator, count: int, knots: int) -> np.ndarray:
    """Returns `count` values interpolated linearly between `knots` + 1 standard normal values."""
    return np.interp(np.linspace(0, knots, count), np.arange(knots + 1), rng.standard_normal(knots + 1))


def _connect_corners(corners: Polyline, rng: Generator, bulge_std: float) -> Polyline:
    """Connects `corners` with slightly curved segments, and rounds the corners by a random amount."""
    fractions = np.linspace(0, 1, 12, endpoint=False)
    bulges = 1j * rng.normal(0, bulge_std, (len(corners) - 1, 1)) * np.sin(np.pi * fractions)
    path = np.append(corners[:-1, None] + np.diff(corners)[:, None] * (fractions + bulges), corners[-1])
    return _smooth_signal(path, int(rng.integers(0, 6)))


def generate_pointing(rng: Generator) -> Polyline:
    """Simulates moves between targets in a screen region, some with an overshoot and a correction."""
    width = sample_log_uniform(rng, 0.08, 0.6)
    count = int(rng.integers(2, 9))
    targets = width * (rng.standard_normal(count) + 1j * rng.uniform(0.3, 1) * rng.standard_normal(count))
    corners = [targets[0]]
    for target in targets[1:]:
        if rng.random() < 0.4:
            corners.append(target + (target - corners[-1]) * complex(*rng.normal(0.05, 0.12, 2)))
        corners.append(target)
    return _connect_corners(np.array(corners), rng, 0.1)


def generate_drag(rng: Generator) -> Polyline:
    """Simulates axis-aligned and diagonal segments, as in scrolling, selecting and menus."""
    count, direction_count = int(rng.integers(1, 9)), rng.choice([4, 4, 8])
    angles = 2 * np.pi * rng.integers(direction_count, size=count) / direction_count
    angles += rng.normal(0, 0.15, count)
    segments = sample_log_uniform(rng, 0.08, 0.5) * np.exp(rng.normal(0, 0.6, count) + 1j * angles)
    return _connect_corners(np.cumsum(np.append(0, segments)), rng, 0.04)


def generate_random_walk(rng: Generator) -> Polyline:
    """Returns a curve with drifting curvature and occasional sharp turns."""
    count, length = 160, sample_log_uniform(rng, 0.6, 3)
    curvature_scale = sample_log_uniform(rng, 4, 30)
    knot_count = 1 + int(length * sample_log_uniform(rng, 2, 14))
    curvature = curvature_scale * (_generate_noise(rng, count, knot_count) + rng.normal(0, 0.5))
    corners = rng.uniform(-np.pi, np.pi, count) * (rng.random(count) < rng.uniform(0, 4) * length / count)
    headings = np.exp(1j * np.cumsum(curvature * length / count + corners))
    return np.cumsum(headings) * length / count * _sample_heading(rng)


def generate_zigzag(rng: Generator) -> Polyline:
    """Returns back-and-forth segments, as in a scratch-out."""
    count, width = int(rng.integers(6, 16)), sample_log_uniform(rng, 0.05, 0.6)
    offsets = width * (-1.0) ** np.arange(count) * rng.normal(1, rng.uniform(0, 0.3), count) / 2
    advance = np.cumsum(rng.normal(rng.uniform(0, 0.04), rng.uniform(0, 0.02), count))
    advance_direction = _sample_heading(rng) if rng.random() < 0.3 else 1j
    return _connect_corners((offsets + advance * advance_direction) * _sample_heading(rng), rng, 0.04)


def generate_tangle(rng: Generator) -> Polyline:
    """Returns short segments in random directions within a small area."""
    count, scale = int(rng.integers(8, 24)), sample_log_uniform(rng, 0.03, 0.15)
    moves = scale * (rng.standard_normal(count) + 1j * rng.standard_normal(count))
    return _connect_corners(np.cumsum(moves) if rng.random() < 0.5 else moves, rng, 0.08)


def generate_loops(rng: Generator) -> Polyline:
    """Simulates cursive writing or circling, as two oscillators with optional drift."""
    turns = rng.uniform(2, 7)
    phase = np.linspace(0, 2 * np.pi * turns, int(20 * turns)) + rng.uniform(0, 7)
    noise = [rng.uniform(0.1, 0.7) * _generate_noise(rng, len(phase), int(1.5 * turns)) for _ in range(3)]
    x_noise, y_noise, phase_noise = noise
    slant = rng.choice([-1, 1]) * rng.uniform(0.5, 1.6) + phase_noise
    aspect_ratio = rng.uniform(0.5, 2)
    path = np.exp(x_noise) * np.sin(phase + slant) + 1j * np.exp(y_noise) * np.sin(phase) * aspect_ratio
    path = (path + phase * rng.uniform(0, 0.6) * (rng.random() < 0.7)) * sample_log_uniform(rng, 0.02, 0.15)
    return path if rng.random() < 0.5 else path * _sample_heading(rng)


def generate_oscillation(rng: Generator) -> Polyline:
    """Returns a sinusoidal back-and-forth motion with slight lateral drift."""
    cycles = rng.uniform(2.5, 6)
    phase = np.linspace(0, 2 * np.pi * cycles, int(16 * cycles)) + rng.choice([0, rng.uniform(0, 7)])
    wave = np.sin(phase) * np.exp(rng.uniform(0, 0.25) * _generate_noise(rng, len(phase), int(2 * cycles)))
    path = sample_log_uniform(rng, 0.03, 0.3) * wave + 1j * rng.normal(0, 0.006) * phase
    return path * _sample_heading(rng)


def generate_polyline(rng: Generator, segment_count: int) -> Polyline:
    """Returns a shape of `segment_count` lines and arcs, with zero mean and a box size of 1."""
    heading = np.pi / 4 * rng.integers(8) if rng.random() < 0.7 else rng.uniform(0, 2 * np.pi)
    turn_sign, corner = rng.choice([-1, 1]), _CORNER_ANGLES[rng.integers(len(_CORNER_ANGLES))]
    is_regular = rng.random() < 0.35
    arc_probability, chords = rng.choice([0, 0.3, 0.8]), []
    for _ in range(segment_count):
        arc = turn_sign * rng.uniform(0.8, 5) if rng.random() < arc_probability else rng.normal(0, 0.25)
        length = rng.lognormal(0, 0.2 if is_regular else 0.5) * max(abs(arc) / 2, 1)
        chords.append(length * np.exp(1j * (heading + arc * _PROGRESS)))
        if not is_regular:
            turn_sign, corner = rng.choice([-1, 1]), _CORNER_ANGLES[rng.integers(len(_CORNER_ANGLES))]
        heading += arc + turn_sign * (corner + rng.normal(0, 0.12))
    path = _smooth_signal(np.cumsum(np.append(0, chords)), int(rng.integers(0, 3)))
    return (path - path.mean()) / max(np.ptp(path.real), np.ptp(path.imag))


def generate_pointer_move(rng: Generator, target: complex) -> Polyline:
    """Simulates a mouse move from 0 to `target` at equal times: a fast arc, then slow corrections."""
    path, bulge_std = np.zeros(1, complex), rng.uniform(0, 0.15)
    for _ in range(rng.choice([1, 1, 2, 3])):
        submovement = (target - path[-1]) * complex(*rng.normal((0.95, 0), 0.15))
        bulge = 1j * rng.normal(0, bulge_std) * np.sin(np.pi * _JERK_PROFILE * rng.integers(1, 3))
        path = np.append(path, path[-1] + submovement * (_JERK_PROFILE + bulge))
    return path


def generate_scribble(rng: Generator) -> Polyline:
    """Returns a random scratch-out, which users draw to cancel a gesture."""
    generators = (*[generate_zigzag] * 2, *[generate_oscillation] * 2, generate_tangle, generate_loops)
    return generators[rng.integers(len(generators))](rng)


_GENERATORS = (
    *[generate_pointing] * 3,
    *[generate_drag] * 2,
    *[generate_random_walk] * 4,
    *[generate_loops] * 2,
    generate_scribble,
)


def generate_random_stroke(rng: Generator) -> Polyline:
    """Returns a stroke from a random generator, truncated to a length of 0.5 to 3.5."""
    path = _GENERATORS[rng.integers(len(_GENERATORS))](rng)
    return path[: max(int(np.searchsorted(compute_arc_lengths(path), sample_log_uniform(rng, 0.5, 3.5))), 3)]


def generate_multi_touch(rng: Generator) -> list[Polyline]:
    """Simulates a scroll, drag, pinch or rotation. Returns 2 to 5 paths of 40 points each."""
    displacement = 1j ** rng.integers(4) * np.exp(1j * rng.normal(0, 0.2)) * sample_log_uniform(rng, 0.3, 1.5)
    line = np.array([0, displacement])
    path = generate_random_stroke(rng) if rng.random() < 0.4 else _connect_corners(line, rng, 0.06)
    center, transform = resample_polyline(path, 40), np.ones(40, complex)
    if rng.random() < 0.35:
        center *= rng.choice([0.0, 0.0, 0.5])
        exponents = np.linspace(0, 1, 40) * rng.choice([-1, 1, 1j, -1j])  # pinch, spread or either rotation
        transform = np.exp(exponents * complex(*rng.normal((1, 0), 0.3)))
    contact_count = rng.choice([2, 2, 2, 3, 3, 4, 5])
    return [center + transform * complex(*rng.normal(0, 0.2, 2)) for _ in range(contact_count)]
