"""Detects transcripts that don't match their ink."""

import logging
from collections.abc import Sequence
from itertools import chain

import numpy as np

from gesture_early.alignment.search import Alignment, AlignmentSearch, compute_label_medians
from gesture_early.data.recording import Recording
from gesture_early.errors import InputError
from gesture_early.utils.formatting import format_count

logger = logging.getLogger(__name__)

_MIN_LENGTH_RATIO = 0.2
_MIN_GESTURE_FRACTION = 0.6
# Ratios to the label's median score. One gesture's score varies more than the median of several.
_MIN_SCORE_RATIO, _MIN_MEDIAN_RATIO, _MEDIAN_GESTURE_COUNT = 0.25, 0.6, 4
_MAX_LISTED = 5


def list_point_times(stream: Recording) -> np.ndarray:
    """Returns the sorted, unique timestamps of all points, in ms."""
    return np.unique(np.concatenate([np.empty(0), *(stroke[:, 2] for stroke in stream.strokes)]))


def check_point_count(stream: Recording) -> None:
    """Raises InputError unless each gesture can have a stroke or two points, and a distinct timestamp."""
    capacity = min(sum(max(len(stroke) // 2, 1) for stroke in stream.strokes), len(list_point_times(stream)))
    if len(stream.transcript or ()) > capacity:
        point_count = sum(map(len, stream.strokes))
        raise _make_error(stream, f"its {format_count(point_count, 'point')} can hold {capacity:,}")


def check_path_lengths(search: AlignmentSearch, alignment: Alignment) -> None:
    """Raises InputError if a path is far too short for its transcript. Warns of too much background."""
    medians, step_length = search.compute_median_lengths(alignment), alignment.step_length
    lengths = np.array(search.stream_lengths) + step_length
    expected = np.array([sum(medians[label] for label in t) for t in search.transcripts]) + step_length
    for stream, ratio in zip(search.streams, lengths / expected, strict=True):
        if ratio < _MIN_LENGTH_RATIO:
            raise _make_error(stream, f"it has only {ratio:.0%} of the ink that they usually take")
    if expected.sum() < _MIN_GESTURE_FRACTION * lengths.sum() and not search.has_all_labels:
        logger.warning(
            "Much of this ink is no gesture, so gestures that have no samples may have been misplaced. "
            "Add a few samples of each, or check the bounds that `gesture-early data align` writes."
        )


def check_scores(streams: Sequence[Recording], gesture_scores: Sequence[np.ndarray]) -> list[bool]:
    """Returns whether each stream's bounds are reliable, and warns of gestures with outlying scores."""
    transcripts = [stream.transcript or () for stream in streams]
    medians = compute_label_medians(zip(chain(*transcripts), chain(*gesture_scores), strict=True))
    is_reliable, warnings = [], []
    for stream, transcript, scores in zip(streams, transcripts, gesture_scores, strict=True):
        ratios = scores / np.maximum([medians[label] for label in transcript], 1)
        min_ratio = np.interp(len(ratios), (1, _MEDIAN_GESTURE_COUNT), (_MIN_SCORE_RATIO, _MIN_MEDIAN_RATIO))
        is_reliable.append(bool(np.median(ratios) >= min_ratio))
        indices = np.flatnonzero(ratios < _MIN_SCORE_RATIO)[:_MAX_LISTED]
        outliers = ", ".join(f"{transcript[i]!r} at position {i + 1}" for i in indices)
        if not is_reliable[-1]:
            logger.warning(
                "%s: the transcript doesn't fit the ink, as most of its gestures look unlike the others of "
                "their name. Training from transcripts leaves this stream out.",
                stream.source,
            )
        elif outliers:
            warnings.append(f"{stream.source}: check the transcript's {outliers}.")
    for warning in warnings[:_MAX_LISTED]:
        logger.warning("%s The ink there differs from other examples of the label.", warning)
    if (omitted_count := len(warnings) - _MAX_LISTED) > 0:
        logger.warning("Similar warnings omitted for %s.", format_count(omitted_count, "stream"))
    return is_reliable


def _make_error(stream: Recording, cause: str) -> InputError:
    """Returns the error for a transcript that has more gestures than the ink can contain."""
    return InputError(
        f"{stream.source}: the transcript can't fit the ink. "
        f"It names {format_count(len(stream.transcript or ()), 'gesture')}, and {cause}."
    )
