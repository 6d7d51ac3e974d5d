"""Keeps the last few touches of a stream, in bounded memory."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from gesture_early.data.pointer_events import CANCEL, DOWN, MOVE
from gesture_early.data.recording import MAX_MAGNITUDE, Stroke
from gesture_early.runtime.samplers.step_sampler import MAX_CONTACTS, StepSampler

LONGEST_GAP_MS = 2000.0
"""Between two strokes of one gesture."""
_MAX_TOUCHES = 12
"""The most touches in a row that are tried as one gesture."""
_POINTS_PER_STEP = 8
_MAX_POINTS = 4096
_TOGETHER_MS = 250.0
"""Fingers that land within this time of each other belong to one gesture."""

Touch = Sequence[Stroke]
"""The strokes from a first finger's landing to the last one's lift."""


class Change(Enum):
    NONE = auto()
    LIFTED = auto()
    CANCELLED = auto()


@dataclass
class _Contact:
    points: deque[tuple[float, float, float]]
    landed_at: float
    is_resting: bool = False


def start_of(touch: Touch) -> float:
    return float(min(stroke[0, 2] for stroke in touch))


def end_of(touch: Touch) -> float:
    return float(max(stroke[-1, 2] for stroke in touch))


def middle_of(touch: Touch) -> float:
    return (start_of(touch) + end_of(touch)) / 2


class RecentInk:
    """Leaves out resting contacts: a palm, or a finger whose `up` was lost.

    A contact rests once a stroke has been made apart from it, and stops resting when it draws.
    The step cutter says which contacts draw, and which cancels are only of a palm.
    """

    def __init__(self, step_length: float) -> None:
        self._cutter = StepSampler(step_length)
        self._min_move = step_length / _POINTS_PER_STEP
        self._finished: deque[Touch] = deque(maxlen=_MAX_TOUCHES)
        self._lifted: deque[Stroke] = deque(maxlen=4 * MAX_CONTACTS)
        self._down: dict[float, _Contact] = {}

    def feed(self, phase: int, pointer: float, x: float, y: float, t: float) -> Change:
        count = self._cutter.feed(phase, pointer, x, y, t)
        if phase == DOWN:
            return self._land(pointer, x, y, t)
        contact = self._down.get(pointer)
        if contact is None:
            return Change.NONE
        if phase == CANCEL:
            del self._down[pointer]
            if not self._cutter.steps[count - 1, CANCEL]:
                return self._finish_touch()
            self.clear()
            return Change.CANCELLED
        last_x, last_y, last_t = contact.points[-1]
        if phase != MOVE or math.hypot(x - last_x, y - last_y) >= self._min_move:
            contact.points.append((x, y, max(t, last_t)))
        if phase != MOVE:
            return self._lift(pointer)
        contact.is_resting = contact.is_resting and not self._has_travelled(pointer)
        return Change.NONE

    @property
    def is_touched(self) -> bool:
        return not all(contact.is_resting for contact in self._down.values())

    def touches(self) -> list[Touch]:
        """Oldest first, and with the one in progress."""
        drawing = (*self._lifted, *(_stroke(each) for each in self._down.values() if not each.is_resting))
        return [*self._finished, drawing] if drawing else [*self._finished]

    def pause(self, t: float) -> None:
        """After a pause, fingers that never moved are resting. If nothing else was drawn, they pressed."""
        awake = {pointer: contact for pointer, contact in self._down.items() if not contact.is_resting}
        still = [contact for pointer, contact in awake.items() if not self._has_travelled(pointer)]
        is_press = len(still) == len(awake) and not self._lifted
        for contact in still:
            contact.is_resting = True
            if is_press:
                x, y, last_t = contact.points[-1]
                self._lifted.append(np.vstack([_stroke(contact), (x, y, max(t, last_t))]))
        self._finish_touch()

    def forget_until(self, t: float) -> None:
        while self._finished and end_of(self._finished[0]) <= t:
            self._finished.popleft()

    def clear(self) -> None:
        """Forgets the ink. Fingers that are down start afresh."""
        self._finished.clear()
        self._lifted.clear()
        for pointer, contact in self._down.items():
            self._cutter.feed(DOWN, pointer, *contact.points[-1])
            contact.points, contact.is_resting = deque([contact.points[-1]], _MAX_POINTS), True

    def _has_travelled(self, pointer: float) -> bool:
        return self._cutter.has_travelled[self._cutter.pointers.index(pointer)]

    def _land(self, pointer: float, x: float, y: float, t: float) -> Change:
        earlier = self._down.pop(pointer, None)  # if so, its `up` never came
        if earlier and not earlier.is_resting:
            self._lifted.append(_stroke(earlier))
        self._down = {each: contact for each, contact in self._down.items() if each in self._cutter.pointers}
        for other in self._down.values():
            other.is_resting = other.is_resting or abs(t - other.landed_at) > _TOGETHER_MS
        change = self._finish_touch()
        if self._finished and not 0 <= t - end_of(self._finished[-1]) <= LONGEST_GAP_MS:
            self._finished.clear()
        self._down[pointer] = _Contact(deque([(x, y, t)], _MAX_POINTS), t)
        return change

    def _lift(self, pointer: float) -> Change:
        lifted = self._down.pop(pointer)
        if not lifted.is_resting:
            self._lifted.append(_stroke(lifted))
            for each, other in self._down.items():
                if other.landed_at - lifted.landed_at > _TOGETHER_MS and not self._has_travelled(each):
                    other.is_resting = True
        return self._finish_touch()

    def _finish_touch(self) -> Change:
        if not self._lifted or self.is_touched:
            return Change.NONE
        self._finished.append(tuple(self._lifted))
        self._lifted.clear()
        return Change.LIFTED


def _stroke(contact: _Contact) -> Stroke:
    return np.array(contact.points, np.float64).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
