"""The training configuration of one preset for one dataset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import keras
import numpy as np

from gesture_early.errors import InputError
from gesture_early.runtime.manifest import Manifest
from gesture_early.training.batches.augmentation import Augmentation
from gesture_early.training.batches.timing import TimingModel
from gesture_early.training.stream_config import StepFunction

# Densest where earliness changes fastest.
_DEFAULT_LOG_ODDS = tuple(np.r_[-3:-2:0.5, -2:2:0.125, 2:6.1:0.5].tolist())


@dataclass(frozen=True)
class Schedule:
    frames: int
    """Total number of steps to train on."""
    batch_size: int
    sequence_steps: int
    learning_rate: float
    weight_decay: float = 0.0
    held_back_share: float = 0.2
    """Fraction of the writers held out for validation."""
    held_back_until: float = 0.75
    """Fraction of training after which they join the training set. At 1, calibration uses them too."""

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise InputError(f"batch_size must be 1 or more, got {self.batch_size}")
        if self.sequence_steps < 16:
            raise InputError(f"sequence_steps must be 16 or more, got {self.sequence_steps}")
        if not 0 < self.held_back_share < 1:
            raise InputError(f"held_back_share must be in (0, 1), got {self.held_back_share}")

    @property
    def update_count(self) -> int:
        return max(self.frames // (self.batch_size * self.sequence_steps), 2)


@dataclass(frozen=True)
class Recipe:
    manifest: Manifest
    sample_steps: StepFunction
    augmentation: Augmentation
    schedule: Schedule
    make_optimizer: Callable[[Schedule], keras.optimizers.Optimizer]
    timing_model: TimingModel | None = None
    """None if steps have no duration."""
    after_round: Callable[[keras.optimizers.Optimizer, Sequence[float]], bool] | None = None
    """Called with the mean loss of each round. May change the learning rate; returns True to stop."""
    threshold_log_odds: Sequence[float] = _DEFAULT_LOG_ODDS
    """Log odds of the candidate thresholds for calibration."""
    final_class_steps: int = 12
    """Steps after a gesture for which its final class remains the target, so that a late end can read it."""
