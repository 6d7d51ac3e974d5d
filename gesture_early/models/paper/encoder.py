"""The first layers of OLT-C3D, which reduce each image to a 1x1 map."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from gesture_early.models.layers import CausalConv3D
from gesture_early.models.paper import kernels
from gesture_early.models.paper.kernels import KERNEL_SIZE, get_pooled_side
from gesture_early.models.streaming_state import StreamingState, Tensor
from gesture_early.runtime.layout import HEADER_SIZE
from gesture_early.runtime.samplers.image_sampler import IMAGE_CHANNELS

_UNBIASED_LAYERS = 2  # with no bias an empty cell stays empty, and training can skip it


class CenteredGlorot(keras.initializers.Initializer):
    """Glorot uniform weights minus their mean over the input channels.

    Max-pools and residual sums of ReLUs have a large positive offset, which would otherwise dominate the ink.
    """

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def __call__(self, shape: tuple[int, ...], dtype: str | None = None) -> Tensor:
        weights = keras.initializers.GlorotUniform()(shape, dtype)
        return self.gain * (weights - ops.mean(weights, -2, keepdims=True))


def compute_map_sides(image_size: int) -> list[int]:
    """Returns the side length of each feature map larger than 1x1, such as [40, 14, 5, 2]."""
    return [image_size, *compute_map_sides(get_pooled_side(image_size))] if image_size > 1 else []


def _apply_convolution(indices: Tensor, values: Tensor, kernel: Tensor, sizes: Tensor) -> list[Tensor]:
    """Wraps `convolve_and_pool` as a differentiable operation. Returns the pools' flat indices and maxima."""

    @tf.custom_gradient
    def apply_forward(values: Tensor, kernel: Tensor) -> tuple[list[Tensor], Callable[..., list[Tensor]]]:
        inputs = [indices, values, kernel, sizes]
        dtypes = [tf.int64, tf.float32, tf.int32]
        pools, maxima, argmax = tf.numpy_function(kernels.convolve_and_pool, inputs, dtypes)

        def compute_backward(_: Tensor, upstream: Tensor) -> list[Tensor]:
            arguments = [*inputs, pools, argmax, upstream]
            gradients = tf.numpy_function(kernels.compute_gradients, arguments, [tf.float32] * 2)
            return [tf.ensure_shape(gradients[0], values.shape), tf.ensure_shape(gradients[1], kernel.shape)]

        outputs = [tf.ensure_shape(pools, [None]), tf.ensure_shape(maxima, [None, kernel.shape[-1]])]
        return outputs, compute_backward

    return apply_forward(values, tf.convert_to_tensor(kernel))


def _to_pool_indices(indices: Tensor, side: int) -> Tensor:
    """Maps flat cell indices, in maps of length `side`, to the flat indices of their pools."""
    table = kernels.compute_cell_slots(side).ravel() // KERNEL_SIZE**2
    return indices // side**2 * get_pooled_side(side) ** 2 + tf.gather(table, indices % side**2)


class ImageEncoder(keras.layers.Layer):
    """Each layer is a causal 2x3x3 convolution, ReLU, a 3x3 max-pool and dropout, plus its pooled input.

    `step` computes this densely. `call` gives the same for whole sequences, from the nonzero cells only.
    """

    def __init__(self, image_size: int, filters: int, dilations: Sequence[int], dropout: float) -> None:
        super().__init__(name="encoder")
        self.sides, self.filters = tuple(compute_map_sides(image_size)), filters
        self.dropout = keras.layers.Dropout(dropout)
        self.convolutions = [
            CausalConv3D(
                filters,
                KERNEL_SIZE,
                dilation,
                use_bias=index >= _UNBIASED_LAYERS,
                kernel_initializer=CenteredGlorot() if index else keras.initializers.VarianceScaling(0.18),
                name=f"convolution_{index}",
            )
            for index, dilation in enumerate(dilations)
        ]

    def build(self, input_shape: tuple[Any, ...]) -> None:
        for index, (convolution, side) in enumerate(zip(self.convolutions, self.sides, strict=True)):
            convolution.build((None, None, side, side, self.filters if index else IMAGE_CHANNELS))

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return (*input_shape[:2], 1, 1, self.filters)

    def step(self, step: Tensor, state: StreamingState) -> Tensor:
        pool = partial(ops.max_pool, pool_size=KERNEL_SIZE, strides=KERNEL_SIZE, padding="same")
        maps = ops.reshape(step[:, HEADER_SIZE:], (1, self.sides[0], self.sides[0], IMAGE_CHANNELS))
        for index, convolution in enumerate(self.convolutions):
            activations = ops.relu(pool(convolution.step(maps, state)))
            maps = activations + pool(maps) if index else activations
        return ops.reshape(maps, (1, self.filters))

    def call(self, steps: Tensor, training: bool = False) -> Tensor:
        batch, time, size = ops.shape(steps)
        arguments = [ops.reshape(steps, (-1, size))]
        indices, values = tf.numpy_function(kernels.find_nonzero_cells, arguments, [tf.int64, tf.float32])
        indices, values = tf.ensure_shape(indices, [None]), tf.ensure_shape(values, [None, IMAGE_CHANNELS])
        frames = tf.cast(batch * time, tf.int64)
        for index, (convolution, side) in enumerate(zip(self.convolutions, self.sides, strict=True)):
            sizes = tf.stack([batch, time, side, convolution.dilation])
            pools, maxima = _apply_convolution(indices, values, convolution.kernel, sizes)
            if convolution.use_bias:
                count = frames * get_pooled_side(side) ** 2
                maxima = tf.math.unsorted_segment_sum(maxima, pools, count) + convolution.bias
                pools = tf.range(count)
            activations = self.dropout(ops.relu(maxima), training=training)
            if index:
                rows = tf.searchsorted(pools, _to_pool_indices(indices, side))
                # Inputs are never negative, so the ReLU only sets empty pools to zero.
                activations += ops.relu(tf.math.unsorted_segment_max(values, rows, tf.size(pools)))
            indices, values = pools, activations
        outputs = tf.math.unsorted_segment_sum(values, indices, frames)
        return ops.reshape(outputs, (batch, time, 1, 1, self.filters))
