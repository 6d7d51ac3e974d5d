"""Computes the `fast` network's input features from steps. Nothing here is learnt."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from gesture_early.data.pointer_events import IDLE, MOVE
from gesture_early.models.streaming_state import StreamingState, Tensor
from gesture_early.runtime.layout import CONTACT_ROWS, CONTACT_SIZE, DURATION_RANGE_MS, HEADER_SIZE

HISTORY_STEPS = 40
_ENTRY_SIZE = 4  # dx, dy, the move flag and the log duration
_DURATION_DECAYS = (0.6, 0.95)
_CHORD_LAGS = (1, 2, 4, 7, 11, 16, 24, 36)
_HISTORY_RADIUS = 6.0  # ink this many steps from the pointer maps to about half the raster's radius
_CONTACT_RADIUS = 4.0
_DELAY_SCALES_MS = np.array([50, 100, 400], np.float32)
_RASTER_DECAYS = (0.75, 0.95)
# Maps the corners of the history's bounding box to its centre, at two scales, and its size.
_BOX_PROJECTION = np.kron([[1 / 3, 1 / 12, 1 / 16], [1 / 3, 1 / 12, -1 / 16]], np.eye(2)).astype(np.float32)


def _soft_normalize(vectors: Tensor, radius: Tensor, axis: int) -> Tensor:
    """Scales `vectors` to a length below 1 and keeps their direction, so that any gesture size fits."""
    return vectors / ops.sqrt(ops.sum(vectors * vectors, axis, keepdims=True) + radius * radius)


def _get_slowdown(window: Tensor) -> Tensor:
    """Returns a move's log duration minus its short and long moving averages: (rows, 2), speed-invariant."""
    weights = np.array(_DURATION_DECAYS) ** np.arange(HISTORY_STEPS)[::-1, None]
    weights = np.column_stack([weights, np.arange(HISTORY_STEPS) == HISTORY_STEPS - 1])
    matrix = np.zeros((HISTORY_STEPS, _ENTRY_SIZE, 2, weights.shape[1]), np.float32)
    matrix[:, 2, 0] = matrix[:, 3, 1] = weights
    sums = ops.matmul(window, matrix.reshape(HISTORY_STEPS * _ENTRY_SIZE, -1))
    moves, is_move, duration_sums, log_duration = tf.split(sums, [len(_DURATION_DECAYS), 1] * 2, axis=1)
    return log_duration - is_move * duration_sums / ops.maximum(moves, 1)


class InkFeatures(keras.layers.Layer):
    """Outputs a motion vector, and a raster of recent ink that decays with age, centred on the pointer.

    Contacts are weighted by their movement, so their order is irrelevant and a resting one has no weight.
    """

    uses_history = True

    def __init__(self, raster_size: int, reads_touches: bool = False) -> None:
        super().__init__()
        self.raster_size, self.reads_touches = raster_size, reads_touches

    def call(self, steps: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """`lengths`, (batch, time), is the number of previous steps that each step may read."""
        batch, time, size = ops.shape(steps)
        features, entry = self._encode_contacts(ops.reshape(steps, (-1, size)))
        entries = ops.reshape(entry, (batch, time, _ENTRY_SIZE))
        padded = ops.pad(entries, [(0, 0), (HISTORY_STEPS - 1, 0), (0, 0)])
        windows = tf.gather(padded, tf.range(time)[:, None] + tf.range(HISTORY_STEPS), axis=1)
        if lengths is not None:
            windows *= ops.cast(lengths[..., None] >= np.arange(HISTORY_STEPS)[::-1], "float32")[..., None]
        windows = ops.reshape(windows, (-1, _ENTRY_SIZE * HISTORY_STEPS))
        motion, raster = self._encode_history(features, windows)
        raster = ops.reshape(raster, (batch, time, self.raster_size, self.raster_size, len(_RASTER_DECAYS)))
        return ops.reshape(motion, (batch, time, 1, 1, motion.shape[-1])), raster

    def step(self, step: Tensor, state: StreamingState) -> tuple[Tensor, Tensor]:
        features, entry = self._encode_contacts(step)
        return self._encode_history(features, state.update_window(entry, HISTORY_STEPS))

    def _encode_contacts(self, steps: Tensor) -> tuple[list[Tensor], Tensor]:
        """Returns the contact features of `steps`, (rows, STEP_SIZE), and their history entries."""
        down, move, others, _, contacts, duration = tf.split(steps, [1, 1, IDLE - MOVE, 1, -1, 1], axis=1)
        # Only moves have a duration feature: time between strokes depends more on the app than the gesture.
        log_duration = move * ops.log(ops.clip(duration, *DURATION_RANGE_MS))
        contacts = ops.reshape(contacts, (-1, CONTACT_ROWS, CONTACT_SIZE))
        positions, movements, present = tf.split(contacts, [2, 2, 1], axis=2)
        energy = ops.sum(movements * movements, 2, keepdims=True)
        weight = energy / (ops.sum(energy, 1, keepdims=True) + 1e-6)
        centroid = ops.sum(weight * positions, 1, keepdims=True)
        centered = _soft_normalize(positions - centroid, _CONTACT_RADIUS, 2)
        # These moments encode the number of moving contacts, pinch, rotation and the contacts' spread.
        left = ops.concatenate([centered, present], 2)
        right = ops.concatenate([movements, energy, centered * energy], 2)
        moments = ops.reshape(ops.sum(left[:, :, :, None] * right[:, :, None, :], 1), (-1, 15))
        jump = down * steps[:, HEADER_SIZE : HEADER_SIZE + 2]
        mean_movement = ops.sum(weight * movements, 1)
        touch_features = []
        if self.reads_touches:
            # The other contacts' positions distinguish a pinch with a stationary thumb from a swipe.
            anchor = ops.sum(centered * present, 1)
            outer_product = ops.reshape(anchor[:, :, None] * mean_movement[:, None, :], (-1, 4))
            # A lost contact returns at once, the contacts of one gesture go down together,
            # and a long press has a late pointer-up.
            additional_down = down * present[:, 1]
            delay_flags = ops.concatenate([down - additional_down, additional_down, others[:, :1]], 1)
            touch_features = [outer_product, delay_flags * ops.tanh(duration / _DELAY_SCALES_MS)]
        features = [down, others, moments, mean_movement, *touch_features, jump]
        return features, ops.concatenate([mean_movement + jump, move, log_duration], 1)

    def _encode_history(self, features: list[Tensor], window: Tensor) -> tuple[Tensor, Tensor]:
        """Returns (motion, raster). `window`: the history, oldest first. `features` ends with the jump."""
        # One matmul and one normalisation serve three kinds of column: the history, its chords and the jump.
        lags = np.array(_CHORD_LAGS)
        selected = np.concatenate([np.arange(HISTORY_STEPS), HISTORY_STEPS - 1 - lags])
        columns = len(selected) + 1
        is_later = np.tril(np.ones((HISTORY_STEPS, HISTORY_STEPS)), -1)[:, selected]
        matrix = np.zeros((HISTORY_STEPS + 1, _ENTRY_SIZE, 3, columns), np.float32)
        matrix[:-1, 0, 0, :-1] = matrix[:-1, 1, 1, :-1] = -is_later
        matrix[:-1, 2, 2, :-1] = np.eye(HISTORY_STEPS, len(selected))
        matrix[-1, 0, 0, -1] = matrix[-1, 1, 1, -1] = -1
        history = ops.matmul(ops.concatenate([window, features[-1]], 1), matrix.reshape(-1, 3 * columns)[:-2])
        # Each previous step's position relative to the pointer.
        offsets, is_move = tf.split(ops.reshape(history, (-1, 3, 1, columns)), [2, 1], axis=1)
        radii = np.array([*[_HISTORY_RADIUS] * HISTORY_STEPS, *np.sqrt(lags), _HISTORY_RADIUS], np.float32)
        normalized = _soft_normalize(offsets, radii, 1)
        flat = np.arange(2 * columns).reshape(2, columns)
        jump_and_chords = np.append(flat[:, -1], flat[:, HISTORY_STEPS:-1])
        chords = tf.gather(ops.reshape(normalized, (-1, flat.size)), jump_and_chords, axis=1)
        corners = ops.concatenate([ops.max(offsets, (2, 3)), ops.min(offsets, (2, 3))], 1)
        slowdown, box = _get_slowdown(window), ops.tanh(ops.matmul(corners, _BOX_PROJECTION))
        motion = ops.concatenate([*features[:-1], slowdown, chords, box], 1)

        half = (self.raster_size - 1) / 2
        cells = np.linspace(-1, 1, self.raster_size, dtype=np.float32)[:, None]
        x_weights, y_weights = tf.split(ops.relu(1 / half - ops.abs(normalized - cells)), 2, axis=1)
        ages = HISTORY_STEPS - 1 - np.append(selected, 0)
        decays = [half**2 * (1 - decay) ** 0.25 * decay**ages for decay in _RASTER_DECAYS]
        channels = ops.reshape(x_weights, (-1, self.raster_size, 1, columns)) * np.array(decays, np.float32)
        channels = ops.reshape(channels, (-1, 1, self.raster_size * len(_RASTER_DECAYS), columns))
        return motion, tf.matmul(y_weights * is_move, channels, transpose_b=True)
