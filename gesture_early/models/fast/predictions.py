"""Converts the network's heads to the probabilities that the commit rule reads.

Values are (batch, 1) unless noted. A segment is one gesture, or the background ink between two.
"""

import numpy as np
import tensorflow as tf
from keras import ops

from gesture_early.models.layers import find_max_and_index
from gesture_early.models.streaming_state import Heads, Tensor
from gesture_early.runtime import layout

_AGE_GROWTH = 1.17
_OVERFLOW_FACTOR = 4
_EPSILON = 0.001


def get_max_recency(max_age: int) -> int:
    """Returns the recency of the current step. Recency counts down, so a zero state means long ago."""
    return _OVERFLOW_FACTOR * max_age


def compute_age_edges(max_age: int) -> np.ndarray:
    """Returns each age bin's lower edge in steps. Bin 0 is background, and the last is the overflow bin."""
    edges = [0]
    while edges[-1] < max_age:
        edges.append(max(edges[-1] + 1, int(edges[-1] * _AGE_GROWTH)))
    return np.array(edges, np.int32)


class StepPredictions:
    """One step's header (phase flags of 0 or 1, and the threshold) and the network's predictions."""

    def __init__(self, heads: Heads, header: Tensor, recencies: tuple[Tensor, Tensor], max_age: int) -> None:
        """`recencies` are those of the last commit and the last possible end of an uncommitted gesture."""
        columns = tf.split(header, layout.HEADER_SIZE, axis=1)
        _, self.move, self.up, self.cancel, self.idle, self.threshold = columns
        edges, ages = compute_age_edges(max_age).astype(np.float32), ops.softmax(heads["age"])
        widths = np.diff(edges, append=np.float32(get_max_recency(max_age)))

        def compute_probability_after(recency: Tensor) -> Tensor:
            """Weights each age bin by its fraction that starts the segment after the step of `recency`."""
            fractions = ops.clip((get_max_recency(max_age) + 1 - edges - recency) / widths, 0, 1)
            return ops.sum(ages * fractions, 1, keepdims=True)

        self.new, self.after_missed = map(compute_probability_after, recencies)
        """The probabilities that the segment began after each of `recencies`."""
        self.probabilities = ops.softmax(heads["classes"])[:, :-1]
        """(batch, labels)."""
        self.top_probability, self.label = find_max_and_index(self.probabilities)
        self.final_probability, self.final_class = find_max_and_index(ops.softmax(heads["verdict"])[:, :-1])
        """The class of the previous segment, or of this one if it ends here."""
        self.learnt_odds = ops.exp(heads["bar"])
        self.gesture = ops.sum(self.probabilities, 1, keepdims=True)
        """The probability that the segment is any gesture."""
        self.age = ops.matmul(ages, (edges + (np.minimum(widths, max_age / 4) - 1) / 2)[:, None])
        """The expected number of steps since the segment began."""
        self.new_if_gesture = 1 - (1 - self.new) / (1 + _EPSILON - ages[:, :1])
        self.last_step = ops.softmax(heads["remaining"])[:, :1]
        self.scribble = ops.sigmoid(heads["struck"])
