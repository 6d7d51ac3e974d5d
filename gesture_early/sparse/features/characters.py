"""Weighted feature blocks for the shape of a character or gesture.

For a single sample, numpy call overhead dominates the arithmetic, so the measurements that the three
normalisations have in common are computed in one batch.
"""

from typing import NamedTuple

import numpy as np

from gesture_early.sparse.features import measurements as f
from gesture_early.sparse.features.traces import Floats

_GRID_RADIUS = 2.0


class _Path(NamedTuple):
    """Per-step measurements under one normalisation. Each is (sample, channel, step)."""

    steps: Floats
    midpoints: Floats
    lengths: Floats
    headings: Floats
    directions: Floats


def compute_blocks(points: Floats, pen_down: Floats) -> list[tuple[float, Floats]]:
    """(weight, features) blocks under three normalisations, each of which fails on different ink.

    `points`: (sample, 2, point). `pen_down`: (sample, step), in [0, 1].
    """
    smoothed = f.smooth_path(points)
    boxed, aspect = f.normalize_box(points)
    by_moments = f.normalize_moments(smoothed, pen_down, stretch=0.6)
    upright = f.normalize_moments(f.remove_slant(smoothed, pen_down), pen_down, stretch=0.9)
    stacked = np.concatenate([by_moments, upright, boxed])
    steps = f.compute_steps(stacked)
    lengths, headings = f.compute_lengths(steps)[:, None], f.normalize_steps(steps)
    measures = steps, f.compute_midpoints(stacked), lengths, headings, f.bin_directions(steps)
    paths = list(map(_Path, *(m.reshape(3, len(points), *m.shape[1:]) for m in measures), strict=True))
    step_weights = pen_down[:, None]
    return [
        *_compute_moment_blocks(by_moments, paths[0], step_weights),
        *_compute_deslanted_blocks(paths[1], step_weights),
        *_compute_box_blocks(paths[2], step_weights),
        (0.34, aspect),
    ]


def _compute_moment_blocks(points: Floats, path: _Path, pen_down: Floats) -> list[tuple[float, Floats]]:
    """The path features of Mandal's poster, and spatial maps of turns, endpoints and pen-up segments."""
    cosine, curl = f.compute_turns(path.headings)
    bend, pen_up = 1 - cosine, 1 - pen_down
    curls = np.concatenate([np.maximum(curl, 0), np.maximum(-curl, 0), bend * bend / 2], axis=1)
    ends = np.concatenate([pen_down, pen_down], axis=1)
    ends[:, :1, 1:] -= pen_down[..., :-1]  # pointer-down
    ends[:, 1:, :-1] -= pen_down[..., 1:]  # pointer-up
    grid_3, grid_4, grid_5 = f.bin_on_grids(path.midpoints, (3, 4, 5), _GRID_RADIUS)
    return [
        (0.09, f.pool_sequence(points, 16)),  # x and y
        (0.5, f.pool_sequence(path.steps, 8)),  # first derivatives
        (0.24, f.pool_sequence(f.compute_steps(path.headings), 12)),  # second derivatives
        (0.11, f.pool_sequence(path.headings, 16)),  # writing direction
        (0.12, f.pool_sequence(np.concatenate([bend, curl], axis=1), 12)),  # curvature
        (0.07, f.measure_vicinity(points, 4)),
        (0.07, f.compute_context_maps(path.midpoints, pen_down * path.lengths, 6)),
        (0.22, f.pool_sequence(pen_up, 12)),
        (0.21, np.sqrt(f.pool_sequence(path.directions * pen_down, 8))),
        (0.26, f.accumulate_map(path.directions * (path.lengths * pen_up), *grid_3)),
        (0.37, f.accumulate_map(np.maximum(ends, 0), *grid_4)),
        (0.22, f.accumulate_map(curls * pen_down, *grid_5)),
    ]


def _compute_deslanted_blocks(path: _Path, pen_down: Floats) -> list[tuple[float, Floats]]:
    """Spatial maps of the orientation, direction and bends of the deslanted path."""
    directions = path.directions * path.lengths
    coarse, fine = f.bin_on_grids(path.midpoints, (5, 6), _GRID_RADIUS)
    return [
        (0.36, f.accumulate_map(f.fold_directions(directions) * pen_down, *fine)),
        # Pen-up segments have weight 0.3, because another writer may keep the pen down there.
        (0.31, f.accumulate_map(directions * (0.3 + 0.7 * pen_down), *coarse)),
        (0.38, f.accumulate_map(f.bin_bends(path.headings, pen_down[:, 0]), *coarse)),
    ]


def _compute_box_blocks(path: _Path, pen_down: Floats) -> list[tuple[float, Floats]]:
    """Spatial maps of the orientation, direction and ink density of the box-normalised path."""
    ink_lengths = path.lengths * pen_down
    directions = path.directions * ink_lengths
    coarse, fine, raster = f.bin_on_grids(path.midpoints, (5, 7, 12), _GRID_RADIUS)
    return [
        (0.4, f.accumulate_map(f.fold_directions(directions), *fine)),
        (0.32, f.accumulate_map(directions, *coarse)),
        # tanh saturates the density, so that retracing a line has no effect.
        (0.21, np.tanh(6 * f.accumulate_map(ink_lengths, *raster) ** 2)),
    ]
