"""The paper's representation: an image of the ink each time the contacts have moved θ in total."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from gesture_early.data.pointer_events import CANCEL, DOWN, IDLE, MOVE, UP
from gesture_early.errors import InputError
from gesture_early.runtime.layout import HEADER_SIZE
from gesture_early.runtime.manifest import check_range
from gesture_early.runtime.samplers.step_sampler import MAX_CONTACTS

INK_CHANNEL, FINGER_CHANNEL = range(2)
IMAGE_CHANNELS = 2
MARGIN_PIXELS = 2
MAX_MOVES_PER_EVENT = 64
_MAX_COORDINATE = 1e12
_EPSILON = 1e-7  # a line of exactly n step lengths gives n steps despite rounding


@dataclass(frozen=True)
class ImageSettings:
    """The defaults are the paper's, for multi-touch gestures."""

    image_size: int = 40
    step_pixels: float = 1.5
    """θ in pixels. With the manifest's step length, which is θ in input units, it gives the scale."""
    window: int = 0
    """ψ: the number of steps of ink in an image. With 0, all the ink since the last pointer-up."""

    def __post_init__(self) -> None:
        check_range("image_size", self.image_size, 8, 128)
        check_range("window", self.window, 0)
        if not 0 < self.step_pixels <= self.image_size:
            raise InputError(f"step_pixels must be above 0 and at most image_size, got {self.step_pixels}")

    @classmethod
    def from_mapping(cls, settings: Mapping[str, Any]) -> Self:
        """Reads a manifest's `settings`. Raises InputError if any field is missing or invalid."""
        try:
            return cls(**{field.name: settings[field.name] for field in fields(cls)})
        except (KeyError, TypeError) as error:
            raise InputError(f"the model's image settings are invalid ({error})") from None


class ImageSampler:
    """A sampler whose steps are a header followed by a flattened (y, x, channel) image.

    Training compiles this class with numba, so it uses only lists, numbers and arrays.
    Positions are complex numbers, x + iy, in pixels. Ink is drawn in substeps of at most one pixel.
    """

    def __init__(self, step_length: float, image_size: int, step_pixels: float, window: int) -> None:
        self.size = image_size
        self.window = window
        self.scale = step_pixels / step_length
        self.substeps_per_step = math.ceil(step_pixels)
        self.substep_length = step_pixels / self.substeps_per_step
        step_size = HEADER_SIZE + image_size * image_size * IMAGE_CHANNELS
        self.steps = np.zeros((MAX_MOVES_PER_EVENT + 2, step_size), np.float32)
        self.count = 0
        self.active_pointer = math.nan  # the pointer of the last pointer-down or step
        # Sliced to empty, because numba can't infer the type of [].
        self.pointers = [0.0][:0]
        self.positions = [0j][:0]
        self.pixel_frames = np.zeros((image_size, image_size), np.int64)  # each pixel's latest frame, or 0
        self.frame = 1
        self.corner = 0j  # of the viewport
        self.is_reset = True
        self.has_pending_ink = False
        self.substep_count = 0  # since the last step
        self.path_length = 0.0  # in pixels, since the last substep

    def feed(self, phase: int, pointer: float, x: float, y: float, _t: float) -> int:
        self.count = 0
        if phase == IDLE:
            self._clear_image(IDLE)
            return self.count
        point = complex(
            min(max(x * self.scale, -_MAX_COORDINATE), _MAX_COORDINATE),
            min(max(y * self.scale, -_MAX_COORDINATE), _MAX_COORDINATE),
        )
        if phase == DOWN:
            self._add_contact(pointer, point)
        elif pointer in self.pointers:  # any other pointer is hovering
            index = self.pointers.index(pointer)
            if phase != CANCEL:  # browsers send no position with a cancel
                self._move_contact(index, point)
            if phase != MOVE:
                self._release_contact(index, phase)
        return self.count

    def _add_contact(self, pointer: float, point: complex) -> None:
        if pointer in self.pointers:  # its `up` event is missing
            self._release_contact(self.pointers.index(pointer), UP)
        if len(self.pointers) == MAX_CONTACTS:
            self._release_contact(0, UP)
        self.pointers.append(pointer)
        self.positions.append(point)
        self.active_pointer = pointer
        self._draw_pixel(point)

    def _move_contact(self, index: int, target: complex) -> None:
        """Moves contact `index` to `target`, drawing its path and writing an image every θ."""
        while self.count < MAX_MOVES_PER_EVENT:  # more is a device glitch: skip the remaining distance
            remaining, to_substep = target - self.positions[index], self.substep_length - self.path_length
            if abs(remaining) < to_substep - _EPSILON * self.substep_length:
                self.path_length += abs(remaining)
                break
            self.positions[index] += remaining * (to_substep / max(abs(remaining), to_substep))
            self.path_length = 0.0
            self.substep_count += 1
            self._draw_pixel(self.positions[index])
            if self.substep_count == self.substeps_per_step:
                self.active_pointer = self.pointers[index]
                self._write_image()
        self.positions[index] = target

    def _release_contact(self, index: int, phase: int) -> None:
        is_last = len(self.pointers) == 1
        if is_last and phase == UP and (self.has_pending_ink or self.path_length > _EPSILON):
            self._draw_pixel(self.positions[index])
            self._write_image()  # otherwise a dot would appear in no image
        self.pointers.pop(index)
        self.positions.pop(index)
        if is_last or phase == CANCEL:
            self._clear_image(phase)

    def _draw_pixel(self, point: complex) -> None:
        """Draws one pixel, after the smallest viewport shift that keeps it out of the margin."""
        if self.is_reset:
            center = self.size // 2 + 0.5
            self.corner, self.is_reset = point - complex(center, center), False
        row, column = self._to_pixel(point)
        max_index = self.size - 1 - MARGIN_PIXELS
        row_shift = row - min(max(row, MARGIN_PIXELS), max_index)
        column_shift = column - min(max(column, MARGIN_PIXELS), max_index)
        if row_shift or column_shift:
            self._shift_viewport(row_shift, column_shift)
        self.pixel_frames[row - row_shift, column - column_shift] = self.frame
        self.has_pending_ink = True

    def _to_pixel(self, point: complex) -> tuple[int, int]:
        """Returns the (row, column) of `point` in the viewport."""
        offset = point - self.corner
        return math.floor(offset.imag + _EPSILON), math.floor(offset.real + _EPSILON)

    def _shift_viewport(self, row_shift: int, column_shift: int) -> None:
        self.corner += complex(column_shift, row_shift)
        shifted = np.zeros_like(self.pixel_frames)
        height, width = self.size - abs(row_shift), self.size - abs(column_shift)
        if height > 0 and width > 0:
            overlap = self.pixel_frames[max(row_shift, 0) :, max(column_shift, 0) :][:height, :width]
            shifted[max(-row_shift, 0) :, max(-column_shift, 0) :][:height, :width] = overlap
        self.pixel_frames = shifted

    def _write_image(self) -> None:
        image = self._write_step(MOVE)[HEADER_SIZE:].reshape((self.size, self.size, IMAGE_CHANNELS))
        for position in self.positions:
            row, column = self._to_pixel(position)
            if 0 <= row < self.size and 0 <= column < self.size:
                self.pixel_frames[row, column] = self.frame
                image[row, column, FINGER_CHANNEL] = 1
        expired_frame = max(self.frame - self.window, 0) if self.window else 0
        image[:, :, INK_CHANNEL] = self.pixel_frames > expired_frame
        self.frame += 1

    def _clear_image(self, kind: int) -> None:
        """Writes a black frame and erases the ink. UP keeps the viewport, so that strokes stay aligned."""
        self._write_step(kind)
        self.pixel_frames.fill(0)
        self.path_length = 0.0
        self.is_reset = self.is_reset or kind >= CANCEL

    def _write_step(self, kind: int) -> np.ndarray:
        """Appends and returns a step that is zero except for the flag of phase `kind`."""
        step = self.steps[self.count]
        self.count += 1
        step.fill(0)
        step[kind] = 1
        self.substep_count, self.has_pending_ink = 0, False
        return step


def make_image_sampler(step_length: float, settings: Mapping[str, Any]) -> ImageSampler:
    """Creates a sampler from a manifest's `step_length` and `settings`."""
    image = ImageSettings.from_mapping(settings)
    return ImageSampler(step_length, int(image.image_size), image.step_pixels, image.window)
