"""The tensor operations and the causal, dilated 3D convolution that both presets use."""

from typing import Any

import keras
import numpy as np
from keras import ops

from gesture_early.models.streaming_state import StreamingState, Tensor


def to_float(values: Tensor) -> Tensor:
    return ops.cast(values, "float32")


def find_max_and_index(probabilities: Tensor) -> tuple[Tensor, Tensor]:
    """Returns each row's maximum and its index. An argmax on floats converts to neither ONNX nor TFLite."""
    maximum = ops.max(probabilities, 1, keepdims=True)
    indices = np.arange(probabilities.shape[1], dtype=np.float32)
    return maximum, ops.max(to_float(probabilities >= maximum) * indices, 1, keepdims=True)


class CausalConv3D(keras.layers.Conv3D):
    """Convolves (batch, time, y, x, channels) over steps t and t - `dilation`; with 0, over t only.

    The spatial size is preserved, unless `collapse` is set: then one kernel covers the whole map.
    Time is folded into the channels, which is faster on a CPU, and which TFLite builtins can run.
    """

    uses_history = True

    def __init__(
        self, filters: int, spatial_size: int = 1, dilation: int = 1, collapse: bool = False, **kwargs: Any
    ) -> None:
        size = (2 if dilation else 1, spatial_size, spatial_size)
        super().__init__(filters, size, dilation_rate=(max(dilation, 1), 1, 1), **kwargs)
        self.dilation, self.collapse = dilation, collapse

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return (*input_shape[:2], *((1, 1) if self.collapse else input_shape[2:4]), self.filters)

    def call(self, inputs: Tensor, history_length: Tensor | None = None) -> Tensor:
        """`history_length`, (batch, time), is the number of previous steps that each step may read."""
        batch, time, height, width, channels = ops.shape(inputs)
        if self.collapse or height == width == 1:
            flat = ops.reshape(inputs, (batch, time, height * width * channels))
            stacked = self._concatenate_past(flat, history_length)
            outputs = self._apply_matmul(ops.reshape(stacked, (-1, stacked.shape[-1])))
            return ops.reshape(outputs, (batch, time, 1, 1, self.filters))
        stacked = self._concatenate_past(inputs, history_length)
        outputs = self._apply_conv2d(ops.reshape(stacked, (-1, height, width, stacked.shape[-1])))
        return ops.reshape(outputs, (batch, time, height, width, self.filters))

    def step(self, current: Tensor, state: StreamingState) -> Tensor:
        """Runs one step. Input and output are (1, y, x, channels), or (1, channels) for a 1x1 map."""
        flat = ops.reshape(current, (1, -1))
        rows = [state.apply_delay(flat, self.dilation), flat] if self.dilation else [flat]
        if self.collapse or len(current.shape) == 2:
            return self._apply_matmul(ops.concatenate(rows, axis=1))
        return self._apply_conv2d(ops.concatenate([ops.reshape(row, current.shape) for row in rows], axis=-1))

    def _concatenate_past(self, current: Tensor, history_length: Tensor | None) -> Tensor:
        """Concatenates the channels from `dilation` steps earlier with the current ones."""
        if not self.dilation:
            return current
        padding = [(0, 0), (self.dilation, 0)] + [(0, 0)] * (len(current.shape) - 2)
        past = ops.pad(current, padding)[:, : -self.dilation]
        if history_length is not None:
            is_in_history = ops.cast(history_length >= self.dilation, past.dtype)
            past *= ops.expand_dims(is_in_history, list(range(2, len(current.shape))))
        return ops.concatenate([past, current], axis=-1)

    def _apply_matmul(self, stacked: Tensor) -> Tensor:
        """Applies the layer to flattened inputs, (rows, features), as one matrix product."""
        kernel, center = self.kernel, self.kernel_size[1] // 2
        if center and not self.collapse:
            kernel = kernel[:, center, center]  # the other taps read only padding
        return self._apply_bias_and_activation(ops.matmul(stacked, ops.reshape(kernel, (-1, self.filters))))

    def _apply_conv2d(self, stacked: Tensor) -> Tensor:
        """Applies the layer to maps, (rows, y, x, past and current channels), as one 2D convolution."""
        _, height, width, _, filters = self.kernel.shape
        kernel = ops.reshape(ops.transpose(self.kernel, (1, 2, 0, 3, 4)), (height, width, -1, filters))
        return self._apply_bias_and_activation(ops.conv(stacked, kernel, padding="same"))

    def _apply_bias_and_activation(self, outputs: Tensor) -> Tensor:
        return self.activation(outputs + self.bias if self.use_bias else outputs)


class DropSpace(keras.layers.Layer):
    """Squeezes (batch, time, 1, 1, channels) to (batch, time, channels)."""

    def call(self, inputs: Tensor) -> Tensor:
        return ops.squeeze(inputs, (2, 3))

    def step(self, current: Tensor, state: StreamingState) -> Tensor:
        return ops.reshape(current, (1, -1))
