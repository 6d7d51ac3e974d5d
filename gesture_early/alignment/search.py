"""Expectation-maximization of the gesture HMM and the bounds, from several initializations."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain

import numpy as np

from gesture_early.alignment.features import Frames, extract_frames
from gesture_early.alignment.graph import AlignmentGraph
from gesture_early.alignment.hmm import BLANK, GestureHmm
from gesture_early.alignment.variants import Example, Variant, find_variants
from gesture_early.data.contacts import count_contacts, estimate_typical_size
from gesture_early.data.geometry import measure_total_length
from gesture_early.data.recording import Gesture, Recording, extract_gestures
from gesture_early.errors import InputError
from gesture_early.utils.sequences import group_by

MAX_FRAMES = 200_000
_MEDIAN_GESTURE_FRAMES, _MAX_GESTURE_FRAMES = 32, 200
_MIN_GAP_PROBABILITY = 1e-9
_INITIALIZATIONS = ((1.0, _MIN_GAP_PROBABILITY), (1.0, 0.8), (0.5, 0.8), (0.25, 0.8), (0.125, 0.8))
"""Pairs of (fraction of the path that is gestures, probability that background follows a gesture)."""
# The cost assigns uninformative strokes to the background, if there is any. It is lower when comparing
# initializations, so that a gesture's uninformative stroke doesn't count as evidence of background.
_FRAME_COST, _COMPARISON_COST = 0.25, 0.1
_MIN_RELATIVE_GAIN = 0.04  # below this gain, the initialization with less background wins
_PRIOR_GESTURES, _PRIOR_STREAMS = 3, 3


@dataclass(frozen=True)
class Stage:
    """One rebuild of the HMM from the current bounds, followed by `iterations` of EM."""

    iterations: int
    initial_inverse_temperature: float = 1.0
    frames_per_state: float = 2.0
    max_variants: int = 1
    frame_cost: float | None = None


_FLAT_START, _FROM_BOUNDS, _FINAL_STAGES = Stage(14, 0.3, 4.0), Stage(3), (Stage(3, max_variants=4),) * 2
_COMPARISON = Stage(2, frame_cost=_COMPARISON_COST)

Resampling = tuple[float, list[Frames]]
"""A step length, and each stream's frames."""


@dataclass(frozen=True)
class Alignment:
    step_length: float
    gap_probability: float
    bounds: Sequence[np.ndarray] = ()
    """Per stream, (gesture, 2): the times in ms of the first point and of the first point after the end."""
    gesture_scores: Sequence[np.ndarray] = ()
    """Per stream, (gesture,): log scores."""
    gesture_lengths: Sequence[list[tuple[str, float]]] = ()
    """Per stream, each gesture's label and path length."""
    score: float = -np.inf


def measure_length_per_contact(recording: Recording) -> float:
    """Returns the total path length divided by the maximum number of simultaneous contacts."""
    return measure_total_length(recording.strokes) / max(count_contacts(recording.strokes), 1)


class AlignmentSearch:
    def __init__(
        self, streams: Sequence[Recording], samples: Sequence[Recording], progress: Callable[[int, int], None]
    ) -> None:
        """`streams` have transcripts, and `samples` are examples of some of their labels."""
        self.streams, self.samples, self.progress = streams, samples, progress
        self.transcripts = [stream.transcript or () for stream in streams]
        self.labels = sorted(set(chain(*self.transcripts)))
        self._sample_lengths = _measure_samples(samples)
        self.has_all_labels = {sample.label for sample in samples} >= set(self.labels)
        self._stages = (() if self.has_all_labels else (_FLAT_START,)) + (_FROM_BOUNDS,) * 2
        self.stream_lengths = lengths = list(map(measure_length_per_contact, streams))
        self._base_step = sum(lengths) / sum(map(len, self.transcripts)) / _MEDIAN_GESTURE_FRAMES or 1.0
        # Samples fix the gesture length. Without any, a lower fraction gives more frames, up to MAX_FRAMES.
        min_fraction = 1 if samples else min(2 * max(lengths) / self._base_step / MAX_FRAMES, 1)
        self._initializations = [pair for pair in _INITIALIZATIONS if pair[0] >= min_fraction]
        max_stages = (*self._stages, _COMPARISON, _COMPARISON) * len(self._initializations) + _FINAL_STAGES
        self._iterations_done, self._total_iterations = 0, sum(stage.iterations for stage in max_stages)

    def run(self) -> Alignment:
        """Returns the best initialization's alignment, refined by the final stages."""
        best = self._run_initial_stages(*self._initializations[0])
        for gesture_fraction, gap_probability in self._initializations[1:]:
            candidate = self._run_initial_stages(gesture_fraction, gap_probability)
            # Scores are comparable only over the same frames.
            resampling = self._resample_streams(candidate)
            old_score = self._run_stage(best, _COMPARISON, resampling).score
            new_score = self._run_stage(candidate, _COMPARISON, resampling).score
            if new_score > old_score + _MIN_RELATIVE_GAIN * abs(old_score):
                best = candidate
            elif gesture_fraction < 1:
                break
        self._iterations_done = self._total_iterations - sum(stage.iterations for stage in _FINAL_STAGES)
        return reduce(self._run_stage, _FINAL_STAGES, best)

    def _run_initial_stages(self, gesture_fraction: float, gap_probability: float) -> Alignment:
        alignment = Alignment(gesture_fraction * self._base_step, gap_probability)
        return reduce(self._run_stage, self._stages, alignment)

    def compute_median_lengths(self, alignment: Alignment) -> dict[str, float]:
        """Returns each label's median path length, over the samples and the aligned gestures."""
        return compute_label_medians(chain(self._sample_lengths, *alignment.gesture_lengths))

    def _run_stage(self, previous: Alignment, stage: Stage, resampled: Resampling | None = None) -> Alignment:
        step_length, all_frames = resampled or self._resample_streams(previous)
        frame_cost = _FRAME_COST * min(2 * previous.gap_probability, 1)
        variants = self._build_variants(previous, step_length, all_frames, stage)
        hmm = GestureHmm(variants, stage.frames_per_state, stage.frame_cost or frame_cost)
        statistics = hmm.count_examples(only_user_labelled=False)
        statistics.features[BLANK] = sum(frames.features.sum(0) for frames in all_frames)
        statistics.junctions += sum(frames.junctions.sum(0) for frames in all_frames)
        hmm.update_weights(statistics)
        graphs = [
            AlignmentGraph(hmm, transcript, frames, previous.gap_probability)
            for transcript, frames in zip(self.transcripts, all_frames, strict=True)
        ]
        for graph, previous_bounds in zip(graphs, previous.bounds, strict=False):
            graph.center_band(previous_bounds[:, 0])
        for inverse_temperature in np.linspace(stage.initial_inverse_temperature, 1, stage.iterations):
            statistics = hmm.count_examples(only_user_labelled=True)
            score = sum(graph.accumulate_statistics(statistics, inverse_temperature) for graph in graphs)
            hmm.update_weights(statistics)
            self._iterations_done += 1
            self.progress(self._iterations_done, self._total_iterations)

        bounds, gesture_scores, lengths, has_gaps = [], [], [], []
        for stream, graph in zip(self.streams, graphs, strict=True):
            spans, scores = graph.decode_bounds()
            bounds.append(graph.frames.times[spans])
            gesture_scores.append(scores)
            lengths.append(_measure_samples(_extract_samples(stream, bounds[-1])))
            has_gaps.append(np.append(spans[1:, 0], len(graph.frames)) > spans[:, 1])
        gap_probability = np.clip(np.concatenate(has_gaps).mean(), _MIN_GAP_PROBABILITY, 0.99)
        return Alignment(step_length, gap_probability, bounds, gesture_scores, lengths, score)

    def _resample_streams(self, previous: Alignment) -> Resampling:
        """Chooses a step length and extracts the frames. A stream that is drawn larger gets longer steps."""
        medians = self.compute_median_lengths(previous)
        lengths = list(medians.values()) or [0.0]
        typical_step = estimate_typical_size(lengths) / _MEDIAN_GESTURE_FRAMES
        step = max(typical_step, max(lengths) / _MAX_GESTURE_FRAMES) or previous.step_length
        scales = [
            np.median([(length + step) / (medians[label] + step) for label, length in pairs])
            ** (len(pairs) / (len(pairs) + _PRIOR_GESTURES))
            for pairs in previous.gesture_lengths
        ] or [1.0] * len(self.streams)
        all_frames = []
        for stream, length, scale in zip(self.streams, self.stream_lengths, scales, strict=True):
            if length > MAX_FRAMES * step * scale:
                raise InputError(
                    f"{stream.source}: this stream is too long to align, as it has the ink of over "
                    f"{MAX_FRAMES // _MEDIAN_GESTURE_FRAMES:,} gestures. Split it into shorter ones."
                )
            all_frames.append(extract_frames(stream.strokes, step * scale))
        return step, all_frames

    def _build_variants(
        self, previous: Alignment, step_length: float, all_frames: Sequence[Frames], stage: Stage
    ) -> list[Variant]:
        examples: dict[str | None, list[Example]] = defaultdict(list)
        for sample in self.samples:
            examples[sample.label].append(Example(extract_frames(sample.strokes, step_length).features, True))
        for transcript, frames, bounds in zip(self.transcripts, all_frames, previous.bounds, strict=False):
            for label, (first, stop) in zip(transcript, np.searchsorted(frames.times, bounds), strict=True):
                if stop > first:
                    examples[label].append(Example(frames.features[first:stop], False))
        variants, estimates = [], self._estimate_frame_counts(all_frames)
        for label in self.labels:
            found = find_variants(label, examples[label], stage.max_variants) if examples[label] else []
            variants += found or [Variant(label, estimates[label])]
        return variants

    def _estimate_frame_counts(self, all_frames: Sequence[Frames]) -> dict[str, float]:
        """Estimates each label's frame count by ridge regression of stream length on label counts."""
        counts = np.array([[labels.count(label) for label in self.labels] for labels in self.transcripts])
        frames = np.array([len(stream_frames) for stream_frames in all_frames])
        mean = frames.sum() / counts.sum()
        ridge = _PRIOR_STREAMS * np.eye(len(self.labels))
        deviations = np.linalg.solve(counts.T @ counts + ridge, counts.T @ (frames - mean * counts.sum(1)))
        estimates = np.maximum(_MEDIAN_GESTURE_FRAMES * (1 + deviations / mean), 2)
        return dict(zip(self.labels, estimates.tolist(), strict=True))


def _extract_samples(stream: Recording, bounds: np.ndarray) -> list[Recording]:
    """Returns the transcript's gestures as samples. `bounds`: (gesture, 2), half-open intervals in ms."""
    ends = np.nextafter(bounds[:, 1], -np.inf)
    gestures = map(Gesture, stream.transcript or (), bounds[:, 0], ends, strict=True)
    return extract_gestures(replace(stream, gestures=tuple(gestures)))


def _measure_samples(samples: Iterable[Recording]) -> list[tuple[str, float]]:
    """Returns each sample's label and path length per contact."""
    return [(str(sample.label), measure_length_per_contact(sample)) for sample in samples]


def compute_label_medians(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    groups = group_by(pairs, lambda pair: pair[0])
    return {label: float(np.median([value for _, value in group])) for label, group in groups.items()}
