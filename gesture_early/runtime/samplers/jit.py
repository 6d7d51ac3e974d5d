"""The runtime's samplers compiled with numba, so that training gets the same steps as a device."""

import numba
import numpy as np
from numba.experimental import jitclass

from gesture_early.data.pointer_events import DOWN, PHASE, POINTER, UP, EventTable, T, X, Y
from gesture_early.runtime.samplers.image_sampler import ImageSampler
from gesture_early.runtime.samplers.step_sampler import StepSampler

_POINTS = numba.types.List(numba.complex128)
_COMMON_FIELDS = {
    "steps": numba.float32[:, ::1],
    "count": numba.int64,
    "active_pointer": numba.float64,
    "is_reset": numba.boolean,
    "pointers": numba.types.List(numba.float64),
    "positions": _POINTS,
}
_STEP_FIELDS = _COMMON_FIELDS | {
    "origin": numba.complex128,
    **dict.fromkeys(("step_length", "step_time", "position_time", "target_time"), numba.float64),
    **dict.fromkeys(("down_positions", "anchors", "targets"), _POINTS),
    **dict.fromkeys(("has_reported", "has_travelled"), numba.types.List(numba.boolean)),
}
_IMAGE_FIELDS = _COMMON_FIELDS | {
    "corner": numba.complex128,
    "has_pending_ink": numba.boolean,
    "pixel_frames": numba.int64[:, ::1],
    **dict.fromkeys(("size", "window", "substeps_per_step", "frame", "substep_count"), numba.int64),
    **dict.fromkeys(("scale", "substep_length", "path_length"), numba.float64),
}
_CompiledSampler = jitclass(type("CompiledSampler", (StepSampler,), {}), _STEP_FIELDS)
_CompiledImageSampler = jitclass(type("CompiledImageSampler", (ImageSampler,), {}), _IMAGE_FIELDS)


@numba.njit(nogil=True)
def _run_sampler(sampler: StepSampler | ImageSampler, events: EventTable) -> tuple[np.ndarray, np.ndarray]:
    """Returns a compiled sampler's steps, (steps, step_size), and the index of each step's event."""
    capacity, step_size = sampler.steps.shape
    steps, event_indices = np.empty((4 * capacity, step_size), np.float32), np.empty(4 * capacity, np.int64)
    total = 0
    for row in range(len(events)):
        if total + capacity > len(steps):
            steps = np.concatenate((steps, steps))
            event_indices = np.concatenate((event_indices, event_indices))
        sampler.steps = steps[total:]  # written in place, as images are large
        phase, pointer = int(events[row, PHASE]), events[row, POINTER]
        count = sampler.feed(phase, pointer, events[row, X], events[row, Y], events[row, T])
        event_indices[total : total + count] = row
        total += count
    return steps[:total], event_indices[:total]


@numba.njit(nogil=True, cache=True)
def sample_steps(events: EventTable, step_length: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns the `fast` preset's steps, (steps, STEP_SIZE), and the index of each step's event."""
    return _run_sampler(_CompiledSampler(step_length), events)


@numba.njit(nogil=True)
def sample_images(
    events: EventTable, step_length: float, image_size: int, step_pixels: float, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the `paper` preset's steps, and the index of each step's event."""
    return _run_sampler(_CompiledImageSampler(step_length, image_size, step_pixels, window), events)


def sample_steps_in_worker(step_length: float, events: EventTable) -> tuple[np.ndarray, np.ndarray]:
    """Wraps `sample_steps` for workers: a plain function pickles by name, so numba's cache is used."""
    return sample_steps(events, step_length)


@numba.njit(nogil=True, cache=True)
def estimate_step_count(events: EventTable, step_length: float) -> float:
    """Returns a fast underestimate of the number of steps that `events` produce."""
    anchors = np.zeros(16, np.complex128)
    step_count, contact_count = 0.0, 0
    for row in range(len(events)):
        slot, point = int(events[row, POINTER]) % len(anchors), complex(events[row, X], events[row, Y])
        if events[row, PHASE] == DOWN:
            contact_count += 1
            step_count += 1
            anchors[slot] = point
        elif abs(point - anchors[slot]) > step_length:
            step_count += 0.9 * abs(point - anchors[slot]) / step_length / max(contact_count, 1)
            anchors[slot] = point
        if events[row, PHASE] == UP:
            contact_count -= 1
    return step_count
