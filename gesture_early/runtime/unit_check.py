"""Detects input in other units than the model's, on which a recogniser would silently emit no events."""

import math
import warnings
from itertools import pairwise
from statistics import median

_MOVES_PER_CHECK = 8
_STROKES_TO_CHECK = 3
_MIN_GAP_MS = 0.1  # no device reports 10,000 times a second
_MAX_MOVE_DISTANCE = 50  # in step lengths
_MAX_NORMALIZED = 1.5  # coordinates from 0 to 1 may overshoot slightly


class UnitChecker:
    """Checks a recogniser's first strokes, and warns at most once. `step_length` is in the input's units."""

    def __init__(self, step_length: float, idle_ms: float) -> None:
        self._step_length, self._idle_ms = step_length, idle_ms
        self.is_active = True
        self._pointer: int | None = None  # of the stroke to check
        self._points: list[tuple[float, float, float]] = []
        self._remaining_strokes = _STROKES_TO_CHECK
        self._max_coordinate = 0.0

    def record_event(self, phase: str, x: float, y: float, t: float, pointer: int) -> None:
        """Records a pointer event, and checks its stroke's units once that has _MOVES_PER_CHECK moves."""
        if phase == "down":
            self._pointer, self._points = pointer, [(x, y, t)]
        elif phase == "move" and pointer == self._pointer and (x, y) != self._points[-1][:2]:
            self._max_coordinate = max(self._max_coordinate, abs(x), abs(y))
            self._points.append((x, y, t))
            if len(self._points) > _MOVES_PER_CHECK:
                self._pointer, self._remaining_strokes = None, self._remaining_strokes - 1
                problem = self._find_problem()
                self.is_active = problem is None and self._remaining_strokes > 0
                if problem:
                    warnings.warn(f"gesture-early can't recognise this input: {problem}", stacklevel=3)

    def _find_problem(self) -> str | None:
        """Returns a warning message if the stroke's times or coordinates seem to be in other units."""
        gaps_ms = [end[2] - start[2] for start, end in pairwise(self._points)]
        distance = median(math.dist(start[:2], end[:2]) for start, end in pairwise(self._points))
        gap_ms = median([gap for gap in gaps_ms if gap > 0] or [math.nan])  # timestamps may be equal
        if gap_ms >= self._idle_ms and sum(gaps_ms) >= _MOVES_PER_CHECK * self._idle_ms:
            return f"its points are {gap_ms:g} apart in time, as in microseconds. Give t in milliseconds."
        if all(0 < gap < _MIN_GAP_MS for gap in gaps_ms):
            return f"its points are {gap_ms:g} apart in time, as in seconds. Give t in milliseconds."
        remedy = "Give x and y in the units that the model was trained in, or set `scale` to convert them."
        advice = f"one step is {self._step_length:.3g} long. {remedy}"
        if self._max_coordinate <= _MAX_NORMALIZED < self._step_length and distance < 0.1:
            return f"x and y seem to run from 0 to 1, and {advice}"
        if distance > _MAX_MOVE_DISTANCE * self._step_length:
            return f"its points are {distance:.3g} apart, and {advice}"
        return None
