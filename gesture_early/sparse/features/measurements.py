"""Measurements on a batch of traces. Points are (sample, 2, point), and steps are (sample, 2, step)."""

from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from gesture_early.sparse.features.traces import Floats, Indices

_EPSILON = np.float32(1e-9)
_CELL_SHARPNESS = 0.5**0.5 / 0.6  # for a standard deviation of 0.6 cells
_DIRECTION_BINS = np.arange(-4, 4, dtype=np.float32)[:, None]


@cache
def _build_pooling_matrix(length: int, count: int, width: float = 0.5) -> Floats:
    """A (length, count) matrix of overlapping Gaussian windows, with a deviation of `width` bins."""
    distance = (np.arange(length)[:, None] + 0.5) * count / length - (np.arange(count) + 0.5)
    weights = np.exp(-0.5 * (distance / width) ** 2)
    weights[weights < 1e-12] = 0  # denormal numbers are slow
    return (weights / weights.sum(axis=0)).astype(np.float32)


def pool_sequence(values: Floats, count: int, width: float = 0.5) -> Floats:
    """Downsamples the last axis to `count` Gaussian-weighted averages."""
    length = values.shape[-1]
    pooled = values.reshape(-1, length) @ _build_pooling_matrix(length, count, width)
    return pooled.reshape(*values.shape[:-1], count)


def compute_steps(points: Floats) -> Floats:
    return points[..., 1:] - points[..., :-1]


def compute_midpoints(points: Floats) -> Floats:
    return (points[..., 1:] + points[..., :-1]) / 2


def compute_lengths(steps: Floats) -> Floats:
    squares = steps * steps
    return np.sqrt(squares[:, 0] + squares[:, 1])


def normalize_steps(steps: Floats) -> Floats:
    return steps / (compute_lengths(steps)[:, None] + _EPSILON)


def normalize_moments(points: Floats, pen_down: Floats, stretch: float) -> Floats:
    """Centres the path and scales its longer axis to unit standard deviation.

    `stretch` 0 preserves the aspect ratio. Towards 1, the shorter axis is scaled to match the longer.
    """
    weights = (pen_down + 0.02)[:, :, None]
    weights /= weights.sum(axis=1, keepdims=True)
    centred = points - compute_midpoints(points) @ weights
    variance = compute_midpoints(centred) ** 2 @ weights
    max_variance = variance.max(axis=1, keepdims=True) + _EPSILON
    # The variance floor prevents amplifying the noise across a straight line.
    return centred / np.sqrt(max_variance * ((variance / max_variance + 0.03) / 1.03) ** stretch)


def remove_slant(points: Floats, pen_down: Floats) -> Floats:
    """Shears the path along x so that its steep steps are vertical on average."""
    steps = compute_steps(points)
    dx, dy = steps[:, 0], steps[:, 1]
    dy_squared = dy * dy
    weights = pen_down * (dy_squared / (dx * dx + dy_squared + _EPSILON)) ** 2
    slant = np.vecdot(weights, dx * np.sign(dy)) / (np.vecdot(weights, np.abs(dy)) + 0.02)
    sheared = points.copy()
    sheared[:, 0] -= slant[:, None] * points[:, 1]
    return sheared


def bin_directions(steps: Floats) -> Floats:
    """(sample, 8, step): each step's direction, linearly interpolated between the two nearest of 8 bins."""
    angle = np.arctan2(steps[:, 1:], steps[:, :1]) * np.float32(4 / np.pi)
    distance = np.abs(angle - _DIRECTION_BINS)
    return np.maximum(np.abs(distance - 4) - 3, 0)


def compute_turns(headings: Floats) -> tuple[Floats, Floats]:
    """The cosine and sine of the turning angle across each unit step. Both are (sample, 1, step)."""
    padded = np.concatenate([headings[..., :1], headings, headings[..., -1:]], axis=2)
    before, after = padded[..., :-2], padded[..., 2:]
    dot_terms, cross_terms = before * after, before * after[:, ::-1]
    return dot_terms[:, :1] + dot_terms[:, 1:], cross_terms[:, :1] - cross_terms[:, 1:]


def bin_positions(positions: Floats, counts: int | tuple[int, ...], radius: float) -> Floats:
    """(..., cell, step): each position's Gaussian weight in `counts` cells that span ±`radius`.

    The cells of several `counts` are concatenated.
    """
    scales, centres = _build_cell_layout(counts, radius)
    distance = np.minimum(np.maximum(positions, -radius), radius)[..., None, :] * scales - centres
    # Clipping the exponent keeps products of these weights from being denormal, which is slow.
    return np.exp(np.maximum(-distance * distance, -20))


def bin_on_grids(positions: Floats, sizes: tuple[int, ...], radius: float) -> list[tuple[Floats, Floats]]:
    """The (row, column) weights, as from `bin_positions`, on a square grid of each of `sizes`."""
    weights = bin_positions(positions, sizes, radius)
    return [(weights[:, 1, a:b], weights[:, 0, a:b]) for a, b in pairwise(accumulate(sizes, initial=0))]


@cache
def _build_cell_layout(counts: int | tuple[int, ...], radius: float) -> tuple[Floats, Floats]:
    """Each cell's position scale factor, and its centre in scaled units. Both are (cell, 1)."""
    rows = [(size / 2 / radius, cell - (size - 1) / 2) for size in np.ravel(counts) for cell in range(size)]
    scales, centres = (np.array(rows).T[..., None] * _CELL_SHARPNESS).astype(np.float32)
    return scales, centres


def multiply_channels(first: Floats, second: Floats) -> Floats:
    """(sample, m * n, step): the outer product at each step of (sample, m, step) and (sample, n, step)."""
    return (first[:, :, None] * second[:, None]).reshape(len(first), -1, first.shape[2])


def accumulate_map(channels: Floats, rows: Floats, columns: Floats) -> Floats:
    """(sample, channel * row, column): the sum of `channels` (sample, channel, step) in each grid cell.

    Returns square roots, so that additional ink in a cell has diminishing weight.
    """
    return np.sqrt(multiply_channels(channels, rows) @ columns.transpose(0, 2, 1))


def measure_vicinity(points: Floats, radius: int) -> Floats:
    """(sample, 4, window): aspect ratio, linearity and slope of overlapping windows of the path."""
    indices = _build_window_indices(points.shape[2], radius)
    windows = np.ascontiguousarray(points.take(indices, axis=2).transpose(2, 0, 1, 3))
    offsets = windows - windows[0]
    box = offsets.max(axis=0) - offsets.min(axis=0)
    width, height = box[:, :1], box[:, 1:]
    size, slope = width + height + _EPSILON, normalize_steps(offsets[-1])
    cross_terms = offsets * slope[:, ::-1]
    chord_distance = cross_terms[:, :, :1] - cross_terms[:, :, 1:]
    linearity = np.sqrt((chord_distance * chord_distance).sum(axis=0)) * (4 / len(windows) ** 0.5)
    return np.concatenate([(height - width) / size, linearity / size, slope], axis=1)


@cache
def _build_window_indices(length: int, radius: int) -> Indices:
    """(2 * radius + 1, window): the point indices of sliding windows with stride `radius`."""
    return np.arange(2 * radius + 1)[:, None] + np.arange(0, length - 2 * radius, radius)


def compute_context_maps(positions: Floats, ink_lengths: Floats, count: int) -> Floats:
    """(sample, anchor, 3, 3): maps of `ink_lengths` (sample, 1, step) around `count` anchors on the path."""
    offsets = positions[:, :, None] - pool_sequence(positions, count, 0.2)[..., None]
    weights = bin_positions(offsets, 3, 2.0)
    return np.sqrt((weights[:, 1] * ink_lengths[:, None]) @ weights[:, 0].transpose(0, 1, 3, 2))


def smooth_path(points: Floats) -> Floats:
    """Filters out sensor quantisation with a [1, 2, 1] / 4 kernel. The endpoints are unchanged."""
    interior = compute_midpoints(compute_midpoints(points))
    return np.concatenate([points[..., :1], interior, points[..., -1:]], axis=2)


def normalize_box(points: Floats) -> tuple[Floats, Floats]:
    """Centres the bounding box in ±1.7 and halves its log aspect ratio. Also returns the original ratio."""
    low, high = points.min(axis=2, keepdims=True), points.max(axis=2, keepdims=True)
    box_size = (high - low).max(axis=1, keepdims=True) + _EPSILON
    sides = (high - low) / box_size
    aspect = np.log((sides[:, 0] + 0.05) / (sides[:, 1] + 0.05))
    return (points - (low + high) / 2) * (3.4 / (box_size * np.sqrt((sides + 0.1) / 1.1))), aspect


def fold_directions(directions: Floats) -> Floats:
    """Merges opposite directions: (sample, 8, step) to (sample, 4, step), invariant to stroke reversal."""
    return directions[:, :4] + directions[:, 4:]


def bin_bends(headings: Floats, pen_down: Floats) -> Floats:
    """(sample, 8, step): the magnitude of the heading change after each pen-down step, by its direction."""
    changes = compute_steps(headings)
    bends = np.zeros((len(headings), 8, headings.shape[2]), np.float32)
    magnitudes = compute_lengths(changes) * pen_down[:, 1:] * pen_down[:, :-1]
    bends[..., :-1] = bin_directions(changes) * magnitudes[:, None]
    return bends


def normalize_rows(values: Floats) -> Floats:
    """Scales each row to unit L2 norm. A zero row stays zero."""
    return values / (np.sqrt(np.vecdot(values, values))[:, None] + _EPSILON)
