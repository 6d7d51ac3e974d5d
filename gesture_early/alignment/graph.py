"""The state graph of one transcript: a blank, the first label's chains, a blank, and so on."""

from collections.abc import Sequence

import numpy as np

from gesture_early.alignment.features import Frames
from gesture_early.alignment.hmm import BLANK, GestureHmm, SufficientStatistics
from gesture_early.alignment.lattice import LOG_ZERO, Lattice, compute_posteriors, find_best_path

_MIN_GAP_FRAMES = 10
# A long stream is searched only in a band of nodes around each frame's previous estimate.
_MIN_BAND_WIDTH, _MAX_CELLS = 1024, 20_000_000


class AlignmentGraph:
    def __init__(
        self, hmm: GestureHmm, transcript: Sequence[str], frames: Frames, gap_probability: float
    ) -> None:
        """`gap_probability` is the probability of background after a gesture."""
        self.hmm, self.gap_probability = hmm, gap_probability
        choices = [hmm.chains_by_label[label] for label in transcript]
        min_frames = sum(min(len(chain) for _, chain in variants) // 2 + 1 for variants in choices)
        self.frames = frames.upsample_to(min_frames)
        gesture_frames = sum(v.frame_count * v.probability for variants in choices for v, _ in variants)
        slack = len(self.frames) - gesture_frames
        self._gap_frames = max(slack / (len(transcript) + 1) / gap_probability, _MIN_GAP_FRAMES)

        nodes, links = [BLANK], []
        entries = [(0, 1 / self._gap_frames)]
        for variants in choices:
            exits = []
            for variant, chain in variants:
                links += [(source, len(nodes), weight * variant.probability) for source, weight in entries]
                nodes += chain.tolist()
                exits.append(len(nodes) - 1)
            links += [(last, len(nodes), gap_probability) for last in exits]
            entries = [(len(nodes), 1 / self._gap_frames), *((last, 1 - gap_probability) for last in exits)]
            nodes.append(BLANK)
        self.states, self._columns = np.unique(nodes, return_inverse=True)
        self._blanks = np.flatnonzero(np.equal(nodes, BLANK))
        arcs = hmm.arcs[:, nodes].copy(order="C")
        arcs[0, self._blanks] = 1 - 1 / self._gap_frames
        self._arcs = np.log(arcs, out=np.full(arcs.shape, LOG_ZERO), where=arcs > 0)
        self._links = np.array([link[:2] for link in links])
        self._link_scores = np.log([link[2] for link in links], dtype=np.float32)
        self._centers = np.linspace(0, len(nodes), len(self.frames) + 1)

    def center_band(self, start_times: np.ndarray) -> None:
        """Centres the band of searched nodes on previous estimates of the gestures' `start_times`, in ms."""
        start_frames = np.searchsorted(self.frames.times, start_times)
        self._centers = np.interp(np.arange(len(self._centers)), start_frames, self._blanks[:-1])

    def accumulate_statistics(self, statistics: SufficientStatistics, inverse_temperature: float) -> float:
        """The E-step: adds expected counts to `statistics`, and returns the total log score.

        An `inverse_temperature` below 1 flattens the scores, to avoid converging on an early estimate.
        """
        posteriors, self._centers, score = compute_posteriors(self._build_lattice(inverse_temperature))
        self.hmm.accumulate_stream(statistics, self.frames, self.states, posteriors[:-1])
        return score

    def decode_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the best path's half-open frame bounds, (gesture, 2), and each gesture's log score."""
        lattice = self._build_lattice(1.0)
        path = find_best_path(lattice)
        bounds = np.searchsorted(path, np.column_stack([self._blanks[:-1] + 1, self._blanks[1:]]))
        scores = self.hmm.score_frames(self.frames, self.states)
        totals = np.append(0, np.cumsum(scores[np.arange(len(scores)), self._columns[path[:-1]]]))
        return bounds, np.diff(totals[bounds])[:, 0]

    def _build_lattice(self, inverse_temperature: float) -> Lattice:
        # Paths start and end in a blank (hence the padding frame), which must not count as background.
        scores = np.pad(self.hmm.score_frames(self.frames, self.states), [(0, 1), (0, 0)])
        scores *= np.float32(inverse_temperature)
        scores[0, BLANK] += np.log(self.gap_probability)
        scores[0, BLANK + 1 :] += np.log((1 - self.gap_probability) * self._gap_frames)
        scores[-2, BLANK + 1 :] += np.log((1 - self.gap_probability) / self.gap_probability)
        size = len(self._columns)
        width = min(size, max(_MAX_CELLS // len(scores), _MIN_BAND_WIDTH))
        starts = np.clip(np.maximum.accumulate(self._centers) - width / 2, 0, size - width).astype(np.int64)
        starts[0], starts[-1] = 0, size - width
        return Lattice(scores, self._columns, self._arcs, self._links, self._link_scores, starts, width)
