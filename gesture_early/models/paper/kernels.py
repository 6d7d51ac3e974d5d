"""A sparse causal 2x3x3 convolution and its max-pool, computed from the nonzero cells only.

A batch of maps is `indices`, (cells,), increasing flat indices into (batch, time, y, x), and
`values`, (cells, channels). Every other cell is zero.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from gesture_early.runtime.layout import HEADER_SIZE

Array = np.ndarray

KERNEL_SIZE = 3
"""The side length of both the kernel and the pool."""
_AREA = KERNEL_SIZE * KERNEL_SIZE
_LANES = 32  # a loop over a multiple of this many floats compiles to vector instructions alone


class _Cells(NamedTuple):
    """A batch's nonzero cells, and the slots that they reach. An extra pool's slots take the border."""

    starts: Array
    """(frames + 1,): the row of each frame's first cell."""
    cells: Array
    """(rows,): each cell's flat index in its frame."""
    time: int
    dilation: int
    slots: Array
    """(side * side, 9): the slot that each cell reaches through each tap of the kernel."""
    initial_values: Array
    """Each slot's initial value: zero, or minus infinity in the pool's padding."""


def get_pooled_side(side: int) -> int:
    return -(-side // KERNEL_SIZE)


def compute_cell_slots(side: int) -> Array:
    """Returns each cell's slot, (side, side). Slot `9 * p + i` is the i-th cell of pool `p`."""
    pools = get_pooled_side(side)
    pool, within = np.divmod(np.arange(side) + (pools * KERNEL_SIZE - side) // 2, KERNEL_SIZE)
    return (pool[:, None] * pools + pool) * _AREA + within[:, None] * KERNEL_SIZE + within


@cache
def _build_slot_tables(side: int) -> tuple[Array, Array]:
    """Returns the `slots` and `initial_values` of `_Cells`."""
    inside, outside = compute_cell_slots(side), get_pooled_side(side) ** 2 * _AREA
    padded = np.pad(inside, 1, constant_values=outside)
    neighbors = np.lib.stride_tricks.sliding_window_view(padded, (KERNEL_SIZE, KERNEL_SIZE))
    initial_values = np.full(outside + _AREA, -np.inf, np.float32)
    initial_values[inside] = 0
    return neighbors[:, :, ::-1, ::-1].reshape(-1, _AREA).astype(np.uint32), initial_values


def _pad_to_lanes(array: Array) -> Array:
    """Zero-pads the last axis to a multiple of _LANES, unless it is shorter than a quarter of that."""
    size = array.shape[-1]
    padded = np.zeros((*array.shape[:-1], size if size < _LANES // 4 else size + -size % _LANES), np.float32)
    padded[..., :size] = array
    return padded


def _locate_cells(indices: Array, batch: int, time: int, side: int, dilation: int) -> _Cells:
    starts = np.searchsorted(indices, np.arange(batch * time + 1) * side * side)
    return _Cells(starts, indices % (side * side), time, dilation, *_build_slot_tables(side))


def convolve_and_pool(indices: Array, values: Array, kernel: Array, sizes: Array) -> tuple[Array, ...]:
    """Returns the flat indices of the pools with input, their maxima, and each maximum's slot (0 to 8).

    `kernel` is (2, 3, 3, channels, filters). `sizes` holds the maps' batch, time and side, and the dilation.
    """
    channels, filters = kernel.shape[-2:]
    weights = _pad_to_lanes(kernel.transpose(0, 3, 1, 2, 4)).reshape(2, channels, -1)
    pools, maxima, argmax = _run_forward(_locate_cells(indices, *sizes.tolist()), values, weights)
    return pools, maxima[:, :filters], argmax[:, :filters]


def compute_gradients(
    indices: Array, values: Array, kernel: Array, sizes: Array, pools: Array, argmax: Array, upstream: Array
) -> tuple[Array, Array]:
    """Backpropagates `upstream`, the gradient of `convolve_and_pool`'s maxima, to `values` and `kernel`."""
    batch, time, side, dilation = sizes.tolist()
    channels, filters = kernel.shape[-2:]
    inputs = _locate_cells(indices, batch, time, side, dilation)
    outputs = _locate_cells(pools, batch, time, get_pooled_side(side), dilation)
    values = _pad_to_lanes(values)
    weights = _pad_to_lanes(kernel.swapaxes(3, 4)).reshape(2, _AREA, filters, -1)
    values_grad, weights_grad = _run_backward(inputs, values, weights, outputs, argmax, upstream)
    return values_grad[:, :channels], weights_grad[..., :channels].swapaxes(2, 3).reshape(kernel.shape)


@njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _run_forward(inputs: _Cells, values: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The compiled loop of `convolve_and_pool`."""
    starts, cells, time, dilation, slots, initial_values = inputs
    frames, pool_count, width = len(starts) - 1, len(initial_values) // _AREA - 1, weights.shape[2] // _AREA
    max_count = min(frames * pool_count, 8 * len(cells))  # a cell reaches 4 pools in each of 2 frames
    pools = np.empty(max_count, np.int64)
    maxima, argmax = np.empty((max_count, width), np.float32), np.empty((max_count, width), np.int32)
    sums = np.repeat(initial_values, width).reshape(-1, width)
    is_reached = np.zeros(pool_count + 1, np.bool_)
    products = np.empty(_AREA * width, np.float32)
    by_tap = products.reshape(_AREA, width)
    nonzero = np.empty(values.shape[1], np.uint32)
    count = 0
    for frame in range(frames):
        for is_current in range(0 if frame % time >= dilation else 1, 2):
            source = frame if is_current else frame - dilation
            for row in range(starts[source], starts[source + 1]):
                nonzero_count = 0
                for channel in range(values.shape[1]):
                    nonzero[nonzero_count] = channel
                    nonzero_count += values[row, channel] != 0
                products[:] = 0
                for index in range(nonzero_count):
                    channel = nonzero[index]
                    value = values[row, channel]
                    for k in range(len(products)):
                        products[k] += value * weights[is_current, channel, k]
                for tap in range(_AREA):
                    slot = slots[cells[row], tap]
                    is_reached[slot // _AREA] = True
                    for k in range(width):
                        sums[slot, k] += by_tap[tap, k]
        for pool in range(pool_count):
            if is_reached[pool]:
                is_reached[pool] = False
                pools[count] = frame * pool_count + pool
                for k in range(width):
                    maxima[count, k], argmax[count, k] = -np.inf, 0
                for within in range(_AREA):
                    slot, initial_value = pool * _AREA + within, initial_values[pool * _AREA + within]
                    for k in range(width):
                        total, maximum, best_slot = sums[slot, k], maxima[count, k], argmax[count, k]
                        argmax[count, k] = max(best_slot, np.int32(within * (total > maximum)))
                        maxima[count, k] = max(maximum, total)
                        sums[slot, k] = initial_value
                count += 1
    return pools[:count], maxima[:count], argmax[:count]


@njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _run_backward(
    inputs: _Cells, values: Array, weights: Array, outputs: _Cells, argmax: Array, upstream: Array
) -> tuple[Array, Array]:
    """The compiled loop of `compute_gradients`. A slot has gradients only for filters whose argmax it is."""
    starts, cells, time, dilation, slots, initial_values = inputs
    pool_starts, pools = outputs.starts, outputs.cells
    values_grad, weights_grad = np.zeros_like(values), np.zeros_like(weights)
    filters = upstream.shape[1]
    slot_counts = np.zeros(len(initial_values), np.int32)
    slot_filters = np.empty((len(initial_values), filters), np.uint32)
    slot_grads = np.empty((len(initial_values), filters), np.float32)
    for frame in range(len(starts) - 1):
        slot_counts[:] = 0
        for row in range(pool_starts[frame], pool_starts[frame + 1]):
            for k in range(filters):
                slot = pools[row] * _AREA + argmax[row, k]
                slot_filters[slot, slot_counts[slot]] = k
                slot_grads[slot, slot_counts[slot]] = upstream[row, k]
                slot_counts[slot] += upstream[row, k] != 0
        for is_current in range(0 if frame % time >= dilation else 1, 2):
            source = frame if is_current else frame - dilation
            for row in range(starts[source], starts[source + 1]):
                for tap in range(_AREA):
                    slot = slots[cells[row], tap]
                    for index in range(slot_counts[slot]):
                        k, gradient = slot_filters[slot, index], slot_grads[slot, index]
                        for channel in range(values.shape[1]):
                            weights_grad[is_current, tap, k, channel] += gradient * values[row, channel]
                            values_grad[row, channel] += gradient * weights[is_current, tap, k, channel]
    return values_grad, weights_grad


@njit(cache=True)
def find_nonzero_cells(steps: Array) -> tuple[Array, Array]:
    """Returns `indices` and `values` for the 2-channel images of `steps`, (frames, step_size)."""
    area = (steps.shape[1] - HEADER_SIZE) // 2
    indices = []
    for frame in range(len(steps)):
        image = steps[frame, HEADER_SIZE:].view(np.int64)  # both channels in one comparison
        for cell in range(area):
            if image[cell]:
                indices.append(frame * area + cell)
    values = np.empty((len(indices), 2), np.float32)
    for row, flat_index in enumerate(indices):
        for channel in range(2):
            values[row, channel] = steps[flat_index // area, HEADER_SIZE + flat_index % area * 2 + channel]
    return np.array(indices, np.int64), values
