"""Dynamic time warping of many pairs of sequences at once."""

import numpy as np


def compute_dtw_costs(similarity: np.ndarray, warp_penalty: float, end_slack: int = 1) -> np.ndarray:
    """Returns (pair,) mean cosine distances after alignment. `similarity` is (frame, template frame, pair).

    Each frame advances the template by 1 frame, or by 0 or 2 at a cost of `warp_penalty`. The path starts
    in the template's first `end_slack` frames and ends in its last.
    """
    frame_count, template_length, pair_count = similarity.shape
    totals = np.full((template_length + 2, pair_count), -np.inf, np.float32)
    stay, advance, skip = totals[2:], totals[1:-1], totals[:-2]
    stay[:end_slack] = similarity[0, :end_slack]
    for row in similarity[1:]:
        np.add(row, np.maximum(np.maximum(stay, skip) - warp_penalty, advance), out=stay)
    return 1 - totals[-end_slack:].max(axis=0) / frame_count
