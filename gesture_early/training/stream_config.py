"""The settings of the training streams. Does not import TensorFlow, so that batch workers start fast."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gesture_early.data.pointer_events import EventTable
from gesture_early.training.batches.augmentation import Augmentation
from gesture_early.training.batches.timing import TimingModel
from gesture_early.training.gesture_statistics import GestureStatistics
from gesture_early.training.negatives.gesture_filter import GestureFilter

StepFunction = Callable[[EventTable], tuple[np.ndarray, np.ndarray]]
"""Maps events (IDLE rows allowed) to steps (count, step_size) and each step's event row (count,)."""


@dataclass(frozen=True)
class StreamConfig:
    """Stream generation settings, independent of the dataset split."""

    sample_steps: StepFunction
    augmentation: Augmentation
    join: str
    synthesises_background: bool
    statistics: GestureStatistics
    gesture_filter: GestureFilter
    timing_model: TimingModel | None
    final_class_steps: int
    length: int
    """Steps per stream."""
