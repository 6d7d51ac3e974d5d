"""Curves and error lists for the HTML report."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random

import numpy as np

from gesture_early.data.recording import Gesture, Recording, crop_strokes
from gesture_early.evaluation import scoring
from gesture_early.evaluation.batched_replay import replay_all
from gesture_early.evaluation.metrics import DetectionCounts
from gesture_early.evaluation.quality_report import SamplePrediction
from gesture_early.evaluation.replay import RecognizerSpec
from gesture_early.evaluation.scoring import Detection, MatchedGesture, Protocol, ScoredRecording

_CAUTIONS = (0.0, 0.25, 0.5, 0.75, 1.0)
_CURVE_STEPS = 12_000
_STEPS_PER_CLIP = 500
_MAX_ERRORS, _MAX_MISSES, _MAX_PER_LABEL_PAIR = 18, 6, 2


@dataclass(frozen=True)
class ErrorCase:
    """A false detection or, if `detection` is None, a missed gesture."""

    scored: ScoredRecording
    gesture: Gesture | None
    detection: Detection | None

    @property
    def label_pair(self) -> tuple[str | None, ...]:
        return tuple(part.label if part else None for part in (self.gesture, self.detection))

    @property
    def is_first_commit(self) -> bool:
        return any(match and match.detection is self.detection for match in self.scored.first_matches)


def make_prediction(matched: MatchedGesture) -> SamplePrediction:
    """The completion is the commit's, as in NDToD, even if the end event revised the label."""
    completion = matched.match.completion if matched.match else None
    return SamplePrediction(matched.gesture.label, matched.predicted_label, completion)


def compute_completion_rates(matched_gestures: Sequence[MatchedGesture]) -> np.ndarray:
    """Returns TAR, FAR and RR in percent, shape (101, 3), at each completion from 0 to 100%."""
    first_commits = np.zeros((101, 2))
    for matched in matched_gestures:
        if matched.match:
            percent = math.ceil(round(100 * matched.match.completion, 6))
            first_commits[percent, int(matched.predicted_label != matched.gesture.label)] += 1
    committed = first_commits.cumsum(0)
    total = len(matched_gestures)
    return 100 * np.column_stack([committed, total - committed.sum(1)]) / total


def compute_caution_curve(
    spec: RecognizerSpec, protocol: Protocol, scored_recordings: Sequence[ScoredRecording]
) -> dict[float, DetectionCounts]:
    """Returns the detection counts at several cautions, on a seeded subset of about _CURVE_STEPS steps."""
    protocol = replace(protocol, final=False)  # otherwise wrong early commits, later revised, score best
    clips = [clip for scored in scored_recordings for clip in _split_into_clips(scored)]
    selected, total_steps = [], 0
    for recording, step_count in Random(0).sample(clips, len(clips)):
        if total_steps < _CURVE_STEPS:
            selected.append(recording)
            total_steps += step_count
    curve = {}
    for caution in sorted({spec.manifest.caution, *(_CAUTIONS if spec.manifest.curve else ())}):
        caution_spec = spec if caution == spec.manifest.caution else spec.with_options(caution=caution)
        replay_results = zip(selected, replay_all(caution_spec, selected), strict=True)
        counts = (scoring.score_recording(*pair, protocol).counts for pair in replay_results)
        curve[caution] = sum(counts, DetectionCounts())
    return curve


def _split_into_clips(scored: ScoredRecording) -> Iterator[tuple[Recording, int]]:
    """Yields labelled recordings and their step counts. A long stream is split, outside its gestures."""
    recording, step_times = scored.recording, scored.replay_result.frame_times
    if len(step_times) <= _CURVE_STEPS or not recording.gestures:
        if scored.ground_truth:
            yield recording, len(step_times)
        return
    split_times = {
        min((gesture.start for gesture in recording.gestures if gesture.start <= t <= gesture.end), default=t)
        for t in step_times[_STEPS_PER_CLIP::_STEPS_PER_CLIP]
    }
    for start, end in pairwise([-math.inf, *sorted(split_times), math.inf]):
        if gestures := tuple(gesture for gesture in recording.gestures if start <= gesture.start < end):
            strokes = crop_strokes(recording.strokes, start, math.nextafter(end, -math.inf))
            step_count = bisect_left(step_times, end) - bisect_left(step_times, start)
            yield replace(recording, strokes=strokes, gestures=gestures), step_count


def select_worst_errors(scored_recordings: Sequence[ScoredRecording]) -> list[ErrorCase]:
    """Returns the most confident false detections, then misses, with a few of each label pair."""
    errors = [error for scored in scored_recordings for error in iter_errors(scored)]
    errors.sort(key=lambda error: -error.detection.confidence if error.detection else 1)
    pair_counts: Counter[tuple[str | None, ...]] = Counter()
    false_detections, misses = list[ErrorCase](), list[ErrorCase]()
    for error in errors:
        pair_counts[error.label_pair] += 1
        if pair_counts[error.label_pair] <= _MAX_PER_LABEL_PAIR:
            (false_detections if error.detection else misses).append(error)
    misses = misses[:_MAX_MISSES]
    return false_detections[: _MAX_ERRORS - len(misses)] + misses


def iter_errors(scored: ScoredRecording) -> Iterator[ErrorCase]:
    for detection, match in zip(scored.detections, scored.matches, strict=True):
        if not match.is_true:
            gesture = None if match.gesture_index is None else scored.ground_truth[match.gesture_index]
            yield ErrorCase(scored, gesture, detection)
    for gesture, first_match in zip(scored.ground_truth, scored.first_matches, strict=True):
        if first_match is None:
            yield ErrorCase(scored, gesture, None)
