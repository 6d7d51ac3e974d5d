"""The `paper` preset: OLT-C3D with its four outputs, and the gamma rule. See docs/paper-preset.md."""

from dataclasses import dataclass
from functools import partial

import keras
import tensorflow as tf
from keras import ops
from keras.layers import Dense, Dropout

from gesture_early.data.pointer_events import CANCEL
from gesture_early.errors import InputError
from gesture_early.models.layers import CausalConv3D, DropSpace, find_max_and_index, to_float
from gesture_early.models.losses import LossSettings, compute_paper_losses
from gesture_early.models.network import ApplyLayer, ForwardFunction, GestureNetwork
from gesture_early.models.paper.encoder import CenteredGlorot, ImageEncoder, compute_map_sides
from gesture_early.models.streaming_state import Heads, Tensor
from gesture_early.runtime import layout
from gesture_early.runtime.manifest import Manifest, check_range
from gesture_early.runtime.samplers.image_sampler import IMAGE_CHANNELS, ImageSettings

_DECODER_SIZE = 3
_INITIAL_BLANK_LOGIT = 4.0  # otherwise CTC's large first gradients would slow Adam for many updates


@dataclass(frozen=True)
class PaperSettings(LossSettings, ImageSettings):
    """The defaults are the paper's, for multi-touch gestures."""

    gesture_pixels: float = 24.0
    """The width of the median training gesture, in pixels. The paper picks a scale for each data set."""
    filters: int = 30
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1, 2, 4, 8, 16)
    dense_units: int = 100
    convolution_dropout: float = 0.1
    dense_dropout: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        min_layers = len(compute_map_sides(self.image_size))  # to reduce the image to 1x1
        check_range("the number of dilations", len(self.dilations), min_layers)
        check_range("dilations", min(self.dilations), 1)
        for name in ("gesture_pixels", "filters", "dense_units"):
            check_range(name, getattr(self, name), 1)
        for name in ("convolution_dropout", "dense_dropout"):
            if not 0 <= getattr(self, name) < 1:
                raise InputError(f"{name} must be in [0, 1), got {getattr(self, name)}")

    @property
    def receptive_field(self) -> int:
        """The number of frames that affect one output."""
        return sum(self.dilations) + 1


def _build_forward(settings: PaperSettings, label_count: int) -> ForwardFunction:
    """Creates the layers, and returns the forward function that applies them."""
    depth = len(compute_map_sides(settings.image_size))
    filters, dropout = settings.filters, settings.convolution_dropout
    encoder = ImageEncoder(settings.image_size, filters, settings.dilations[:depth], dropout)
    # On a 1x1 map, a 3x3 kernel reduces to its centre tap and a pool is the identity.
    make_block = partial(CausalConv3D, filters, activation="relu", kernel_initializer=CenteredGlorot())
    blocks = [
        (make_block(dilation=dilation, name=f"convolution_{index}"), Dropout(dropout))
        for index, dilation in enumerate(settings.dilations[depth:], depth)
    ]
    drop_space = DropSpace()
    dense = {}
    for name in ("shared", "selector"):
        layer = Dense(settings.dense_units, "relu", kernel_initializer=CenteredGlorot(), name=name)
        dense[name] = layer, Dropout(settings.dense_dropout)
    sizes = {"classes": label_count + 1, "auxiliary": label_count + 1, "blank": 1, "confidence": 1}
    heads = {}
    for name, size in sizes.items():
        bias = keras.initializers.Constant(_INITIAL_BLANK_LOGIT * (name == "blank"))
        heads[name] = Dense(size, kernel_initializer=CenteredGlorot(0.3), bias_initializer=bias, name=name)

    def forward(steps: Tensor, apply: ApplyLayer) -> Heads:
        def apply_block(layers: tuple[keras.layers.Layer, ...], inputs: Tensor) -> Tensor:
            return apply(layers[1], apply(layers[0], inputs))

        hidden = apply(encoder, steps)
        for block in blocks:
            hidden = hidden + apply_block(block, hidden)
        shared = apply_block(dense["shared"], apply(drop_space, hidden))
        selector = apply_block(dense["selector"], shared)
        return {name: apply(heads[name], selector if name == "confidence" else shared) for name in heads}

    return forward


def apply_gamma_rule(heads: Heads, header: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """The paper's rule: commits as a run of one class with confidence > gamma starts, ends as it stops."""
    _, cancel, idle, gamma = tf.split(header, [CANCEL, 1, 1, 1], axis=1)
    is_open, open_label, open_confidence = tf.split(state, _DECODER_SIZE, axis=1)
    probabilities = ops.softmax(heads["classes"])
    _, label = find_max_and_index(probabilities)
    confidence = ops.sigmoid(heads["confidence"])
    is_gesture = to_float(label < probabilities.shape[1] - 1)
    accepted = to_float(confidence > gamma) * is_gesture * (1 - cancel - idle)
    continues = is_open * accepted * to_float(ops.abs(label - open_label) < 0.5)
    outcome = (is_open - continues) * (layout.CONFIRMED + (layout.CANCELLED - layout.CONFIRMED) * cancel)
    commits = accepted - continues
    age = accepted  # the paper takes a run's first frame for the start of the gesture
    output = [outcome, open_label, open_confidence, commits, label, confidence, age, probabilities[:, :-1]]
    return ops.concatenate(output, 1), ops.concatenate([accepted, label, confidence], 1) * accepted


@keras.saving.register_keras_serializable("gesture_early", "PaperNetwork")  # stored in model.keras
class PaperNetwork(GestureNetwork):
    def __init__(self, manifest: Manifest) -> None:
        settings = PaperSettings.from_mapping(manifest.settings)
        step_size = layout.HEADER_SIZE + settings.image_size**2 * IMAGE_CHANNELS
        super().__init__(manifest, step_size, _build_forward(settings, len(manifest.labels)), _DECODER_SIZE)
        self.settings = settings

    def decode_step(self, heads: Heads, header: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        return apply_gamma_rule(heads, header, state)

    def compute_loss_terms(self, heads: Heads, targets: Tensor) -> dict[str, Tensor]:
        return compute_paper_losses(heads, targets, self.settings)
