"""Synthetic handwriting: Latin letters and digits, and random characters that represent other scripts.

The unit of length is the x-height, and the baseline is y = 0.
"""

from functools import cache

import numpy as np
from numpy.random import Generator

from gesture_early.data.geometry import Polyline
from gesture_early.data.synthetic.random_strokes import generate_polyline

# A control point is two digits, x and y. In y, ascenders are at 0, the x-height at 3, the baseline at 6 and
# descenders at 9. A spline interpolates the points. "-" marks a corner, and "/" a pointer-up.
_LOWERCASE = {
    "a": ("33 13 04 05 16 25 33-35 46", "23 13 04 16 25 23-25 36"),
    "b": ("00 06-05 13 23 35 26 06", "06 22 20 11 04 16 25 23-43"),
    "c": ("33 13 04 05 16 36",),
    "d": ("33 13 04 05 16 25 33 30-35 46", "30 36-34 13 04 06 26 45"),
    "e": ("05 24 23 13 04 05 16 36", "06 24 23 13 15 26 35"),
    "f": ("31 20 11 17/03 33", "05 22 20 11 19 28 16-45"),
    "g": ("33 13 04 05 16 25 33-38 29 18 27 45", "33 13 04 05 16 25 33-38 29 08"),
    "h": ("00 06-04 13 23 34 36", "06 22 20 11 16-14 33 44 45 56"),
    "i": ("03 05 16/01", "06 13-15 26"),
    "j": ("23 28 19 08/21", "06 23-28 19 08 17 35"),
    "k": ("00 06/33 05-36", "00 06-04 23 24 05-36"),
    "l": ("00 05 16", "06 23 21 10 02 05 16 26"),
    "m": ("03 06-04 13 24 26-24 33 44 46",),
    "n": ("03 06-04 13 23 34 36", "04 13 16-23 35 46"),
    "o": ("23 13 04 05 16 26 35 34 23 13", "13 04 16 25 23 13-43"),
    "p": ("03 09-04 13 23 34 25 16 06", "03 09/04 23 34 26 06"),
    "q": ("33 13 04 05 16 25 33-39",),
    "r": ("03 06-04 13 33", "06 13-33-35 46"),
    "s": ("23 13 04 25 16 06", "06 23-35 26 16"),
    "t": ("11 15 26 36/03 33", "06 11-15 26 35"),
    "u": ("03 05 16 25 33-35 46",),
    "v": ("03 16-33",),
    "w": ("03 16-24-36-43", "03 05 16 24-25 36 45 43"),
    "x": ("03 36/33 06",),
    "y": ("03 05 16 25 33-38 29 18 27 45", "03 26/43 09"),
    "z": ("03 33-06-36",),
}
_CAPITALS_AND_DIGITS = {
    "A": ("06 20-46/14 34",),
    "B": ("00 06/00 20 31 13-34 35 26 06",),
    "C": ("41 20 02 04 26 45",),
    "D": ("00 06/00 31 43 35 06",),
    "E": ("00 06-36/00 30/03 23",),
    "F": ("00 06/00 30/03 23",),
    "G": ("41 20 02 04 26 45 43-23",),
    "H": ("00 06/30 36/03 33",),
    "J": ("30 35 26 05",),
    "K": ("00 06/30 03-36",),
    "L": ("00 06-36",),
    "M": ("06 00-24-40-46",),
    "N": ("06 00-36-30",),
    "O": ("20 02 04 26 44 42 20 10",),
    "P": ("00 06/00 20 31 23 03", "06 00-20 31 23 03"),
    "R": ("06 00-20 31 23 03-36",),
    "S": ("31 20 01 23 35 16 05",),
    "T": ("20 26/00 40",),
    "U": ("00 04 26 44 40",),
    "V": ("00 26-40",),
    "W": ("00 16-32-46-60",),
    "Y": ("00 23-40/23 26",),
    "Z": ("00 40-06-46",),
    "1": ("02 20-26",),
    "2": ("01 20 32 06-36",),
    "3": ("01 20 31 13-34 35 16 05",),
    "4": ("20 04-44/32 36",),
    "5": ("00 03-22 34 26 06/00 30",),
    "6": ("30 11 04 16 35 23 04",),
    "7": ("00 40-16",),
    "8": ("31 20 01 23 35 16 05 13 31",),
    "9": ("31 10 02 13 31-35 26 06",),
}
_LETTERS_BY_FREQUENCY = "eeeeeaaaattttoooiiinnnsssrrrhhllddccuummfpgwybvkxjqz"
_POINTS_PER_SPAN = 5
_X_HEIGHT = 3  # in grid units


@cache
def _parse_stroke(stroke: str) -> tuple[Polyline, np.ndarray]:
    """Returns the control points, and the (point, control) matrix of their Catmull-Rom spline."""
    grid_points = stroke.replace("-", " ").split()
    controls = np.array([complex(int(xy[0]), int(xy[1]) - 6) for xy in grid_points]) / _X_HEIGHT
    t = np.arange(1, _POINTS_PER_SPAN + 1)[:, None] / _POINTS_PER_SPAN
    basis = t ** np.arange(4) @ np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    identity = np.eye(len(controls))
    rows, first, last = [identity[:1]], 0, -1
    for curve in stroke.split("-"):
        last += len(curve.split())
        rows += [basis @ identity[np.clip(np.arange(i - 1, i + 3), first, last)] for i in range(first, last)]
        first = last
    return controls, np.concatenate(rows)


class WriterStyle:
    """One synthetic writer's handwriting, with randomly sampled parameters."""

    def __init__(self, rng: Generator) -> None:
        self.is_latin = rng.random() < 0.8
        self.capital_probability = (0.05, 0.05, 0.1, 0.9)[rng.integers(4)]
        self.join_probability = (0.0, 0.4, 0.7, 0.95)[rng.integers(4)]
        self.slant = rng.normal(0.2, 0.25)
        self.width = rng.uniform(0.6, 1.25)
        self.ascender_scale = rng.uniform(0.8, 1.9)
        """Multiplies the length of ascenders and descenders."""
        self.noise_scale = rng.uniform(0.05, 0.16)

    def generate_letter(self, rng: Generator, is_first: bool = False) -> list[Polyline]:
        """Returns the strokes of a random character near x = 0. `is_first` makes a capital more probable."""
        if not self.is_latin:
            strokes = [generate_polyline(rng, int(rng.integers(1, 5))) for _ in range(rng.integers(1, 4))]
            return [rng.uniform(0.8, 2) * path + complex(*rng.normal((0.7, -0.8), 0.3)) for path in strokes]
        if rng.random() < self.capital_probability + 0.2 * is_first:
            forms = list(_CAPITALS_AND_DIGITS.values())[rng.integers(len(_CAPITALS_AND_DIGITS))]
        else:
            forms = _LOWERCASE[_LETTERS_BY_FREQUENCY[rng.integers(len(_LETTERS_BY_FREQUENCY))]]
        strokes, size = [], rng.lognormal(0, 0.12)
        for controls, curve in map(_parse_stroke, forms[rng.integers(len(forms))].split("/")):
            points = controls + rng.normal(0, self.noise_scale, 2 * len(controls)).view(complex)
            y = points.imag + (self.ascender_scale - 1) * (points.imag - np.clip(points.imag, -1, 0))
            strokes.append(size * (curve @ (self.width * points.real - self.slant * y + 1j * y)))
        return strokes

    def compose_line(self, letters: list[list[Polyline]], rng: Generator) -> list[Polyline]:
        """Lays `letters` out left to right in words, joins some cursively, and returns the strokes."""
        strokes: list[Polyline] = []
        x, may_join = 0.0, False
        for letter in letters:
            if rng.random() < 0.15:
                x, may_join = x + rng.uniform(0.5, 2), False
            first, *others = (path + complex(x, rng.normal(0, 0.1)) for path in letter)
            if may_join and rng.random() < self.join_probability:
                first = np.concatenate([strokes.pop(), first])
            strokes += [first, *others]
            x += np.ptp(np.concatenate(letter).real) * rng.uniform(0.7, 1) + rng.uniform(0.1, 0.5)
            may_join = self.is_latin
        return strokes
