"""Converts traces to supervectors: shape features followed by contact features."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gesture_early.sparse.features import characters, words
from gesture_early.sparse.features import measurements as f
from gesture_early.sparse.features.traces import Floats, Indices, Ink, Traces, Variant, make_traces
from gesture_early.sparse.threads import limit_blas_threads

_BLOCKS = {"character": characters.compute_blocks, "word": words.compute_blocks}

CONTACT_LENGTH = 24
"""The contact features: 4 for the tap count, 4 for the finger count, and 16 for relative finger motion."""


@limit_blas_threads()
def compute_supervectors(
    traces: Traces, variant: Variant, projection: Callable[[Floats], Floats] | None = None
) -> Floats:
    """(sample, feature), with unit rows. Stationary ink is a tap, and an empty sample gives a zero row."""
    batches = (_compute_batch(batch, variant) for batch in traces.iter_batches())
    return np.concatenate(list(map(projection, batches) if projection else batches))


def _compute_batch(traces: Traces, variant: Variant) -> Floats:
    count, blocks = len(traces), _BLOCKS[variant](traces.points, traces.pen_down)
    weights = _repeat_values(tuple((weight, block.size // count) for weight, block in blocks))
    features = np.concatenate([block.reshape(count, -1) for _, block in blocks], axis=1)
    shape = f.normalize_rows(features * weights)
    # The centroid of a pinch barely moves, so its shape is noise. Weight the shape by path length.
    path_length = f.compute_lengths(f.compute_steps(traces.points)).sum(axis=1, keepdims=True)
    contact = np.zeros((count, CONTACT_LENGTH), np.float32)
    if traces.contacts[:, 1].max() > 1 or not path_length.all() or traces.relative_motion.any():
        relative = f.pool_sequence(traces.relative_motion, 4).reshape(count, -1) * 0.75
        is_tap = (path_length[:, 0] == 0) & ~relative.any(axis=1)
        contact = np.concatenate([encode_contacts(traces.contacts, is_tap), relative], axis=1)
    return f.normalize_rows(np.concatenate([shape * path_length, contact], axis=1))


@cache
def _repeat_values(values_and_counts: tuple[tuple[float, int], ...]) -> Floats:
    return np.concatenate([np.full(count, value, np.float32) for value, count in values_and_counts])


@cache
def get_shape_length(variant: Variant) -> int:
    """The number of shape features before projection."""
    return _compute_batch(make_traces([()], variant), variant).shape[1] - CONTACT_LENGTH


def encode_contacts(contacts: Indices, is_tap: NDArray[np.bool_]) -> Floats:
    """(sample, 8): one-hot touch count (1 to 4+, for taps only) and finger count (2 to 5+)."""
    touches = (np.minimum(contacts[:, :1], 4) == np.arange(1, 5)) & is_tap[:, None]
    fingers = np.minimum(contacts[:, 1:], 5) == np.arange(2, 6)
    return np.concatenate([touches, fingers], axis=1) * np.float32(0.8)


def choose_variant(samples: Sequence[Ink]) -> Variant:
    """Returns "word" if most samples are wide and have a long vertical path, else "character"."""

    def is_word(strokes: Ink) -> bool:
        if not strokes:
            return False
        width, height = np.ptp(np.concatenate(strokes)[:, :2], axis=0)
        vertical_length = sum(np.abs(np.diff(stroke[:, 1])).sum() for stroke in strokes)
        return bool(width > 1.7 * height and vertical_length > 3.5 * height > 0)

    subset = samples[:: max(1, len(samples) // 300)]
    return "word" if sum(map(is_word, subset)) > len(subset) / 2 else "character"
