"""Muon for convolution kernels and Adam for the rest, which trains small networks in far fewer updates."""

from typing import Any

import keras
from keras import ops

from gesture_early.models.streaming_state import Tensor

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def _orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Moves all singular values near 1, by the Newton-Schulz iteration of Jordan et al."""
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (ops.sqrt(ops.sum(matrix * matrix)) + 1e-12)
    for _ in range(4):
        gram = ops.matmul(ops.transpose(matrix), matrix)
        matrix = a * matrix + ops.matmul(matrix, b * gram + c * ops.matmul(gram, gram))
    return matrix


class ConvMuon(keras.optimizers.Adam):
    """Applies Muon to 5-D kernels, the only kind in this network, which Keras's Muon skips."""

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        if len(variable.shape) < 5:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        self.assign(momentum, _MOMENTUM * momentum + gradient)
        matrix = ops.reshape(gradient + _MOMENTUM * momentum, (-1, variable.shape[-1]))
        scale = 0.2 * max(matrix.shape) ** 0.5  # matches Adam's update size, so one learning rate serves both
        update = ops.reshape(_orthogonalize_matrix(matrix), variable.shape)
        self.assign_sub(variable, learning_rate * scale * update)
