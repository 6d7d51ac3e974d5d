"""Learning rate reduction and early stopping on a loss plateau."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import keras

_MIN_IMPROVEMENT = 0.005  # as a fraction of the loss; less is batch noise
_MAX_STALLS = 4
_DECAY_FRACTION = 0.5


def count_stalls(losses: Sequence[float]) -> int:
    """Returns the number of rounds that did not improve on the best previous loss by _MIN_IMPROVEMENT."""
    best_before = np.minimum.accumulate(losses)[:-1]
    return int(np.sum(np.asarray(losses[1:]) > (1 - _MIN_IMPROVEMENT) * best_before))


@dataclass(frozen=True)
class PlateauRule:
    """Halves the learning rate at each stall. Stateless, so that a resumed training is identical."""

    initial_learning_rate: float
    max_updates: int

    def __call__(self, optimizer: keras.optimizers.Optimizer, losses: Sequence[float]) -> bool:
        """Sets the next round's learning rate from the mean loss of each round. Returns True to stop."""
        stall_count = count_stalls(losses)
        # Also decay linearly to 0, so that the weights converge if the frames run out before a plateau.
        remaining_fraction = 1 - int(optimizer.iterations) / self.max_updates
        factor = min(0.5**stall_count, remaining_fraction / _DECAY_FRACTION)
        optimizer.learning_rate = self.initial_learning_rate * factor
        return stall_count >= _MAX_STALLS
