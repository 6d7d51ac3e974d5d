"""Learns a per-step commit threshold: low at a gesture's last steps, high before two classes diverge."""

import tensorflow as tf

from gesture_early.models.layers import to_float
from gesture_early.models.streaming_state import Tensor
from gesture_early.models.targets import AGE, CLASS, IGNORED, LOSS_WEIGHT, REMAINING

DEFAULT_THRESHOLD_LOGIT = 1.0
"""In log odds. The network learns each step's offset from it."""
_INVERSE_TEMPERATURE = 2.0
_LOGIT_OFFSET = 1.0  # probabilities accumulate, so a hard rule is as early at a logit this much lower
_L2_WEIGHT = 0.003


def compute_expected_gain(
    logits: Tensor, is_correct: Tensor, targets: Tensor, latency_weight: float
) -> Tensor:
    """Returns the mean gain per segment, if steps commit with `logits`, (batch, time), until one has.

    Relative to no commit, a correct commit gains 0.5, less its latency, and an incorrect one loses 0.5.
    """
    ages = targets[..., AGE]
    log_survival = tf.cumsum(-tf.nn.softplus(logits), axis=1, exclusive=True)
    first_step = tf.range(tf.shape(ages)[1]) - tf.maximum(ages - 1, 0)
    log_survival -= tf.gather(log_survival, first_step, batch_dims=1)
    first_commit = tf.exp(log_survival) * tf.sigmoid(logits) * to_float(targets[..., CLASS] != IGNORED)
    progress = to_float(ages) / to_float(tf.maximum(ages + targets[..., REMAINING], 1))
    # NDToD is a mean over correct commits, so latency is measured from the typical progress of 0.5.
    gain = is_correct * (1 - latency_weight * (progress - 0.5)) - 0.5
    gain *= to_float(targets[..., LOSS_WEIGHT]) / 100
    return tf.reduce_sum(first_commit * gain) / tf.maximum(tf.reduce_sum(to_float(ages == 1)), 1.0)


def compute_stopping_loss(
    class_logits: Tensor, thresholds: Tensor, targets: Tensor, latency_weight: float
) -> Tensor:
    """Returns the loss for `thresholds`, (batch, time, 1): the log odds that a commit requires."""
    probabilities = tf.stop_gradient(tf.nn.softmax(class_logits))[..., :-1]
    confidence = tf.clip_by_value(tf.reduce_max(probabilities, axis=-1), 1e-6, 1 - 1e-6)
    is_correct = to_float(tf.argmax(probabilities, -1, tf.int32) == targets[..., CLASS])
    log_odds = tf.math.log(confidence / (1 - confidence))
    logits = _INVERSE_TEMPERATURE * (log_odds - thresholds[..., 0] - _LOGIT_OFFSET)
    # Without the penalty the logits would saturate, and the user's threshold would have no effect.
    l2_penalty = _L2_WEIGHT * tf.reduce_mean(tf.square(thresholds - DEFAULT_THRESHOLD_LOGIT))
    return l2_penalty - compute_expected_gain(logits, is_correct, targets, latency_weight)
