"""Resamples pointer events to steps of equal length, so that a shape gives the same steps at any speed.

Training compiles this class with numba, so it uses only lists, numbers and one array.
Positions are complex numbers, x + iy, in step lengths.
"""

import math

import numpy as np

from gesture_early.data.pointer_events import CANCEL, DOWN, IDLE, MOVE, UP
from gesture_early.runtime.layout import CONTACT_ROWS, CONTACT_SIZE, DURATION, HEADER_SIZE, STEP_SIZE

MAX_CONTACTS = 16
MAX_MOVES_PER_EVENT = 256
_MAX_COORDINATE = 1e12  # keeps squared distances finite
_MAX_OFFSET = 1e3
_MAX_TIME_MS = 1e300  # keeps differences finite
_MAX_STEP_DURATION_MS = 1e4
_STEP_DISTANCE = 1 - 1e-7  # a line of exactly n step lengths gives n steps despite rounding


class StepSampler:
    """Emits a step when any contact is one step length from its anchor, its position at the last step.

    The distance is Euclidean, so a resting contact's jitter never accumulates. `feed` writes steps to the
    first rows of `steps` and returns their count. Contacts are ordered most recently active first.
    """

    def __init__(self, step_length: float) -> None:
        self.step_length = step_length
        self.steps = np.zeros((MAX_MOVES_PER_EVENT + 2, STEP_SIZE), np.float32)
        self.count = 0
        self.active_pointer = math.nan  # the pointer of the last step, unless it seems to be resting
        self.origin = 0j  # the position of the last step
        self.is_reset = True
        self.step_time = self.position_time = self.target_time = 0.0
        # Sliced to empty, because numba can't infer the type of [].
        self.pointers = [0.0][:0]
        self.down_positions = [0j][:0]
        self.anchors = [0j][:0]
        self.positions = [0j][:0]
        self.targets = [0j][:0]
        self.has_reported = [False][:0]
        self.has_travelled = [False][:0]

    def feed(self, phase: int, pointer: float, x: float, y: float, t: float) -> int:
        self.count = 0
        if phase == IDLE:
            self._move_to_targets()
            self._write_step(IDLE, -1)
            return self.count
        point = complex(
            min(max(x / self.step_length, -_MAX_COORDINATE), _MAX_COORDINATE),
            min(max(y / self.step_length, -_MAX_COORDINATE), _MAX_COORDINATE),
        )
        t = min(max(t, -_MAX_TIME_MS), _MAX_TIME_MS)
        if phase == DOWN:
            self._add_contact(pointer, point, t)
        elif pointer in self.pointers:  # any other pointer is hovering
            if phase != CANCEL:  # browsers send no position with a cancel
                self._update_target(pointer, point, t)
            if phase != MOVE:
                self._release_contact(pointer, phase)
        return self.count

    def _add_contact(self, pointer: float, point: complex, t: float) -> None:
        if pointer in self.pointers:  # its `up` event is missing
            self._release_contact(pointer, UP)
        self._move_to_targets()
        self.position_time = self.target_time = t
        if len(self.pointers) == MAX_CONTACTS:
            self._remove_contact(MAX_CONTACTS - 1)
        self.pointers.append(pointer)
        self.down_positions.append(point)
        self.anchors.append(point)
        self.positions.append(point)
        self.targets.append(point)
        self.has_reported.append(False)
        self.has_travelled.append(False)
        self._write_step(DOWN, len(self.pointers) - 1)

    def _release_contact(self, pointer: float, phase: int) -> None:
        """Writes the step for an UP or CANCEL `phase`, and removes the contact."""
        self._move_to_targets()
        index = self.pointers.index(pointer)
        # Operating systems cancel a resting palm, which must not cancel another contact's gesture.
        is_palm = len(self.pointers) > 1 and not self.has_travelled[index]
        self._write_step(UP if is_palm else phase, index)
        self._remove_contact(0)

    def _update_target(self, pointer: float, point: complex, t: float) -> None:
        """Sets a contact's target. Moves all contacts together, once each has reported or one repeats."""
        if self.has_reported[self.pointers.index(pointer)]:
            self._move_to_targets()
        index = self.pointers.index(pointer)
        self.targets[index], self.target_time = point, t
        self.has_reported[index] = True
        if abs(point - self.down_positions[index]) >= 1:
            self.has_travelled[index] = True
        if False not in self.has_reported:
            self._move_to_targets()

    def _move_to_targets(self) -> None:
        """Moves every contact to its target, and writes the steps on the way."""
        contacts = range(len(self.pointers))
        while True:
            active_index, fraction = -1, 2.0
            for i in contacts:
                if abs(self.targets[i] - self.anchors[i]) >= _STEP_DISTANCE:
                    candidate = self._solve_step_fraction(i)
                    if candidate < fraction - 1e-9:
                        active_index, fraction = i, candidate
            if active_index < 0:
                break
            if self.count >= MAX_MOVES_PER_EVENT:  # a device glitch: skip the remaining distance
                for i in contacts:
                    self.anchors[i] = self.targets[i]
                break
            for i in contacts:
                self.positions[i] += fraction * (self.targets[i] - self.positions[i])
            self.position_time += fraction * (self.target_time - self.position_time)
            self._write_step(MOVE, active_index)
        self.position_time = self.target_time
        for i in contacts:
            self.positions[i] = self.targets[i]
            self.has_reported[i] = False

    def _solve_step_fraction(self, i: int) -> float:
        """Returns the fraction of the way to its target at which contact `i` is one step from its anchor."""
        moved, remaining = self.positions[i] - self.anchors[i], self.targets[i] - self.positions[i]
        a = remaining.real**2 + remaining.imag**2 + 1e-30
        b = moved.real * remaining.real + moved.imag * remaining.imag
        c = moved.real**2 + moved.imag**2 - 1
        return min((math.sqrt(max(b * b - a * c, 0.0)) - b) / a, 1.0)

    def _write_step(self, kind: int, active_index: int) -> None:
        """Writes a step of phase `kind`, caused by the contact at `active_index`, or by none with -1."""
        if active_index > 0:
            self._move_to_front(active_index)
        if self.is_reset and self.pointers:
            self.origin = self.positions[0]
        step = self.steps[self.count]
        self.count += 1
        step.fill(0)
        step[kind] = 1
        if not self.is_reset:
            step[DURATION] = min(max(self.position_time - self.step_time, 0.0), _MAX_STEP_DURATION_MS)
        self.step_time = self.position_time
        for i in range(len(self.pointers)):
            if i < CONTACT_ROWS:
                offset, movement = self.positions[i] - self.origin, self.positions[i] - self.anchors[i]
                if abs(offset) > _MAX_OFFSET:
                    offset *= _MAX_OFFSET / abs(offset)
                is_jitter = i > 0 and not self.has_travelled[i] and abs(movement) < 0.5
                if is_jitter or abs(movement) > 2:  # over 2 only if float64 can't resolve a step
                    movement = 0j
                row = HEADER_SIZE + i * CONTACT_SIZE
                step[row], step[row + 1] = offset.real, offset.imag
                step[row + 2], step[row + 3] = movement.real, movement.imag
                step[row + 4] = 1
            self.anchors[i] = self.positions[i]
        if active_index >= 0:
            is_drawing = self.has_travelled[0] or len(self.pointers) == 1
            self.active_pointer, self.origin = self.pointers[0] if is_drawing else math.nan, self.positions[0]
        self.is_reset = kind >= CANCEL

    def _move_to_front(self, i: int) -> None:
        self.pointers.insert(0, self.pointers.pop(i))
        for points in (self.down_positions, self.anchors, self.positions, self.targets):
            points.insert(0, points.pop(i))
        for flags in (self.has_reported, self.has_travelled):
            flags.insert(0, flags.pop(i))

    def _remove_contact(self, i: int) -> None:
        self.pointers.pop(i)
        for points in (self.down_positions, self.anchors, self.positions, self.targets):
            points.pop(i)
        for flags in (self.has_reported, self.has_travelled):
            flags.pop(i)
