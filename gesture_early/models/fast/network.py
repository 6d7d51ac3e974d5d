"""The `fast` preset: a compact stack of causal, dilated Conv3D layers with boundary heads."""

from dataclasses import dataclass
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from keras.initializers import Constant, VarianceScaling
from keras.layers import Dense

from gesture_early.models import targets as columns
from gesture_early.models.fast.commit_rule import DECODER_SIZE, apply_commit_rule
from gesture_early.models.fast.features import InkFeatures
from gesture_early.models.fast.predictions import compute_age_edges
from gesture_early.models.fast.stopping import DEFAULT_THRESHOLD_LOGIT, compute_stopping_loss
from gesture_early.models.layers import CausalConv3D, DropSpace, to_float
from gesture_early.models.losses import LossSettings, compute_cross_entropy
from gesture_early.models.network import ApplyLayer, ForwardFunction, GestureNetwork
from gesture_early.models.streaming_state import Heads, Tensor
from gesture_early.models.targets import AGE, CLASS, IGNORED, REMAINING
from gesture_early.runtime.layout import STEP_SIZE
from gesture_early.runtime.manifest import Manifest, check_range, select_known_fields

_REMAINING_EDGES = np.array([0, 1, 2, 3, 5, 8, 12, 18, 27, 40], np.int32)
_END_WEIGHT = 4.0
_MIN_WEIGHTED_STEPS = 6  # in steps; a tap would otherwise dominate the loss


@dataclass(frozen=True)
class FastSettings:
    ctc_weight: float = LossSettings.ctc_weight
    width: int = 80
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1, 2, 4, 8)
    raster_size: int = 8
    reads_touches: bool = False
    """Whether features include resting contacts and pointer-down and -up delays. False in format 1."""
    boundary_weight: float = 0.3
    length_balance: float = 0.8
    """With 0 every step has the same loss weight, and with 1 every gesture does."""
    pause_weight: float = 10.0
    """The extra loss weight of an idle step, which is rare but the last opportunity to commit."""
    lateness_price: float = 0.38
    """The cost of committing one gesture length later, in misclassifications."""
    patience: int = 0
    """The maximum number of steps of the next gesture for which an end is delayed to rule out a scribble."""

    def __post_init__(self) -> None:
        check_range("width", self.width, 1, 512)
        check_range("raster_size", self.raster_size, 2, 32)
        check_range("the number of dilations", len(self.dilations), 1, 512)
        for dilation in self.dilations:
            check_range("dilations", dilation, 1, 512)

    @property
    def receptive_field(self) -> int:
        """The maximum age, in steps, that the network can count."""
        return sum(self.dilations) + 18


def _build_forward(settings: FastSettings, label_count: int) -> ForwardFunction:
    """Creates the layers, and returns the forward function that applies them."""
    width = settings.width
    features = InkFeatures(settings.raster_size, settings.reads_touches)
    motion_layer = CausalConv3D(width, name="motion", kernel_initializer="he_normal")
    raster_layer = CausalConv3D(
        width, settings.raster_size, dilation=0, collapse=True, use_bias=False, name="raster"
    )
    make_block = partial(CausalConv3D, width, activation="relu")
    blocks = [
        make_block(dilation=dilation, kernel_initializer=VarianceScaling(0.3), name=f"block_{index}")
        for index, dilation in enumerate(settings.dilations)
    ]
    drop_space = DropSpace()
    sizes = {
        "classes": label_count + 1,
        "blank": 1,
        "age": len(compute_age_edges(settings.receptive_field)),
        "remaining": len(_REMAINING_EDGES),
        "verdict": label_count + 1,
        "struck": 1,
    }
    heads = {name: Dense(size, kernel_initializer="zeros", name=name) for name, size in sizes.items()}

    threshold_hidden = Dense(32, "relu", name="weigh_up")
    threshold_bias = Constant(DEFAULT_THRESHOLD_LOGIT)
    threshold_head = Dense(1, kernel_initializer="zeros", bias_initializer=threshold_bias, name="bar")

    def forward(steps: Tensor, apply: ApplyLayer) -> Heads:
        motion, raster = apply(features, steps)
        hidden = ops.relu(apply(motion_layer, motion) + apply(raster_layer, raster))
        for index, block in enumerate(blocks):
            # Signs alternate so that the sum of rectified terms stays centred.
            hidden = hidden + apply(block, hidden) if index % 2 else hidden - apply(block, hidden)
        hidden = apply(drop_space, hidden)
        logits = {name: apply(head, hidden) for name, head in heads.items()}
        # The stopping loss is too noisy to train the features, so its gradient stops here.
        return {**logits, "bar": apply(threshold_head, apply(threshold_hidden, ops.stop_gradient(hidden)))}

    return forward


def _to_bin_indices(values: Tensor, edges: np.ndarray, is_known: Tensor) -> Tensor:
    """Returns the index of each value's bin, given the bins' lower `edges`, or IGNORED if not `is_known`."""
    table = np.searchsorted(edges, np.arange(edges[-1] + 1), "right").astype(np.int32) - 1
    return tf.where(is_known, tf.gather(table, tf.clip_by_value(values, 0, edges[-1])), IGNORED)


def compute_step_weights(targets: Tensor, is_gesture: Tensor, settings: FastSettings) -> Tensor:
    """Returns (batch, time) loss weights: length-balanced, scaled by LOSS_WEIGHT, higher at idle."""
    lengths = to_float(tf.maximum(targets[..., AGE] + targets[..., REMAINING], _MIN_WEIGHTED_STEPS))
    mask = to_float(is_gesture)
    balanced = mask * lengths**-settings.length_balance
    # Each stream keeps its total weight, or one with large gestures would count less.
    mask_sum, balanced_sum = (tf.reduce_sum(values, 1, keepdims=True) for values in (mask, balanced))
    weights = 1 - mask + balanced * tf.math.divide_no_nan(mask_sum, balanced_sum)
    weights *= tf.sqrt(to_float(tf.maximum(targets[..., columns.LOSS_WEIGHT], 0)) / 100)
    return weights + settings.pause_weight * to_float(targets[..., columns.IS_IDLE] == 1)


@keras.saving.register_keras_serializable("gesture_early", "FastNetwork")  # stored in model.keras
class FastNetwork(GestureNetwork):
    uses_xla = True

    def __init__(self, manifest: Manifest) -> None:
        settings = FastSettings(**select_known_fields(FastSettings, manifest.settings))
        super().__init__(manifest, STEP_SIZE, _build_forward(settings, len(manifest.labels)), DECODER_SIZE)
        self.settings = settings

    def decode_step(self, heads: Heads, header: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        return apply_commit_rule(heads, header, state, self.settings.receptive_field, self.settings.patience)

    def compute_loss_terms(self, heads: Heads, targets: Tensor) -> dict[str, Tensor]:
        settings, classes, remaining = self.settings, targets[..., CLASS], targets[..., REMAINING]
        is_valid = classes != IGNORED
        is_gesture = is_valid & (classes < len(self.manifest.labels))
        ages = tf.where(is_gesture, targets[..., AGE], 0)
        age_bins = _to_bin_indices(ages, compute_age_edges(settings.receptive_field), is_valid)
        remaining_bins = _to_bin_indices(remaining, _REMAINING_EDGES, is_gesture)
        scribble_logits = tf.pad(heads["struck"], [(0, 0), (0, 0), (1, 0)])
        scribble_targets = tf.where(is_valid, targets[..., columns.SCRIBBLE], IGNORED)
        # Last steps are few, and decide whether a gesture is accepted.
        weights = 1 + _END_WEIGHT * to_float(remaining == 0)
        boundaries = {
            "age": compute_cross_entropy(heads["age"], age_bins) * weights,
            "remaining": compute_cross_entropy(heads["remaining"], remaining_bins),
            "verdict": compute_cross_entropy(heads["verdict"], targets[..., columns.FINAL_CLASS]) * weights,
            "struck": compute_cross_entropy(scribble_logits, scribble_targets),
        }
        stopping = compute_stopping_loss(heads["classes"], heads["bar"], targets, settings.lateness_price)
        # The paper's selective term would omit the hardest steps, whose probabilities the commit rule needs.
        step_weights = compute_step_weights(targets, is_gesture, settings)
        return {
            "naming": tf.reduce_mean(compute_cross_entropy(heads["classes"], classes) * step_weights),
            **{name: settings.boundary_weight * tf.reduce_mean(loss) for name, loss in boundaries.items()},
            "stopping": stopping,
        }
