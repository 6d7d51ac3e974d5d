"""Int8 weights, with one scale for each filter. All arithmetic stays in float.

Only learnt kernels are rounded, in Keras. The converters then store as int8 any tensor that is already on
an int8 grid, so the features and the decision rule are unaffected, and the file still matches Keras.
"""

from typing import NamedTuple

import numpy as np

_MAX_LEVEL = 127
_MIN_KERNEL_SIZE = 512  # in weights; below this, the scales and the node cost about what is saved


class QuantizedTensor(NamedTuple):
    """Represents `levels * scales`, where `levels` is int8 and `scales` varies only along `axis`."""

    levels: np.ndarray
    scales: np.ndarray
    axis: int


def round_weights(weights: np.ndarray) -> np.ndarray:
    """Rounds a Keras kernel, (..., filters), to its int8 grid. Biases and small kernels are unchanged."""
    if not _is_kernel(weights):
        return weights
    levels, scales, _ = _quantize_per_axis(weights, weights.ndim - 1)
    return levels * scales


def quantize_losslessly(values: np.ndarray) -> QuantizedTensor | None:
    """Returns `values` as int8 if that is lossless, or None. Converters put the filters first or last."""
    if _is_kernel(values):
        for axis in (0, values.ndim - 1):
            quantized = _quantize_per_axis(values, axis)
            if np.allclose(quantized.levels * quantized.scales, values, rtol=1e-6, atol=0):
                return quantized
    return None


def _is_kernel(values: np.ndarray) -> bool:
    return values.dtype == np.float32 and values.ndim > 1 and values.size >= _MIN_KERNEL_SIZE


def _quantize_per_axis(values: np.ndarray, axis: int) -> QuantizedTensor:
    """Quantizes symmetrically to int8, with one scale for each index of `axis`."""
    max_magnitude = np.abs(values).max(tuple(set(range(values.ndim)) - {axis}), keepdims=True)
    scales = np.where(max_magnitude > 0, max_magnitude, np.float32(1)) / _MAX_LEVEL
    return QuantizedTensor(np.round(values / scales).astype(np.int8), scales, axis)
