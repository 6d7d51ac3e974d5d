"""Aligns a predicted label sequence with a transcript, which has no gesture bounds."""

from collections.abc import Sequence

import numpy as np

LabelPair = tuple[str | None, str | None]
"""(true label, predicted label). None marks an insertion or a deletion."""

# A substitution costs less than two gaps and more than one, so that ties favour correct labels.
_GAP_COST, _SUBSTITUTION_COST = 3, 4


def align_labels(transcript: Sequence[str], predicted: Sequence[str]) -> list[LabelPair]:
    """Returns the alignment with the minimum edit cost, in order."""
    gaps = _GAP_COST * np.arange(len(predicted) + 1, dtype=np.int32)
    costs, predicted_array = np.tile(gaps, (len(transcript) + 1, 1)), np.array(predicted, object)
    for row, label in enumerate(transcript, 1):
        costs[row] = costs[row - 1] + _GAP_COST
        diagonal = costs[row - 1, :-1] + _SUBSTITUTION_COST * (predicted_array != label)
        costs[row, 1:] = np.minimum(costs[row, 1:], diagonal)
        costs[row] = np.minimum.accumulate(costs[row] - gaps) + gaps  # insertions
    pairs: list[LabelPair] = []
    row, column = len(transcript), len(predicted)
    while row or column:
        is_deletion = row and costs[row, column] == costs[row - 1, column] + _GAP_COST
        is_insertion = not is_deletion and costs[row, column] == costs[row, column - 1] + _GAP_COST
        row, column = row - (not is_insertion), column - (not is_deletion)
        pairs.append((None if is_insertion else transcript[row], None if is_deletion else predicted[column]))
    return pairs[::-1]
