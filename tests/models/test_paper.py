from dataclasses import asdict

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

import keras  # noqa: E402

from gesture_early.data.pointer_events import CANCEL, IDLE, MOVE  # noqa: E402
from gesture_early.errors import InputError  # noqa: E402
from gesture_early.models.paper.encoder import ImageEncoder  # noqa: E402
from gesture_early.models.paper.network import PaperNetwork, PaperSettings  # noqa: E402
from gesture_early.models.serialization import load_network, save_network  # noqa: E402
from gesture_early.runtime import layout  # noqa: E402
from gesture_early.runtime.manifest import Manifest  # noqa: E402


def make_sparse_steps(batch, time, side=40):
    """Returns steps with sparse random images and one black frame. Values vary, so that no pool has a tie."""
    rng = np.random.default_rng(0)
    images = rng.random((batch, time, side, side, 2)) * (rng.random((batch, time, side, side, 2)) < 0.004)
    images[:, 1, [0, -1], [0, -1]] = 0.7
    images[:, 3] = 0
    headers = np.zeros((batch, time, layout.HEADER_SIZE))
    headers[..., MOVE] = 1
    return np.concatenate([headers, images.reshape(batch, time, -1)], axis=2).astype(np.float32)


def set_random_biases(layer):
    rng = np.random.default_rng(1)
    for weight in layer.trainable_weights:
        if weight.name == "bias":
            weight.assign(rng.normal(0, 0.1, weight.shape))
    return layer


@pytest.fixture(scope="module")
def network():
    keras.utils.set_random_seed(0)
    manifest = Manifest("paper", ("a", "b", "c"), 10.0, 750.0, settings=asdict(PaperSettings()))
    network = set_random_biases(PaperNetwork(manifest))
    network.get_layer("classes").bias.assign([0, 0, 0, -1])  # otherwise background might win every frame
    return network


@pytest.mark.parametrize(("side", "filters", "dilations"), [(40, 30, (1, 2, 4, 8)), (21, 5, (3, 1, 2))])
def test_skipping_empty_cells_changes_neither_values_nor_gradients(side, filters, dilations):
    keras.utils.set_random_seed(0)
    steps = make_sparse_steps(2, 10, side)
    encoder = ImageEncoder(side, filters, dilations, 0.1)
    encoder.build(steps.shape)
    set_random_biases(encoder)

    def apply_pool(maps):
        return tf.stack([tf.nn.max_pool2d(sequence, 3, 3, "SAME") for sequence in maps])

    def encode_densely(steps):
        maps = steps[..., layout.HEADER_SIZE :].reshape(2, 10, side, side, 2)
        for index, convolution in enumerate(encoder.convolutions):
            maps = apply_pool(tf.nn.relu(convolution(maps))) + (apply_pool(maps) if index else 0)
        return maps

    def compute_values_and_gradients(function):
        with tf.GradientTape() as tape:
            values = function(steps)
            loss = tf.reduce_sum(tf.sin(3 * values))
        return [values, *tape.gradient(loss, encoder.trainable_weights)]

    for actual, expected in zip(
        compute_values_and_gradients(encoder), compute_values_and_gradients(encode_densely), strict=True
    ):
        assert np.abs(expected).max() > 0.1
        np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max())


def test_streaming_equals_the_whole_sequence(network):
    steps = make_sparse_steps(1, 80)
    heads = network(steps)
    steps[..., layout.THRESHOLD] = np.mean(tf.sigmoid(heads["confidence"]))
    expected = network.decode_sequences(heads, steps[..., : layout.HEADER_SIZE])[0].numpy()
    assert expected[:, layout.COMMIT].sum() > 1
    stream_step, state = tf.function(network.stream_step), tf.zeros((1, network.state_size))
    for step, row in zip(steps[0], expected, strict=True):
        output, state = stream_step(step[None], state)
        np.testing.assert_allclose(output[0], row, atol=1e-4)


def test_the_receptive_field_is_63_frames(network):
    steps = make_sparse_steps(1, 66).repeat(2, axis=0)
    steps[1, 0] = steps[1, 1]
    one, other = (network(sequence[None])["classes"][0].numpy() for sequence in steps)
    differences = np.abs(one - other).max(axis=1)
    assert network.settings.receptive_field == 63
    assert np.flatnonzero(differences)[-1] == 62


def test_each_run_of_accepted_frames_is_a_commit_and_an_end(network):
    no_end, confirmed, cancelled, background = layout.NO_END, layout.CONFIRMED, layout.CANCELLED, 3
    # (phase, class, g), (ended label, outcome, committed label)
    cases = [
        ((MOVE, 1, 0.55), (None, no_end, None)),
        ((MOVE, 1, 0.9), (None, no_end, 1)),
        ((MOVE, 1, 0.7), (None, no_end, None)),
        ((MOVE, 1, 0.3), (1, confirmed, None)),
        ((MOVE, 1, 0.9), (None, no_end, 1)),
        ((MOVE, 0, 0.9), (1, confirmed, 0)),
        ((MOVE, background, 0.9), (0, confirmed, None)),
        ((MOVE, 2, 0.9), (None, no_end, 2)),
        ((IDLE, 2, 0.9), (2, confirmed, None)),
        ((MOVE, 2, 0.9), (None, no_end, 2)),
        ((CANCEL, 0, 0.9), (2, cancelled, None)),
        ((IDLE, 0, 0.9), (None, no_end, None)),
    ]
    state = np.zeros((1, network.decoder_size), np.float32)
    for (kind, label, g), expected in cases:
        header = np.eye(layout.HEADER_SIZE, dtype=np.float32)[[kind]]
        header[0, layout.THRESHOLD] = 0.6
        heads = {
            "classes": np.eye(4, dtype=np.float32)[[label]],
            "confidence": np.float32([[np.log(g / (1 - g))]]),
        }
        output, state = network.decode_step(heads, header, state)
        row = output[0].numpy()
        ended = row[layout.END_LABEL] if row[layout.END_OUTCOME] else None
        assert (ended, row[layout.END_OUTCOME], row[layout.LABEL] if row[layout.COMMIT] else None) == expected


def test_a_saved_network_loads_with_every_weight(network, tmp_path):
    save_network(network, tmp_path / "model.keras")
    steps = make_sparse_steps(1, 6)
    for name, logits in load_network(tmp_path)(steps).items():
        np.testing.assert_array_equal(logits, network(steps)[name])


@pytest.mark.parametrize(
    "setting", [{"dilations": (1, 2)}, {"filters": 0}, {"dense_dropout": 1.0}, {"image_size": 4000}]
)
def test_invalid_setting_error_names_the_field(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        PaperSettings(**setting)
