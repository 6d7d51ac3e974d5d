import json
import zipfile
from dataclasses import asdict

import keras
import numpy as np
import pytest
import tensorflow as tf

from gesture_early.data.pointer_events import to_events
from gesture_early.data.recording import make_strokes
from gesture_early.errors import InputError
from gesture_early.models.fast.network import FastSettings
from gesture_early.models.layers import CausalConv3D
from gesture_early.models.serialization import build_network, load_network, save_network
from gesture_early.runtime.layout import DURATION, HEADER_SIZE, THRESHOLD
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.samplers.jit import sample_steps


@pytest.fixture(scope="module")
def network():
    settings = asdict(FastSettings(width=16, dilations=(1, 2, 8)))
    network = build_network(Manifest("fast", ("a", "é/=<b>"), 10.0, 750.0, settings=settings))
    rng = np.random.default_rng(0)
    network.set_weights([rng.normal(0, 0.25, weight.shape) for weight in network.get_weights()])
    return network


@pytest.fixture(scope="module")
def steps():
    rng = np.random.default_rng(1)
    strokes = [
        np.column_stack([rng.normal(0, 9, (40, 2)).cumsum(0), start + np.arange(40)]) for start in (0, 30, 90)
    ]
    steps = sample_steps(to_events(make_strokes(strokes)), 10.0)[0]
    steps[:, THRESHOLD] = 0.05
    return steps[None]


@pytest.mark.parametrize(
    ("size", "space", "collapse"), [(6, 3, False), (1, 3, False), (1, 1, False), (4, 4, True)]
)
@pytest.mark.parametrize(("dilation", "taps"), [(4, 2), (0, 1)])
def test_causal_convolution_equals_keras_conv3d_with_causal_padding(size, space, collapse, dilation, taps):
    inputs = np.random.default_rng(0).normal(size=(2, 9, size, size, 3)).astype("float32")
    causal = CausalConv3D(5, space, dilation=dilation, collapse=collapse, bias_initializer="random_normal")
    reference = keras.layers.Conv3D(5, (taps, space, space), dilation_rate=(4, 1, 1))
    margin = (0, 0) if collapse else (space // 2, space // 2)
    padded = np.pad(inputs, [(0, 0), (dilation, 0), margin, margin, (0, 0)])
    outputs = causal(inputs)
    reference.build(padded.shape)
    reference.set_weights(causal.get_weights())
    np.testing.assert_allclose(outputs, reference(padded), atol=1e-5)


def test_later_input_never_changes_earlier_output(network, steps):
    changed = steps.copy()
    changed[:, 50:] = steps[:, :49:-1]
    before, after = network(steps), network(changed)
    for name in before:
        np.testing.assert_array_equal(before[name][:, :50], after[name][:, :50])
        assert not np.allclose(before[name][:, 50:], after[name][:, 50:])


def test_streaming_equals_the_whole_sequence(network, steps):
    expected = network.decode_sequences(network(steps), tf.constant(steps[..., :HEADER_SIZE]))[0]
    stream_step, state = tf.function(network.stream_step), tf.zeros((1, network.state_size))
    for index in range(steps.shape[1]):
        output, state = stream_step(steps[:, index], state)
        np.testing.assert_allclose(output[0], expected[index], atol=1e-3)


def test_the_order_of_contacts_does_not_matter(network, steps):
    moves = steps[:, steps[0, :, 1] == 1]
    swapped = moves.copy()
    swapped[..., HEADER_SIZE:DURATION] = np.roll(moves[..., HEADER_SIZE:DURATION], 10, axis=-1)
    np.testing.assert_allclose(network(swapped)["classes"], network(moves)["classes"], atol=1e-3)


def test_a_saved_network_loads_with_load_network_and_with_keras(network, steps, tmp_path):
    save_network(network, tmp_path / "model.keras")
    for loaded in (load_network(tmp_path), keras.models.load_model(tmp_path / "model.keras")):
        assert loaded.manifest.labels == network.manifest.labels
        np.testing.assert_array_equal(loaded(steps)["classes"], network(steps)["classes"])


def test_a_missing_truncated_foreign_or_newer_model_raises_input_error(network, tmp_path):
    with pytest.raises(InputError, match="no such model"):
        load_network(tmp_path)
    path = tmp_path / "model.keras"
    save_network(network, path)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(InputError, match="truncated"):
        load_network(path)
    keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)]).save(path)
    with pytest.raises(InputError, match="not a model from"):
        load_network(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("config.json", json.dumps({"config": {"manifest": '{"format_version": 99}'}}))
    with pytest.raises(InputError, match="format version 99"):
        load_network(path)
