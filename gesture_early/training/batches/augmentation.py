"""Data augmentation that simulates other writers and input devices."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
from numpy.random import Generator

from gesture_early.data.geometry import compute_arc_lengths, measure_box_size, to_polyline
from gesture_early.data.pointer_events import DOWN, MOVE, PHASE, POINTER, EventTable, T
from gesture_early.data.recording import Stroke
from gesture_early.data.streams import Clip
from gesture_early.training.batches.device_noise import add_tremor, simulate_lost_contact

_MAX_END_CHANGE, _MAX_OVERSHOOT = 0.08, 0.25  # fractions of a stroke
_MAX_CLOSING_GAP = 0.3  # distance between a closed stroke's ends / box size
_NOISE_SIZE = 64
_TRACKED_POINTERS = 16
_MIN_STRAIGHTNESS = 0.9  # end-to-end distance / path length


@dataclass(frozen=True)
class Augmentation:
    """Angles and log scales are standard deviations; `*_share` are probabilities. The defaults are no-ops."""

    stream_rotation_degrees: float = 0.0
    stream_scales: tuple[float, ...] = (1.0,)
    """One is sampled for each stream."""
    stream_log_scale: float = 0.0
    odd_size_share: float = 0.0
    """Streams whose log scale is uniform over `odd_log_sizes`, instead of normal."""
    odd_log_sizes: tuple[float, ...] = (0.85, 0.85)
    """Range of that log scale: (magnitude below 0, magnitude above 0)."""
    smallest_size: float = 0.0
    """Minimum gesture size, as a fraction of its class's median size."""
    rotation_degrees: float = 0.0
    log_scale: float = 0.0
    distortion: float = 0.0
    """Strength of per-gesture stretch, shear, bend and drift. 1 approximates inter-writer variation."""
    bow: float = 0.0
    """Arc height added to a straight stroke, as a fraction of its length."""
    loose_end_share: float = 0.0
    """Gestures whose ends are trimmed or extended by a hook."""
    reorder_share: float = 0.0
    """Multi-stroke gestures with a random stroke order and direction."""
    stagger_share: float = 0.0
    """Multi-touch gestures with perturbed pointer-down and pointer-up times."""
    finger_lag: float = 0.04
    """Standard deviation of a staggered finger's time offset, as a fraction of its duration."""
    poor_device_share: float = 0.0
    """Streams with sensor jitter; independently, with a low sampling rate, and with clock noise."""
    most_jitter: float = 0.2
    """Maximum amplitude of jitter and tremor, in step lengths."""
    pace_wobble: float = 0.0
    """Mean of the exponentially distributed strength of speed variation within a stream."""
    even_pace_share: float = 0.0
    """Streams with constant speed, as from a script or a device without usable timestamps."""
    aimless_pace_share: float = 0.0
    """Streams with only random speed variation, so that not slowing at corners doesn't imply background."""
    retimed_share: float = 0.0
    """Real segments whose durations are replaced by the timing model's, like synthetic background."""
    stall_share: float = 0.0
    """Streams with random stalls of the hand or the device."""
    coarse_clock_share: float = 0.0
    """Streams with quantized timestamps, so that several points have the same time."""
    tremor_share: float = 0.0
    lost_contact_share: float = 0.0
    """Gestures in which the sensor briefly loses a contact."""
    longer_press_share: float = 0.0
    broken_off_share: float = 0.0
    """Gestures that are abandoned, scribbled out or given a different ending."""
    resting_share: float = 0.0
    off_centre_share: float = 0.0
    """Lifted streams whose gestures are at random offsets instead of centred."""
    idle_share: float = 0.0
    """Pointer-ups between gestures that are followed by an idle event."""


class StreamStyle(NamedTuple):
    """Augmentation parameters common to one stream. `period_ms` is the sampling period, or 0 to keep it."""

    rotation: complex
    scale: float
    jitter: float
    tremor: float
    period_ms: float


def sample_style(augmentation: Augmentation, step_length: float, rng: Generator) -> StreamStyle:
    scale = augmentation.stream_scales[rng.integers(len(augmentation.stream_scales))]
    poor_device = augmentation.poor_device_share
    probabilities = augmentation.odd_size_share, poor_device, poor_device, augmentation.tremor_share
    is_extreme_size, has_jitter, has_low_rate, has_tremor = rng.random(4) < probabilities
    if is_extreme_size:
        log_scale = rng.uniform(-augmentation.odd_log_sizes[0], augmentation.odd_log_sizes[-1])
    else:
        log_scale = rng.normal(0, augmentation.stream_log_scale)
    angle = math.radians(rng.normal(0, augmentation.stream_rotation_degrees))
    jitter = rng.uniform(0, augmentation.most_jitter) * step_length if has_jitter else 0.0
    tremor = rng.uniform(0, augmentation.most_jitter) * step_length if has_tremor else 0.0
    period_ms = rng.uniform(15, 45) if has_low_rate else 0.0
    return StreamStyle(cmath.rect(1, angle), scale * math.exp(log_scale), jitter, tremor, period_ms)


def distort_clip(clip: Clip, augmentation: Augmentation, style: StreamStyle, rng: Generator) -> Clip:
    """Returns a copy of `clip` with a random warp and the transform and device noise of `style`."""
    noise = rng.standard_normal(_NOISE_SIZE)
    log_scale, degrees = noise[-1] * augmentation.log_scale, noise[-2] * augmentation.rotation_degrees
    transform = style.rotation * style.scale * cmath.exp(complex(log_scale, math.radians(degrees)))
    events = _downsample_events(clip.events, style.period_ms) if style.period_ms else clip.events
    events = _warp_events(events, noise, augmentation.distortion, rng.normal(0, augmentation.bow), transform)
    if style.tremor:
        add_tremor(events, style.tremor, rng)
    if style.jitter:
        events[:, :2] += rng.normal(0, style.jitter, (len(events), 2))
    if rng.random() < augmentation.lost_contact_share:
        events = simulate_lost_contact(events, rng)
    return Clip(events, clip.can_join_unbroken)


def reorder_strokes(strokes: Sequence[Stroke], rng: Generator) -> list[Stroke]:
    """Returns the strokes in a random order, with some reversed, and retimed to be sequential."""
    order = rng.permutation(len(strokes)) if rng.random() < 0.7 else range(len(strokes))
    reordered, start_ms = [], 0.0
    for index in order:
        stroke = strokes[index][:: -1 if rng.random() < 0.3 else 1].copy()
        stroke[:, 2] = start_ms + np.abs(stroke[:, 2] - stroke[0, 2])
        start_ms = stroke[-1, 2] + 200
        reordered.append(stroke)
    return reordered


def perturb_ends(stroke: Stroke, rng: Generator) -> Stroke:
    """Randomly trims each end of `stroke`, or adds the hook of a pen that is moving at pen-down or pen-up.

    A closed shape may stop at its start point or overshoot it.
    """
    if rng.random() < 0.5 and (end := _find_closing_index(stroke)):
        overshoot = stroke[: int(rng.uniform(0, _MAX_OVERSHOOT) * len(stroke)) + 1]
        stroke = np.vstack([stroke[: end + 1], overshoot[1:] - overshoot[0] + stroke[end]])
    for _ in range(2):
        arc_lengths = compute_arc_lengths(to_polyline(stroke))
        extension = rng.uniform(-_MAX_END_CHANGE, _MAX_END_CHANGE) * arc_lengths[-1] * (rng.random() < 0.6)
        if extension > 0:
            hook = cmath.rect(extension, rng.uniform(0, 2 * np.pi))
            stroke = np.vstack([stroke[0] + (hook.real, hook.imag, stroke[0, 2] - stroke[1, 2]), stroke])
        elif extension < 0:
            stroke = stroke[np.searchsorted(arc_lengths, -extension, "right") - 1 :]
        stroke = stroke[::-1]
    return stroke


def _find_closing_index(stroke: Stroke) -> int | None:
    """Index at which `stroke` returns near its start with a similar heading, or None."""
    path, max_gap = to_polyline(stroke), _MAX_CLOSING_GAP * measure_box_size([stroke])
    tail_start, span = int((1 - _MAX_OVERSHOOT) * len(path)), len(path) // 8 + 1
    closing_index = tail_start + int(np.argmin(np.abs(path[tail_start:] - path[0])))
    if closing_index < span or abs(path[closing_index] - path[0]) > max_gap:
        return None
    turn = np.angle((path[span] - path[0]) * np.conj(path[closing_index] - path[closing_index - span]))
    return closing_index if abs(turn) < np.pi / 2 else None


def shift_contacts(strokes: Sequence[Stroke], lag: float, rng: Generator) -> list[Stroke]:
    """Shuffles simultaneous strokes, trims their ends, and shifts each by about `lag` of its duration."""
    staggered = []
    for index in rng.permutation(len(strokes)):
        stroke = strokes[index]
        start_trim, end_trim = (np.minimum(rng.exponential(0.06, 2), 0.3) * len(stroke)).astype(int)
        lag_ms = rng.normal(0, lag * (stroke[-1, 2] - stroke[0, 2]))
        staggered.append(stroke[start_trim : len(stroke) - end_trim] + np.array([0, 0, lag_ms]))
    return staggered


@numba.njit(nogil=True, cache=True)
def _downsample_events(events: EventTable, period_ms: float) -> EventTable:
    """Keeps at most one move event per pointer and `period_ms`."""
    mask = np.ones(len(events), np.bool_)
    last_tick = np.full(_TRACKED_POINTERS, -np.inf)
    for row in range(len(events)):
        slot, tick = int(events[row, POINTER]) % _TRACKED_POINTERS, events[row, T] // period_ms
        mask[row] = events[row, PHASE] != MOVE or tick != last_tick[slot]
        last_tick[slot] = tick
    # Skip ink with very coarse timestamps (e.g. all equal), which would lose its shape.
    return events[mask] if 8 * mask.sum() > len(events) and mask.sum() > 8 else events


@numba.njit(nogil=True, cache=True)
def _warp_events(
    events: EventTable, noise: np.ndarray, strength: float, curvature: float, transform: complex
) -> EventTable:
    """Applies bend, drift, stretch and shear around the box centre, then the complex factor `transform`.

    noise: (_NOISE_SIZE,), standard normal. The result is centred at the origin.
    """
    left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
    cumulative_length = np.zeros(len(events))
    last_positions = np.zeros(_TRACKED_POINTERS, np.complex128)
    for row in range(len(events)):
        x, y, slot = events[row, 0], events[row, 1], int(events[row, POINTER]) % _TRACKED_POINTERS
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
        if events[row, PHASE] != DOWN:
            cumulative_length[row] = abs(complex(x, y) - last_positions[slot])
        cumulative_length[row] += cumulative_length[row - 1] if row else 0.0
        last_positions[slot] = complex(x, y)
    centre, size = complex(left + right, top + bottom) / 2, max(right - left, bottom - top, 1e-9)
    amplitudes = strength * (noise[0:32:2] + 1j * noise[1:32:2])
    stretch, shear = math.exp(0.1 * strength * noise[32]), 0.1 * strength * noise[33]
    stroke_offsets, stroke_count = np.zeros(_TRACKED_POINTERS, np.complex128), 0
    total_length = max(cumulative_length[-1], size)
    chord = complex(events[-1, 0] - events[0, 0], events[-1, 1] - events[0, 1]) / total_length
    arc_offset = 1j * curvature * chord if abs(chord) > _MIN_STRAIGHTNESS else 0j
    warped = events.copy()
    for row in range(len(events)):
        slot = int(events[row, POINTER]) % _TRACKED_POINTERS
        if events[row, PHASE] == DOWN:
            stroke_offsets[slot] = 0.025 * amplitudes[8 + stroke_count % 8]
            stroke_count += 1
        point = (complex(events[row, 0], events[row, 1]) - centre) / size
        # Two sine waves over position (bend), and low frequencies over path length (drift).
        bend = amplitudes[0] * math.sin(3 * (noise[34] * point.real + noise[35] * point.imag + noise[36]))
        bend += amplitudes[1] * math.sin(3 * (noise[37] * point.real + noise[38] * point.imag + noise[39]))
        phase = math.pi * cumulative_length[row] / total_length
        sine, cosine = math.sin(phase), math.cos(phase)
        drift = amplitudes[2] * cosine + amplitudes[3] * sine + amplitudes[4] * sine * cosine
        point += 0.025 * bend + 0.03 * drift + sine * arc_offset + stroke_offsets[slot]
        point = complex(point.real * stretch + shear * point.imag, point.imag / stretch) * transform * size
        warped[row, 0], warped[row, 1] = point.real, point.imag
    return warped
