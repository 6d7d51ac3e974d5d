"""Weighted feature blocks for the shape of a word written from left to right."""

import numpy as np

from gesture_early.sparse.features import measurements as f
from gesture_early.sparse.features.traces import Floats

_FRAME_COUNT = 128
_HALF_WIDTH = 1.8
_EPSILON = np.float32(1e-4)


def compute_blocks(points: Floats, pen_down: Floats) -> list[tuple[float, Floats]]:
    """(weight, features) maps: rows are the ascender, middle and descender zones; columns follow x.

    `points`: (sample, 2, point). `pen_down`: (sample, step), in [0, 1].
    """
    steps, x, y, width, height = _normalize_word(points, pen_down)
    vertical = np.abs(steps[:, 1]) * pen_down
    even_x = _equalize_density(x, vertical * np.exp(-0.5 * (y / 1.2) ** 2))
    columns = f.bin_positions((x + even_x) / 2, 12, _HALF_WIDTH)
    rows, zones = f.bin_positions(y, 5, 2.6), f.bin_positions(y, 3, 2.0)

    ink_lengths = f.compute_lengths(steps) * pen_down
    bins = f.bin_directions(steps)
    directions = bins * (100 * ink_lengths / (ink_lengths.sum(axis=1, keepdims=True) + _EPSILON))[:, None]
    orientations = f.fold_directions(directions)
    headings = f.normalize_steps(steps)
    curl = f.compute_turns(headings)[1] * pen_down[:, None]
    quadrants = bins[:, ::2] + (bins[:, 1::2] + np.roll(bins[:, 1::2], 1, axis=1)) / 2
    curls = np.concatenate([quadrants * np.maximum(curl, 0), quadrants * np.maximum(-curl, 0)], axis=1)
    in_zones = f.multiply_channels(bins, zones * pen_down[:, None])
    vertical_length = vertical.sum(axis=1, keepdims=True) / height
    return [
        (0.14, f.accumulate_map(directions, rows, columns)),
        (0.12, f.accumulate_map(orientations, rows, f.bin_positions(x, 12, _HALF_WIDTH))),
        (0.12, f.accumulate_map(orientations, rows, f.bin_positions(even_x, 12, _HALF_WIDTH))),
        (0.18, f.accumulate_map(f.bin_bends(headings, pen_down), f.bin_positions(y, 4, 2.4), columns)),
        (0.18, f.accumulate_map(curls, zones, columns)),
        (0.56, np.sqrt(f.pool_sequence(in_zones, 12))),  # pooled by writing order, not by position
        # Two estimates of the letter count.
        (0.42, f.bin_positions(np.log(width / height) - 1.2, 6, 1.2)),
        (0.55, f.bin_positions(np.log(vertical_length + _EPSILON) - 4.2, 6, 1.0)),
    ]


def compute_frames(points: Floats, pen_down: Floats) -> Floats:
    """(sample, frame, 32): unit-norm direction histograms per zone, in writing order.

    Rightward pen-up segments count as ink, so that printed and cursive words match. Leftward ones (to dot
    an i or cross a t) are skipped, because their timing varies by writer.
    """
    steps, _, y, _, _ = _normalize_word(points, pen_down)
    cumulative = (np.where(steps[:, 0] < 0, pen_down, 1) + _EPSILON).cumsum(axis=1)
    positions = (np.arange(pen_down.shape[1]) + 0.5) / pen_down.shape[1]
    indices = np.array([row.searchsorted(positions * row[-1]) for row in cumulative])
    steps, y = np.take_along_axis(steps, indices[:, None], axis=2), np.take_along_axis(y, indices, axis=1)
    in_zones = f.multiply_channels(f.bin_directions(steps), f.bin_positions(y, 4, 2.2))
    histograms = f.pool_sequence(in_zones, _FRAME_COUNT, width=0.4)
    return np.sqrt(histograms / (histograms.sum(axis=1, keepdims=True) + _EPSILON)).transpose(0, 2, 1)


def _normalize_word(points: Floats, pen_down: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Deslants, centres and deskews the word. Returns its steps, x / width, y / height, width and height."""
    upright = f.remove_slant(f.normalize_moments(points, pen_down, stretch=0), pen_down)
    positions, weights = f.compute_midpoints(upright), pen_down + np.float32(0.01)

    def compute_mean(values: Floats, weights: Floats = weights) -> Floats:
        return (weights * values).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)

    x, y = positions[:, 0] - compute_mean(positions[:, 0]), positions[:, 1] - compute_mean(positions[:, 1])
    width = np.sqrt(compute_mean(x * x)) + _EPSILON
    # Remove only 60% of the skew, because an initial ascender or a final descender resembles skew.
    y = y - 0.6 * x * compute_mean(x * y) / width**2
    for _ in range(3):  # converges on the middle zone (the x-height band)
        height = 1.25 * compute_mean(np.abs(y)) + _EPSILON
        y = y - compute_mean(y, weights * np.exp(-0.5 * (y / height) ** 2))
    return f.compute_steps(upright), x / width, y / height, width, height


def _equalize_density(x: Floats, density: Floats) -> Floats:
    """Warps x (sample, step) so that `density` is uniform, which aligns wide and narrow handwriting."""
    order = x.argsort(axis=1)
    weights = np.take_along_axis(density, order, axis=1) + _EPSILON / 100
    weights /= weights.sum(axis=1, keepdims=True)
    equalized = np.empty_like(x)
    np.put_along_axis(equalized, order, (weights.cumsum(axis=1) - weights / 2 - 0.5) * 3.5, axis=1)
    return equalized
