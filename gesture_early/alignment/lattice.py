"""The CTC lattice: forward-backward and Viterbi over the alignments of a transcript to frames.

A node is one occurrence of an HMM state. Paths start and end in a blank. Scores are log probabilities.
"""

from typing import NamedTuple

import numba
import numpy as np

LOG_ZERO = np.float32(-1e30)
_LOG_2, _LOG_SUM_CUTOFF = np.float32(np.log(2)), np.float32(8 * np.log(2))
_MIN_LOG_POSTERIOR = -12.0

_jit = numba.njit(nogil=True, cache=True, fastmath=True)


class Lattice(NamedTuple):
    scores: np.ndarray
    """(frame, state)"""
    states: np.ndarray
    """(node,): each node's column in `scores`."""
    arcs: np.ndarray
    """(3, node): row n is the score of the transition from node - n."""
    links: np.ndarray
    """(link, 2): other transitions, as (source node, target node), sorted by target."""
    link_scores: np.ndarray
    band_starts: np.ndarray
    """(frame,), non-decreasing: the first of the `band_width` nodes that a frame can occupy."""
    band_width: int


@_jit
def _add_logs(a: np.float32, b: np.float32) -> np.float32:
    """Approximates log(e^a + e^b) to within 0.02, with a polynomial that vectorizes."""
    weight = max(np.float32(1) - abs(a - b) / _LOG_SUM_CUTOFF, np.float32(0))
    return max(a, b) + _LOG_2 * (weight * weight) * (weight * weight)


@_jit
def _find_incoming_links(lattice: Lattice, low: int, high: int) -> range:
    """Returns the indices of the links whose target node is in [low, high)."""
    targets = lattice.links[:, 1]
    return range(np.searchsorted(targets, low), np.searchsorted(targets, high))


@_jit
def _run_forward(lattice: Lattice, sums_paths: bool) -> np.ndarray:
    """Returns forward scores, (frame, band_width): the sum over paths if `sums_paths`, else the maximum."""
    scores, states, arcs, links, link_scores, band_starts, width = lattice
    table = np.empty((len(scores), width), np.float32)
    padded = np.full(len(states) + 2, LOG_ZERO)
    previous = padded[2:]
    previous[0] = 0
    for frame, low in enumerate(band_starts):
        row, emissions, band = table[frame], scores[frame], states[low:]
        stay, move, skip = arcs[0, low:], arcs[1, low:], arcs[2, low:]
        same_node, one_back, two_back = previous[low:], padded[low + 1 :], padded[low:]
        for i in range(width):
            a, b, c = same_node[i] + stay[i], one_back[i] + move[i], two_back[i] + skip[i]
            row[i] = _add_logs(_add_logs(a, b), c) if sums_paths else max(a, b, c)
        for link in _find_incoming_links(lattice, low, low + width):
            i, score = links[link, 1] - low, previous[links[link, 0]] + link_scores[link]
            row[i] = _add_logs(row[i], score) if sums_paths else max(row[i], score)
        for i in range(width):
            same_node[i] = row[i] = max(row[i] + emissions[band[i]], LOG_ZERO)
        previous[band_starts[max(frame - 1, 0)] : low] = LOG_ZERO
    return table


@_jit
def compute_posteriors(lattice: Lattice) -> tuple[np.ndarray, np.ndarray, float]:
    """Returns state posteriors (frame, state), each frame's expected node, and the total log score."""
    scores, states, arcs, links, link_scores, band_starts, width = lattice
    forward = _run_forward(lattice, True)
    posteriors, mean_nodes = np.zeros_like(scores), np.zeros(len(scores))
    outgoing = np.full((3, len(states) + 2), LOG_ZERO)
    outgoing[:, : len(states)] = arcs
    following, backward = np.full(len(states) + 2, LOG_ZERO), np.full(width, LOG_ZERO)
    backward[-1] = 0
    for frame in range(len(scores) - 1, -1, -1):
        low = band_starts[frame]
        row, emissions, band = forward[frame], scores[frame], states[low:]
        stay, move, skip = outgoing[0, low:], outgoing[1, low + 1 :], outgoing[2, low + 2 :]
        same_node, one_ahead, two_ahead = following[low:], following[low + 1 :], following[low + 2 :]
        if frame < len(scores) - 1:
            for i in range(width):
                a, b, c = same_node[i] + stay[i], one_ahead[i] + move[i], two_ahead[i] + skip[i]
                backward[i] = _add_logs(_add_logs(a, b), c)
            for link in _find_incoming_links(lattice, low, band_starts[frame + 1] + width):
                i = links[link, 0] - low
                if 0 <= i < width:
                    backward[i] = _add_logs(backward[i], following[links[link, 1]] + link_scores[link])
            following[low + width : band_starts[frame + 1] + width] = LOG_ZERO
        best, total = LOG_ZERO, 0.0
        for i in range(width):
            same_node[i] = max(backward[i] + emissions[band[i]], LOG_ZERO)
            best = max(best, row[i] + backward[i])
        for i in range(width):
            if row[i] + backward[i] - best > _MIN_LOG_POSTERIOR:
                posterior = np.exp(row[i] + backward[i] - best)
                posteriors[frame, band[i]] += posterior
                mean_nodes[frame] += posterior * (low + i)
                total += posterior
        posteriors[frame] *= np.float32(1 / total)
        mean_nodes[frame] /= total
    return posteriors, mean_nodes, float(forward[-1, -1])


@_jit
def find_best_path(lattice: Lattice) -> np.ndarray:
    """Returns each frame's node on the Viterbi path."""
    forward = _run_forward(lattice, False)
    path = np.full(len(forward), len(lattice.states) - 1)
    for frame in range(len(forward) - 2, -1, -1):
        node, low, best = path[frame + 1], lattice.band_starts[frame], -np.inf
        incoming = [(node - back, lattice.arcs[back, node]) for back in range(3)]
        for link in _find_incoming_links(lattice, node, node + 1):
            incoming.append((lattice.links[link, 0], lattice.link_scores[link]))
        for source, score in incoming:
            if 0 <= source - low < lattice.band_width and forward[frame, source - low] + score > best:
                path[frame], best = source, forward[frame, source - low] + score
    return path
