"""The presets' base model, in which one forward function serves both sequences and streamed steps."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from gesture_early.data.pointer_events import CANCEL, IDLE
from gesture_early.models.losses import compute_ctc_loss
from gesture_early.models.streaming_state import Heads, StreamingState, Tensor
from gesture_early.runtime.layout import HEADER_SIZE, PROBABILITIES
from gesture_early.runtime.manifest import Manifest

ApplyLayer = Callable[[keras.layers.Layer, Tensor], Tensor]
ForwardFunction = Callable[[Tensor, ApplyLayer], Heads]
"""Maps steps to the logits of each head, calling every layer through an `ApplyLayer`."""


def _get_keep_mask(step: Tensor) -> Tensor:
    """Returns (batch, 1): 0 for a cancel or idle step, which clears the state, and otherwise 1."""
    return 1 - step[:, CANCEL : CANCEL + 1] - step[:, IDLE : IDLE + 1]


class _HistoryLength(keras.layers.Layer):
    """Counts the previous steps since the last cancel or idle step, as (batch, time)."""

    def call(self, steps: Tensor) -> Tensor:
        indices = tf.range(tf.shape(steps)[1])
        is_reset = steps[..., CANCEL] + steps[..., IDLE]
        reset_counts = tf.cumsum(is_reset, axis=1, exclusive=True)
        is_same_run = (reset_counts[:, :, None] == reset_counts[:, None, :]) & (indices < indices[:, None])
        return tf.reduce_sum(tf.cast(is_same_run, tf.int32), axis=2)


class GestureNetwork(keras.Model):
    """A functional model from steps, (batch, time, step_size), to heads, each (batch, time, size)."""

    settings: Any
    """The preset's settings, which include `ctc_weight`."""
    uses_xla = False

    def __init__(
        self, manifest: Manifest, step_size: int, forward: ForwardFunction, decoder_size: int
    ) -> None:
        steps = keras.Input((None, step_size), name="steps")
        history_length = _HistoryLength()(steps)

        def apply_layer(layer: keras.layers.Layer, inputs: Tensor) -> Tensor:
            return layer(inputs, history_length) if getattr(layer, "uses_history", False) else layer(inputs)

        super().__init__(steps, forward(steps, apply_layer), name=manifest.preset)
        # Bypasses Keras's attribute tracking, which would wrap or copy these.
        self.__dict__.update(
            manifest=manifest, step_size=step_size, forward=forward, decoder_size=decoder_size
        )

    def compute_loss_terms(self, heads: Heads, targets: Tensor) -> dict[str, Tensor]:
        """Returns the weighted scalar loss terms by name. `train_step` sums them with the CTC term."""
        raise NotImplementedError

    def decode_step(self, heads: Heads, header: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Runs one step of the decision rule on a batch, and returns the `output` rows and the next state.

        `state` is (batch, decoder_size), and zero at the start of a stream.
        """
        raise NotImplementedError

    def train_step(self, data: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        steps, targets = data
        with tf.GradientTape() as tape:
            heads = self(steps, training=True)
            terms = self.compute_loss_terms(heads, targets)
            if self.settings.ctc_weight:
                ctc = compute_ctc_loss(heads["classes"], heads["blank"], targets, fixed_shapes=self.uses_xla)
                terms["ctc"] = self.settings.ctc_weight * ctc
            loss = sum(terms.values())
        variables = [weight.value for weight in self.trainable_weights]
        gradients = tape.gradient(loss, variables, unconnected_gradients="zero")
        self.optimizer.apply(gradients, self.trainable_weights)
        # Each step's highest gesture probability, for hard negative mining.
        max_gesture_probability = tf.reduce_max(tf.nn.softmax(heads["classes"])[..., :-1], axis=-1)
        return {"loss": loss, **terms, "alarm": max_gesture_probability}

    def stream_step(self, step: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The exported graph. Maps (1, step_size) and (1, state_size) to the output and the next state."""
        streaming_state = StreamingState(state, self._slice_sizes)
        output = self._run_step(step, streaming_state)
        return output, streaming_state.build_next_state() * _get_keep_mask(step)

    @property
    def state_size(self) -> int:
        return sum(self._slice_sizes)

    @cached_property
    def _slice_sizes(self) -> tuple[int, ...]:
        """The size of each slice of the streaming state, found by running one step."""
        state = StreamingState()
        self._run_step(ops.zeros((1, self.step_size)), state)
        return tuple(state.sizes)

    def _run_step(self, step: Tensor, state: StreamingState) -> Tensor:
        def apply_layer(layer: keras.layers.Layer, inputs: Tensor) -> Tensor:
            return layer.step(inputs, state) if hasattr(layer, "step") else layer.call(inputs)

        heads, header = self.forward(step, apply_layer), step[:, :HEADER_SIZE]
        output, decoder_state = self.decode_step(heads, header, state.read_slice(self.decoder_size))
        state.write_slice(decoder_state)
        return output

    def decode_sequences(self, heads: Heads, headers: Tensor) -> Tensor:
        """Runs the decision rule over whole sequences, and returns (batch, time, output_size)."""
        inputs = keras.tree.map_structure(lambda rows: tf.transpose(rows, (1, 0, 2)), (heads, headers))
        output_size = PROBABILITIES + len(self.manifest.labels)
        start = tuple(tf.zeros((tf.shape(headers)[0], size)) for size in (output_size, self.decoder_size))

        def decode_step(previous: tuple[Tensor, ...], current: tuple[Heads, Tensor]) -> tuple[Tensor, ...]:
            output, decoder_state = self.decode_step(*current, previous[1])
            return output, decoder_state * _get_keep_mask(current[1])

        outputs, _ = tf.scan(decode_step, inputs, start)
        return tf.transpose(outputs, (1, 0, 2))

    def get_config(self) -> dict[str, Any]:
        return {"manifest": self.manifest.to_json()}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> GestureNetwork:
        preset: Any = cls  # a preset is built from its manifest alone
        return preset(Manifest.from_json(config["manifest"], "model.keras"))
