"""Detects background ink that matches one of the user's gestures."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from gesture_early.data.contacts import count_contacts, is_long_press, is_tap
from gesture_early.data.dtw import compute_dtw_costs
from gesture_early.data.geometry import Polyline, compute_arc_lengths, resample_polyline, to_polyline
from gesture_early.data.recording import Recording, Stroke, measure_path_length

MatchMode = Literal["whole", "start", "anywhere"]
"""Which part of the ink is compared with the gestures: all of it, any prefix, or any window."""

_TAP_STEPS = 1.5
"""A stroke that stays within this many step lengths is a tap."""
_CLASS_EXEMPLARS = 12
_CHORD_COUNT = 24
_SAMPLE_FRACTIONS = np.linspace(0, 1, _CHORD_COUNT + 1)
_MIN_MEAN_COSINE = 0.65  # DTW is skipped below this
_MAX_DTW_COST = 0.09  # mean cosine distance after DTW
_WARP_PENALTY = 0.06
_MIN_SCALE, _MAX_SCALE = 0.41, 3.0  # path length / the class's median
_MIN_STRAIGHTNESS = 0.85  # end-to-end distance / path length


def is_swipe(strokes: Sequence[Stroke]) -> bool:
    chord_length = math.dist(strokes[0][0, :2], strokes[0][-1, :2])
    return len(strokes) == 1 and chord_length > _MIN_STRAIGHTNESS * measure_path_length(strokes[0])


class GestureFilter:
    """Matches ink against a few samples of each class, by DTW over chord directions."""

    def __init__(self, classes: Sequence[Sequence[Recording]], step_length: float) -> None:
        self.tap_size = _TAP_STEPS * step_length
        templates: dict[tuple[object, ...], list[tuple[float, np.ndarray]]] = {}
        for samples in filter(None, classes):
            exemplars = samples[:: math.ceil(len(samples) / _CLASS_EXEMPLARS)]
            descriptors = [self._describe_ink(sample.strokes) for sample in exemplars]
            median_length = float(np.median([compute_arc_lengths(path)[-1] for _, path in descriptors]))
            for kind, path in descriptors:
                directions = _compute_directions(resample_polyline(path, _CHORD_COUNT + 1))
                templates.setdefault(kind, []).append((median_length, directions))
        self._shapes = {key: [*map(np.array, zip(*rows, strict=True))] for key, rows in templates.items()}

    def matches_gesture(self, strokes: Sequence[Stroke], match_mode: MatchMode) -> bool:
        kind, path = self._describe_ink(strokes)
        if kind not in self._shapes or len(path) == 1:
            return kind in self._shapes
        gesture_lengths, shapes = self._shapes[kind]
        cumulative_length = compute_arc_lengths(path)
        starts, lengths = _list_windows(cumulative_length[-1], _MIN_SCALE * gesture_lengths.min(), match_mode)
        sample_positions = starts[:, None] + lengths[:, None] * _SAMPLE_FRACTIONS
        windows = _compute_directions(np.interp(sample_positions, cumulative_length, path))
        scales = lengths[:, None] / np.maximum(gesture_lengths, 1e-30)
        mean_cosines = windows.view(np.float32) @ shapes.view(np.float32).T / _CHORD_COUNT
        mean_cosines *= (scales > _MIN_SCALE) & (scales < _MAX_SCALE)
        if not _MIN_MEAN_COSINE < (best := mean_cosines.max()) <= 1 - _MAX_DTW_COST:
            return bool(best > _MIN_MEAN_COSINE)  # too different for DTW, or a match without warping
        window_indices, shape_indices = np.nonzero(mean_cosines > _MIN_MEAN_COSINE)
        cosines = (windows.T.take(window_indices, 1)[:, None] * shapes.T.take(shape_indices, 1).conj()).real
        # DTW may skip template frames, so a match must hold in both directions. Otherwise a near miss that
        # lacks a part of a gesture would be dropped from training.
        reverse = cosines[..., compute_dtw_costs(cosines, _WARP_PENALTY) < _MAX_DTW_COST].swapaxes(0, 1)
        return bool(reverse.size and compute_dtw_costs(reverse, _WARP_PENALTY).min() < _MAX_DTW_COST)

    def _describe_ink(self, strokes: Sequence[Stroke]) -> tuple[tuple[object, ...], Polyline]:
        """Returns a category key (taps, ink, pinch or drag) and a single path that represents `strokes`."""
        finger_count = count_contacts(strokes)
        paths = [to_polyline(stroke) for stroke in strokes]
        if is_tap(strokes, self.tap_size):
            return ("taps", finger_count, len(strokes), is_long_press(strokes)), paths[0][:1]
        if finger_count == 1:
            return ("ink",), np.concatenate(paths)
        tracks = np.array([resample_polyline(path, _CHORD_COUNT + 1) for path in paths])
        centre = tracks.mean(axis=0)
        # The real part of pinch_path accumulates radial motion, and the imaginary part tangential motion.
        outward = np.exp(-1j * np.angle(tracks - centre))[:, 1:]
        pinch_path = np.cumsum(np.append(0, (np.diff(tracks - centre) * outward).mean(axis=0)))
        if abs(pinch_path[-1]) > 0.5 * np.abs(centre - centre[0]).max():
            return ("pinch", finger_count), pinch_path
        return ("drag", finger_count), centre


def _compute_directions(points: Polyline) -> np.ndarray:
    chords = (points[..., 1:] - points[..., :-1]).astype(np.complex64)
    return chords * (1 / (np.abs(chords) + 1e-12))  # faster than complex division


def _list_windows(
    total_length: float, min_length: float, match_mode: MatchMode
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the starts and lengths, in path length, of the windows to compare with the gestures."""
    lengths = total_length * (np.ones(1) if match_mode == "whole" else 0.84 ** np.arange(18))
    lengths = lengths[: max(np.count_nonzero(lengths > min_length), 1)]
    if match_mode != "anywhere":
        return np.zeros(len(lengths)), lengths
    counts = (6 * (total_length / lengths - 1)).astype(int) + 1
    lengths = np.repeat(lengths, counts)
    return (np.arange(len(lengths)) - np.repeat(np.cumsum(counts) - counts, counts)) * lengths / 6, lengths
