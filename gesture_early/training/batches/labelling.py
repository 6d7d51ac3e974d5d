"""Computes the per-step targets of a training stream."""

from collections.abc import Sequence

import numpy as np

from gesture_early.models import targets as columns
from gesture_early.training.batches.segments import Segment


def label_steps(
    segment_ids: np.ndarray,
    is_up: np.ndarray,
    is_idle: np.ndarray,
    segments: Sequence[Segment],
    background_class: int,
    final_class_steps: int,
) -> np.ndarray:
    """Returns (time, TARGET_SIZE) targets. `segment_ids`: (time,), sorted indices into `segments`."""
    steps, first_steps = np.arange(len(segment_ids)), np.searchsorted(segment_ids, segment_ids)
    fields = [(s.label, s.final_class, s.is_scribble, round(100 * s.loss_weight)) for s in segments]
    labels, final_classes, is_scribble, loss_weights = np.array(fields)[segment_ids].T
    previous_classes = np.array([background_class, *(s.final_class for s in segments)])[segment_ids]
    # An idle step clears the state, so the rest of its segment (a long press's pointer-up) is background.
    idle_counts = np.cumsum(is_idle) - is_idle
    is_after_idle = idle_counts > idle_counts[first_steps]
    labels[is_after_idle] = final_classes[is_after_idle] = background_class
    lengths = np.bincount(segment_ids[~is_idle & ~is_after_idle], minlength=len(segments))
    full_lengths = np.ceil(lengths / [segment.completion for segment in segments])[segment_ids]
    ages = steps - first_steps + 1
    # Until a gesture ends, the final class refers to the previous segment.
    reports_previous = (ages <= final_class_steps) & ~np.append(True, is_idle)[first_steps] & ~is_after_idle
    final_class = np.where(reports_previous, previous_classes, background_class)
    final_class[(ages > final_class_steps) & (labels != background_class)] = columns.IGNORED
    is_end = (is_idle | (is_up & (ages >= lengths[segment_ids]))) & (labels != background_class)
    targets = np.empty((len(steps), columns.TARGET_SIZE), np.int32)
    targets[:, columns.CLASS] = np.where(is_idle, final_classes, labels)
    targets[:, columns.AGE] = ages
    targets[:, columns.SCRIBBLE] = is_scribble
    targets[:, columns.LOSS_WEIGHT] = loss_weights
    targets[:, columns.IS_IDLE] = is_idle
    targets[:, columns.REMAINING] = np.where(is_idle, 0, np.maximum(full_lengths - ages, 0))
    targets[:, columns.FINAL_CLASS] = np.where(is_end, final_classes, final_class)
    return targets
