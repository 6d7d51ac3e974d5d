"""The flat state tensor that carries history from one streamed step to the next."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from keras import ops

Tensor = Any
Heads = dict[str, Tensor]
"""The logits of each of a network's heads, by name."""


class StreamingState:
    """Layers read slices of the previous state, and write slices of the next one in the same order.

    With `state` None it reads zeros, which is how `sizes` is first determined.
    """

    def __init__(self, state: Tensor | None = None, sizes: Sequence[int] = ()) -> None:
        self._slices = None if state is None else tf.split(state, list(sizes), axis=1)
        self.sizes: list[int] = []
        self._written: list[Tensor] = []

    def read_slice(self, size: int) -> Tensor:
        """Returns the next slice of the previous state, (1, size)."""
        self.sizes.append(size)
        return ops.zeros((1, size)) if self._slices is None else self._slices[len(self.sizes) - 1]

    def write_slice(self, value: Tensor) -> None:
        self._written.append(value)

    def apply_delay(self, value: Tensor, steps: int) -> Tensor:
        """Stores `value`, (1, size), and returns the value stored `steps` steps ago."""
        size = value.shape[1]
        oldest = self.read_slice(size)
        if steps > 1:
            self.write_slice(self.read_slice(size * (steps - 1)))
        self.write_slice(value)
        return oldest

    def update_window(self, value: Tensor, steps: int) -> Tensor:
        """Stores `value`, (1, size), and returns the last `steps` values, oldest first: (1, steps * size)."""
        size = value.shape[1]
        self.read_slice(size)
        window = ops.concatenate([self.read_slice(size * (steps - 1)), value], axis=1)
        self.write_slice(window)
        return window

    def build_next_state(self) -> Tensor:
        return ops.concatenate(self._written, axis=1)
