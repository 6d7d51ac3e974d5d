"""The paper's loss: selective, auxiliary and CTC terms."""

from dataclasses import dataclass

import tensorflow as tf

from gesture_early.models.layers import to_float
from gesture_early.models.streaming_state import Heads, Tensor
from gesture_early.models.targets import AGE, CLASS, IGNORED, REMAINING

_DENSE_ROWS, _DENSE_LABELS = 3, 6


@dataclass(frozen=True)
class LossSettings:
    """The defaults are the paper's."""

    alpha: float = 0.5
    """The weight of the selective term. The auxiliary term has 1 - alpha."""
    ctc_weight: float = 0.01
    """ω"""
    coverage_weight: float = 32.0
    """λ"""
    coverage: float = 0.7
    """c: the target fraction of accepted steps."""


def compute_cross_entropy(logits: Tensor, classes: Tensor) -> Tensor:
    """Returns each step's cross-entropy, (batch, time), which is 0 where `classes` is IGNORED."""
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.maximum(classes, 0), logits)
    return losses * to_float(classes != IGNORED)


def compute_ctc_loss(
    class_logits: Tensor, blank_logit: Tensor, targets: Tensor, fixed_shapes: bool = False
) -> Tensor:
    """Returns the mean CTC loss per sequence. `blank_logit` replaces the last (background) class logit.

    XLA needs `fixed_shapes`, and so dense labels, whose cost is quadratic in their number.
    It then uses only the first _DENSE_ROWS sequences, each up to its first _DENSE_LABELS gestures.
    """
    logits = tf.concat([class_logits[..., :-1], blank_logit], axis=-1)
    if fixed_shapes:
        logits, targets = logits[:_DENSE_ROWS], targets[:_DENSE_ROWS]
    label_count = class_logits.shape[-1] - 1
    classes = targets[..., CLASS]
    is_valid = classes != IGNORED
    # A gesture of a single step has no room for the blank that a repeat needs, and CTC would raise.
    is_start = (targets[..., AGE] == 1) & (targets[..., REMAINING] > 0) & is_valid & (classes < label_count)
    if fixed_shapes:
        weights = 1.0
        ordinals = tf.cumsum(tf.cast(is_start, tf.int32), axis=1)
        is_valid &= ordinals <= _DENSE_LABELS
        slots = tf.one_hot(tf.where(is_start, ordinals - 1, -1), _DENSE_LABELS, dtype=tf.int32)
        labels, label_length = tf.reduce_sum(slots * classes[..., None], axis=1), tf.reduce_sum(slots, (1, 2))
    else:
        # The sparse kernel raises on a sequence with no gesture, so that gets a dummy label and weight 0.
        weights = to_float(tf.reduce_any(is_start, axis=1))
        is_start |= (weights == 0)[:, None] & (tf.range(tf.shape(is_start)[1]) == 0)
        labels, label_length = tf.ragged.boolean_mask(classes % label_count, is_start).to_sparse(), None
    step_counts = tf.reduce_sum(tf.cast(is_valid, tf.int32), axis=1)
    losses = tf.nn.ctc_loss(
        labels, logits, label_length, step_counts, logits_time_major=False, blank_index=label_count
    )
    return tf.reduce_mean(weights * losses)


def compute_paper_losses(heads: Heads, targets: Tensor, settings: LossSettings) -> dict[str, Tensor]:
    """Returns the weighted per-step terms of the paper's equation 2. `train_step` adds the CTC term."""
    classes = targets[..., CLASS]
    is_valid = to_float(classes != IGNORED)
    step_count = tf.maximum(tf.reduce_sum(is_valid), 1.0)
    accepted = tf.sigmoid(heads["confidence"][..., 0]) * is_valid
    risk = tf.reduce_sum(compute_cross_entropy(heads["classes"], classes) * accepted) / step_count
    shortfall = tf.maximum(settings.coverage - tf.reduce_sum(accepted) / step_count, 0.0)
    selective = risk + settings.coverage_weight * shortfall**2
    auxiliary = tf.reduce_sum(compute_cross_entropy(heads["auxiliary"], classes)) / step_count
    return {"selective": settings.alpha * selective, "auxiliary": (1 - settings.alpha) * auxiliary}
