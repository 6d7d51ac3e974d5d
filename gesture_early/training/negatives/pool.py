"""Hard negative mining: each round retains the background clips with the highest gesture scores."""

import numpy as np

_RETAINED_FRACTION = 0.5


class BackgroundPool:
    """Stores only each clip's seed, from which any process can regenerate the clip."""

    def __init__(self) -> None:
        self.seeds = np.zeros((0, 3), np.int64)
        """(size, 3): the training seed, the round that added the clip, and its index in that round."""
        self.scores = np.zeros(0, np.float32)
        """(size,): each clip's maximum gesture probability in this round."""

    def start_round(self, seed_and_round: tuple[int, int], size: int) -> None:
        """Retains the highest-scoring clips, fills up to `size` with new seeds, and resets the scores."""
        hardest = self.seeds[np.argsort(-self.scores, kind="stable")[: int(_RETAINED_FRACTION * size)]]
        new_seeds = [(*seed_and_round, index) for index in range(size - len(hardest))]
        self.seeds = np.concatenate([hardest, new_seeds])
        self.scores = np.zeros(size, np.float32)

    def update_scores(self, pool_indices: np.ndarray, scores: np.ndarray) -> None:
        """Stores each clip's maximum score. pool_indices: (batch, time), -1 outside the pool."""
        np.maximum.at(self.scores, pool_indices[pool_indices >= 0], scores[pool_indices >= 0])
