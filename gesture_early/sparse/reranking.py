"""Reranks ambiguous word predictions by adding two scores to that of the sparse code.

The first is the cosine similarity to each class mean, which is more robust than single atoms for an unseen
writer. The second is the dynamic time warping (DTW) cost to the shortlisted atoms: a supervector has fixed
letter positions, but letter spacing varies by writer. Each alone has about the sparse code's error rate.
"""

from dataclasses import replace

import numpy as np

from gesture_early.data.dtw import compute_dtw_costs
from gesture_early.sparse.atoms import Atoms, decode_sketches
from gesture_early.sparse.coding.matching import Matches
from gesture_early.sparse.features import words
from gesture_early.sparse.features.traces import Floats, Traces

_MAX_MARGIN = 0.3
"""Reranking almost never changes the top class if its score leads by more than this."""
_COST_WEIGHT = 6.0
_COST_TEMPERATURE = 0.01
"""Temperature of the soft minimum over the DTW costs of a class's atoms."""
_WARP_PENALTY = 0.12
_SLACK_FRAMES = 3
"""An alignment may start in any of this many first frames, and end in any of this many last frames."""
_FRAME_BATCH_SIZE = 16


def rerank_matches(matches: Matches, traces: Traces, mean_cosines: Floats, atoms: Atoms) -> Matches:
    """Updates the scores of ambiguous samples. `mean_cosines`: (sample, class), to each class's mean atom."""
    if matches.scores.shape[1] < 2:
        return matches
    second_score, top_score = np.partition(matches.scores, -2, axis=1)[:, -2:].T
    ambiguous = np.flatnonzero(top_score - second_score < _MAX_MARGIN)
    if not len(ambiguous):
        return matches
    atom_indices, inverse = np.unique(matches.shortlists[ambiguous], return_inverse=True)
    sketches = decode_sketches(atoms[atom_indices]).astype(np.float32)
    atom_frames = _compute_frames(sketches[:, :2], sketches[:, 2, 1:])
    sample_frames = _compute_frames(traces.points[ambiguous], traces.pen_down[ambiguous])
    scores = matches.scores.copy()
    shortlists, atom_classes = inverse.reshape(len(ambiguous), -1), atoms["class"][atom_indices]
    for row, frames, shortlist in zip(ambiguous, sample_frames, shortlists, strict=True):
        costs = align_frames(frames, atom_frames[shortlist])
        costs -= costs.min()
        weights = np.exp(-costs / _COST_TEMPERATURE, dtype=float)
        support = np.bincount(atom_classes[shortlist], weights, scores.shape[1])
        min_weight = np.exp(-float(costs.max()) / _COST_TEMPERATURE)
        class_costs = -_COST_TEMPERATURE * np.log(np.maximum(support, min_weight))
        scores[row] += mean_cosines[row] - _COST_WEIGHT * class_costs
    return replace(matches, scores=scores)


def align_frames(frames: Floats, templates: Floats) -> Floats:
    """(template,): mean DTW cost of `frames` (frame, feature) to `templates` (template, frame, feature)."""
    similarity = frames @ templates.transpose(1, 0, 2).reshape(-1, frames.shape[1]).T
    return compute_dtw_costs(similarity.reshape(len(frames), len(frames), -1), _WARP_PENALTY, _SLACK_FRAMES)


def _compute_frames(points: Floats, pen_down: Floats) -> Floats:
    batches = (slice(start, start + _FRAME_BATCH_SIZE) for start in range(0, len(points), _FRAME_BATCH_SIZE))
    return np.concatenate([words.compute_frames(points[batch], pen_down[batch]) for batch in batches])
