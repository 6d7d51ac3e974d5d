"""Per-frame features for alignment. A frame is one step of the step sampler.

Features use at most one neighbouring step: a wider context would let the bounds drift by its width.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gesture_early.data.geometry import compute_soft_bins
from gesture_early.data.pointer_events import DOWN, MOVE, UP, T, to_events
from gesture_early.data.recording import Stroke
from gesture_early.runtime.layout import CONTACT_ROWS, CONTACT_SIZE, DURATION, DURATION_RANGE_MS, HEADER_SIZE
from gesture_early.runtime.samplers.jit import sample_steps

_DIRECTIONS, _JUMP_DIRECTIONS = 16, 8
_TURN_BINS = np.radians([-150, -90, -45, -20, -7, 0, 7, 20, 45, 90, 150])
_STRAIGHTNESS_RADIANS = np.radians(29)
_CORNER_PROBABILITY = 0.15
_LOG_DURATION_BINS = np.array([-1.0, -0.5, 0, 0.5, 1, 2])
_LOG_JUMP_BINS = np.log([1, 3, 6, 12])
_PINCH_BINS = np.array([-0.7, 0, 0.7])
_LOG_PAUSE_BINS = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 4])
_LOG_GAP_MS_BINS = np.log([30, 100, 200, 400, 800, 1600])

GROUP_SIZES = (
    _DIRECTIONS + _JUMP_DIRECTIONS + 2,  # move, first down, further down, or up
    len(_TURN_BINS),
    len(_LOG_DURATION_BINS),
    len(_LOG_JUMP_BINS),
    CONTACT_ROWS,
    len(_PINCH_BINS) ** 2,
    _DIRECTIONS,  # of the previous move
)
"""Sizes of the feature groups. Each group sums to 1 in the frames that it applies to, else to 0."""
ACTION, DIRECTION, PREVIOUS_DIRECTION = (slice(GROUP_SIZES[0]), slice(_DIRECTIONS), slice(-_DIRECTIONS, None))

BOUNDARY_ODDS = np.concatenate(
    [[0.01], np.linspace(1, 3, len(_LOG_PAUSE_BINS)), np.full(len(_LOG_GAP_MS_BINS), 30)]
)
"""Prior odds of a gesture boundary for each kind of junction between frames.

The kinds are: ineligible, pointer-down pauses by duration, and pointer-up gaps by duration.
"""
UNBROKEN_JUNCTIONS = slice(-len(_LOG_GAP_MS_BINS))


@dataclass(frozen=True)
class Frames:
    features: np.ndarray
    """(frame, feature)"""
    straightness: np.ndarray
    """(frame,): 1 where a move keeps the previous direction, 0 at a corner."""
    junctions: np.ndarray
    """(frame + 1, kind): the junction before each frame, and after the last. See BOUNDARY_ODDS."""
    times: np.ndarray
    """(frame + 1,): the time in ms of each frame's first point, then infinity."""

    def __len__(self) -> int:
        return len(self.features)

    def upsample_to(self, min_count: int) -> Frames:
        """Repeats every frame equally often, so that there are at least `min_count` frames."""
        repeats = -(-min_count // len(self))
        rows = np.arange(repeats * len(self) + 1) // repeats
        features, straightness = self.features[rows[:-1]], self.straightness[rows[:-1]]
        return Frames(features, straightness, self.junctions[rows], self.times[rows])


def extract_frames(strokes: Sequence[Stroke], step_length: float) -> Frames:
    """Resamples `strokes` every `step_length` coordinate units and computes each step's features."""
    events = to_events(strokes)
    steps, sources = sample_steps(events, step_length)
    contacts = steps[:, HEADER_SIZE:DURATION].reshape(-1, CONTACT_ROWS, CONTACT_SIZE)
    positions, movements = (contacts[..., i] + 1j * contacts[..., i + 1] for i in (0, 2))
    present = contacts[..., -1]
    contact_counts = present.sum(1)
    is_move, is_up = steps[:, MOVE] > 0, steps[:, UP] > 0
    continues = is_move & np.roll(is_move, 1)
    is_first_down = (steps[:, DOWN] > 0) & (contact_counts == 1)

    displacements = movements.sum(1)
    turns = np.angle(displacements * np.roll(displacements, 1).conj())
    log_ms = np.log(np.maximum(steps[:, DURATION], DURATION_RANGE_MS[0]))
    log_durations = log_ms - (np.median(log_ms[is_move]) if is_move.any() else 0)
    radial = present * (positions - (present * positions).sum(1, keepdims=True) / contact_counts[:, None])
    pinch = (movements * radial.conj()).sum(1) / (np.abs(radial).sum(1) + 1e-6)  # real: scale, imag: rotation
    scale_bins, rotation_bins = (compute_soft_bins(part, _PINCH_BINS) for part in (pinch.real, pinch.imag))
    pinch_bins = scale_bins[:, :, None] * rotation_bins[:, None, :]
    jumps = positions[:, 0]
    has_jump = is_first_down & (np.arange(len(steps)) > 0)
    features = np.column_stack(
        [
            is_move[:, None] * _bin_directions(displacements, _DIRECTIONS),
            is_first_down[:, None] * _bin_directions(jumps * has_jump, _JUMP_DIRECTIONS),
            ~(is_move | is_up | is_first_down),
            is_up,
            continues[:, None] * compute_soft_bins(turns, _TURN_BINS),
            is_move[:, None] * compute_soft_bins(log_durations, _LOG_DURATION_BINS),
            has_jump[:, None] * compute_soft_bins(np.log1p(np.abs(jumps)), _LOG_JUMP_BINS),
            compute_soft_bins(contact_counts, np.arange(CONTACT_ROWS) + 1),
            (is_move & (contact_counts > 1))[:, None] * pinch_bins.reshape(len(steps), -1),
            continues[:, None] * _bin_directions(np.roll(displacements, 1), _DIRECTIONS),
        ]
    )

    # No gesture ends while several contacts are down, or one step from a stroke's ends.
    can_split = continues & (contact_counts == 1)
    log_pauses = np.logaddexp(log_durations, np.roll(log_durations, 1)) - np.log(2)
    pause_bins = can_split[:, None] * compute_soft_bins(log_pauses, _LOG_PAUSE_BINS)
    log_gaps = np.where(has_jump, log_ms, np.inf)
    gap_bins = is_first_down[:, None] * compute_soft_bins(log_gaps, _LOG_GAP_MS_BINS)
    junctions = np.column_stack([~(can_split | is_first_down), pause_bins, gap_bins]).astype(np.float32)
    times = events[np.where(steps[:, DOWN] > 0, sources, np.roll(sources, 1)), T]
    straightness = continues * np.exp(-((turns / _STRAIGHTNESS_RADIANS) ** 2))
    junctions, times = np.vstack([junctions, junctions[:1]]), np.append(times, np.inf)
    return Frames(features.astype(np.float32), straightness, junctions, times)


def compute_direction_transitions() -> np.ndarray:
    """Returns the class-independent transition probabilities, (previous direction, direction)."""
    probabilities = _bin_directions(np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS), _DIRECTIONS)
    return (1 - _CORNER_PROBABILITY) * probabilities + _CORNER_PROBABILITY / _DIRECTIONS


def _bin_directions(vectors: np.ndarray, count: int) -> np.ndarray:
    """Soft-bins complex vectors into `count` directions. A short vector gets near-uniform weights."""
    units = vectors / np.maximum(np.abs(vectors), 1)
    weights = np.exp(count**2 / 24 * (units[:, None] * np.exp(-2j * np.pi * np.arange(count) / count)).real)
    return weights / weights.sum(1, keepdims=True)
