"""Says whether ink so far may still become one of a dictionary's gestures."""

import numpy as np
from numpy.typing import NDArray

from gesture_early.sparse.atoms import Atoms, decode_sketches
from gesture_early.sparse.features.traces import Floats, Traces

_STEPS = 48
"""Of an atom."""
_STRIDE = 3
"""The ink is followed in strides of this many steps, were it the whole gesture."""
_MAX_ADVANCE = 5
"""The steps of an atom that one stride may cover."""
_MAX_MEAN_COST = 0.09
"""A stride costs one less the cosine between its heading and the atom's."""
_LAST_STRIDE_WEIGHT = 2
_MIN_INK = 0.97
"""A step with a smaller share of ink has a lift in it."""


class Beginnings:
    """Aligns the ink's headings with the first of each atom's, elastically, since legs vary in length."""

    def __init__(self, atoms: Atoms, is_tap: NDArray[np.bool_]) -> None:
        sketches = decode_sketches(atoms).astype(np.float32)
        self._marks = np.linspace(0, sketches.shape[2] - 1, _STEPS + 1).round().astype(int)
        points, steps = sketches[:, :2, self._marks], np.arange(_STEPS)
        self._headings = _unit(
            points[..., np.minimum(steps + 2, _STEPS)] - points[..., np.maximum(steps - 1, 0)]
        )
        self._touches, self._fingers = atoms["contacts"].T
        self._is_tap = is_tap
        in_air = sketches[:, 2] < _MIN_INK
        lifts = np.cumsum(in_air & ~np.roll(in_air, 1, axis=1), axis=1).T
        lifts = (lifts - lifts[0])[self._marks]
        # (step, atom): how many lifts come before each step, and how many by a stride after it.
        self._lifts = lifts[:-1], lifts[np.minimum(steps + 1 + _STRIDE, _STEPS)]

    def may_go_on(self, ink: Traces, is_lifted: bool) -> bool:
        """`ink` is one sample. If it `is_lifted`, only a gesture of more touches can go on from it."""
        touches, fingers = ink.contacts[0]
        is_longer = (self._touches >= touches + is_lifted) & (self._fingers >= fingers)
        if not is_longer.any():
            return False
        if not ink.points.any():
            return bool((is_longer & self._is_tap).any())
        if fingers > 1 and touches == 1 and not is_lifted:  # the mean path of a pinch is noise
            return True
        headings = _unit(np.diff(ink.points[..., self._marks[::_STRIDE]]))[0]
        costs = 1 - np.tensordot(headings, self._headings[is_longer], (0, 1)).transpose(0, 2, 1)
        costs[-1] *= _LAST_STRIDE_WEIGHT  # so that a turn away shows at once
        is_similar = _min_totals(costs) <= _MAX_MEAN_COST * len(costs)
        before, soon = (lifts[:, is_longer] for lifts in self._lifts)
        return bool((is_similar & (before < touches) & (soon >= touches - 1 + is_lifted)).any())


def _unit(vectors: Floats) -> Floats:
    """Of (path, x or y, step)."""
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def _min_totals(costs: Floats) -> Floats:
    """From (stride, step, atom) to (step, atom): the cost of the best alignment that ends at each step."""
    totals: Floats = np.full(costs.shape[1:], np.inf, np.float32)
    totals[:_STRIDE] = costs[0, :_STRIDE]
    for cost in costs[1:]:
        for _ in range(_MAX_ADVANCE):
            totals[1:] = np.minimum(totals[1:], totals[:-1])
        totals += cost
    return totals
