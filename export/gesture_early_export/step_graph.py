"""The one-step TensorFlow graph that both converters start from."""

from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from gesture_early.models.network import GestureNetwork
from gesture_early.models.streaming_state import Tensor
from gesture_early.runtime.backends.signature import INPUT_NAMES, OUTPUT_NAMES


def build_step_function(network: GestureNetwork) -> Any:
    """Returns a tf.function of one step, with static shapes, named inputs and outputs, and frozen weights."""
    shapes = (1, network.step_size), (1, network.state_size)
    specs = [tf.TensorSpec(shape, tf.float32, name) for name, shape in zip(INPUT_NAMES, shapes, strict=True)]
    traced = tf.function(network.stream_step, autograph=False).get_concrete_function(*specs)
    frozen = convert_variables_to_constants_v2(traced)

    @tf.function(input_signature=specs, autograph=False)
    def run_step(step: Tensor, state: Tensor) -> dict[str, Tensor]:
        return dict(zip(OUTPUT_NAMES, frozen(step, state), strict=True))

    return run_step
