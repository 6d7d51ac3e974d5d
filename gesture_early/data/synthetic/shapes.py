"""The built-in gestures as ideal shapes, with their common drawing variants.

Positions are complex numbers, x + iy with y pointing down, and a shape is about 1 across. No stroke of a
multi-stroke shape is a swipe (so there is no plus or arrow): a swipe would have to wait for what follows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import comb, pi
from random import Random

import numpy as np
from numpy.typing import NDArray

Movement = NDArray[np.complex128]
"""A smooth path without corners, with one point for each value of MOVEMENT_PROGRESS."""
MOVEMENT_PROGRESS = np.linspace(0, 1, 33)
"""The curve parameter of a movement's points, from 0 to 1."""


@dataclass(frozen=True)
class Shape:
    strokes: Sequence[Sequence[Movement]]
    """A stroke with a single zero-length movement is a tap."""
    is_multi_touch: bool = False
    """Whether the strokes are simultaneous contacts."""


def _make_bezier(*controls: complex) -> Movement:
    """Returns a Bézier curve. One control point gives a dot, and two a line."""
    order = len(controls) - 1
    points = np.zeros(len(MOVEMENT_PROGRESS), np.complex128)
    for k, control in enumerate(controls):
        points += comb(order, k) * MOVEMENT_PROGRESS**k * (1 - MOVEMENT_PROGRESS) ** (order - k) * control
    return points


def _make_lines(*corners: complex) -> list[Movement]:
    return [_make_bezier(start, end) for start, end in pairwise(corners)]


def _make_arc(center: complex, start: complex, angle: float) -> Movement:
    """`angle` is in radians, and positive is clockwise on a screen."""
    return center + (start - center) * np.exp(1j * angle * MOVEMENT_PROGRESS)


def _to_unit_vector(angle: float) -> complex:
    return complex(np.exp(1j * angle))


def _reverse_randomly(rng: Random, stroke: list[Movement], probability: float) -> list[Movement]:
    return [movement[::-1] for movement in stroke[::-1]] if rng.random() < probability else stroke


def _sample_polygon(rng: Random, corners: list[complex], weights: list[int], probability: float) -> Shape:
    """Returns a closed polygon, its first corner sampled by `weights`, reversed with `probability`."""
    first = rng.choices(range(len(corners)), weights)[0]
    return Shape([_reverse_randomly(rng, _make_lines(*corners[first:], *corners[: first + 1]), probability)])


def _sample_swipe(direction: complex, rng: Random) -> Shape:
    end = direction * rng.uniform(0.7, 1.3)
    return Shape([[_make_bezier(0, end * complex(0.5, rng.gauss(0, 0.12)), end)]])  # a thumb draws an arc


def _sample_check(rng: Random) -> Shape:
    down = rng.uniform(0.3, 0.5) * _to_unit_vector(rng.uniform(0.75, 1.15))
    return Shape([_make_lines(-down, 0, rng.uniform(0.85, 1.15) * _to_unit_vector(-rng.uniform(0.7, 1.1)))])


def _sample_circle(rng: Random) -> Shape:
    start = rng.gauss(-pi / 2, 0.5) if rng.random() < 0.6 else rng.uniform(0, 2 * pi)
    turns = rng.uniform(0.95, 1.12) * (1 if rng.random() < 0.45 else -1)
    return Shape([[_make_arc(0, 0.5 * _to_unit_vector(start), 2 * pi * turns)]])


def _sample_triangle(rng: Random) -> Shape:
    return _sample_polygon(rng, [0, -0.55 + 0.9j, 0.55 + 0.9j], [5, 4, 1], 0.5)


def _sample_star(rng: Random) -> Shape:
    # From the lower left, to the top, the lower right, the left and the right.
    tips = [0.58 * _to_unit_vector(0.7 * pi + 0.8 * pi * index) for index in range(5)]
    return _sample_polygon(rng, tips, [6, 3, 1, 2, 0], 0.25)


def _sample_heart(rng: Random) -> Shape:
    notch = 1j * rng.uniform(0.2, 0.35)
    left = _make_bezier(notch, -0.2 - 0.35j, -0.95 + 0j, -0.45 + 0.65j, 1j)
    first, second = (left, -left.conj()) if rng.random() < 0.65 else (-left.conj(), left)
    from_notch, from_tip, in_halves = [[first, second[::-1]]], [[first[::-1], second]], [[first], [second]]
    return Shape(rng.choices([from_notch, from_tip, in_halves], [5, 3, 2])[0])


def _sample_zigzag(rng: Random) -> Shape:
    height, pitch = rng.uniform(0.45, 0.8) * rng.choice([-1, 1]), rng.uniform(0.2, 0.3)
    corners = [complex(pitch * index, height * (index % 2)) for index in range(rng.choice([5, 6, 6, 7]))]
    return Shape([_reverse_randomly(rng, _make_lines(*corners), 0.1)])


def _sample_cross(rng: Random) -> Shape:
    backslash = _reverse_randomly(rng, _make_lines(0, 0.8 + 0.9j), 0.08)
    slash = _reverse_randomly(rng, _make_lines(0.8, 0.9j), 0.25)
    return Shape([slash, backslash] if rng.random() < 0.35 else [backslash, slash])


def _sample_question_mark(rng: Random) -> Shape:
    bowl = _make_arc(0.27j, 0.27j + 0.3 * _to_unit_vector(rng.uniform(0.85, 1.15) * pi), 1.35 * pi)
    foot = 1j * rng.uniform(0.75, 0.9)
    stem = _make_bezier(bowl[-1], 0.6j, foot)
    return Shape([[bowl, stem], [_make_bezier(foot + 1j * rng.uniform(0.15, 0.3))]])


def _sample_spread(rng: Random) -> Shape:
    axis = _to_unit_vector(rng.gauss(-1.0, 0.5) if rng.random() < 0.3 else rng.uniform(0, pi))
    gap, displacement = rng.uniform(0.12, 0.3), rng.uniform(0.6, 1.3)
    # A fraction near 0 or 1 leaves one contact stationary.
    fraction = rng.uniform(0.35, 0.65) if rng.random() < 0.6 else rng.choice([0, 0.08, 0.92, 1])
    ends = (gap + fraction * displacement) * axis, -(gap + (1 - fraction) * displacement) * axis
    return Shape([_make_lines(gap * axis, ends[0]), _make_lines(-gap * axis, ends[1])], is_multi_touch=True)


def _sample_pinch(rng: Random) -> Shape:
    strokes = [_reverse_randomly(rng, list(stroke), 1) for stroke in _sample_spread(rng).strokes]
    return Shape(strokes, is_multi_touch=True)


def _sample_rotation(sign: int, rng: Random) -> Shape:
    span = rng.uniform(0.6, 1.1) * _to_unit_vector(rng.uniform(0, 2 * pi))
    angle = sign * rng.uniform(1.0, 2.1)
    pivot = span * (rng.uniform(0.3, 0.5) if rng.random() < 0.7 else 0.05)  # some pivot on the thumb
    return Shape([[_make_arc(pivot, finger, angle)] for finger in (0, span)], is_multi_touch=True)


def _sample_parallel_swipe(count: int, displacement: complex, rng: Random) -> Shape:
    """Returns `count` (2 or 3) adjacent contacts that move together. Zero `displacement` gives a tap."""
    spacing = rng.uniform(0.25, 0.55) * _to_unit_vector(rng.gauss(0, 0.9 if count == 2 else 0.3))
    tips = [0, spacing * (1 - 1j * rng.uniform(0, 0.5)), 2 * spacing][:count]
    displacement *= rng.uniform(0.8, 1.3)
    return Shape([_make_lines(tip, tip + displacement) for tip in tips], is_multi_touch=True)


SHAPES: dict[str, Callable[[Random], Shape]] = {
    "swipe_left": partial(_sample_swipe, -1),
    "swipe_right": partial(_sample_swipe, 1),
    "swipe_up": partial(_sample_swipe, -1j),
    "swipe_down": partial(_sample_swipe, 1j),
    "check": _sample_check,
    "circle": _sample_circle,
    "triangle": _sample_triangle,
    "star": _sample_star,
    "heart": _sample_heart,
    "zigzag": _sample_zigzag,
    "cross": _sample_cross,
    "question_mark": _sample_question_mark,
    "pinch": _sample_pinch,
    "spread": _sample_spread,
    "rotate_clockwise": partial(_sample_rotation, 1),
    "rotate_anticlockwise": partial(_sample_rotation, -1),
    "two_finger_swipe_left": partial(_sample_parallel_swipe, 2, -1),
    "two_finger_swipe_right": partial(_sample_parallel_swipe, 2, 1),
    "three_finger_swipe_up": partial(_sample_parallel_swipe, 3, -1j),
    "two_finger_tap": partial(_sample_parallel_swipe, 2, 0),
}
