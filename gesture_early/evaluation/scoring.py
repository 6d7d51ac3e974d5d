"""Scores a replayed recording: a stream by Bounded Online Detection, a sample by its first commit."""

import logging
import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

from gesture_early.data.recording import Gesture, Recording, crop_strokes
from gesture_early.errors import InputError
from gesture_early.evaluation.cumulative_measure import CumulativeMeasure
from gesture_early.evaluation.metrics import DetectionCounts, Match, count_matches, match_stream
from gesture_early.evaluation.quality_report.messages import format_labels
from gesture_early.evaluation.replay import ReplayResult
from gesture_early.evaluation.transcripts import LabelPair, align_labels
from gesture_early.runtime.events import Event

RecordingKind = Literal["streams", "samples", "transcripts", "unlabelled"]

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Protocol:
    """Scoring options. See `match_stream` for `delta` and `can_correct`."""

    delta: float = 0.0
    can_correct: bool = False
    final: bool = False
    """Whether to score the labels of the end events, and drop cancelled commits."""
    measure: Literal["ink", "frames"] = "ink"

    def __post_init__(self) -> None:
        if not 0 <= self.delta <= 1:
            raise InputError(f"delta must be in [0, 1], got {self.delta}")
        if self.measure not in ("ink", "frames"):
            raise InputError(f"measure must be 'ink' or 'frames', got {self.measure!r}")

    def build_measure(self, recording: Recording, replay_result: ReplayResult) -> CumulativeMeasure:
        if self.measure == "frames":
            return CumulativeMeasure.from_frames(replay_result.frame_times)
        return CumulativeMeasure.from_strokes(recording.strokes)


@dataclass(frozen=True)
class Detection(Gesture):
    """The interval from a commit event to its end event."""

    confidence: float
    estimated_start: float
    """The model's estimate of the gesture's start time, in ms."""
    is_revised: bool = False
    """Whether `label` comes from the end event and differs from the committed label."""


@dataclass(frozen=True)
class ScoredRecording:
    """A recording's detections, matched against its ground truth."""

    recording: Recording
    replay_result: ReplayResult
    ground_truth: Sequence[Gesture]
    detections: Sequence[Detection]
    matches: Sequence[Match]
    """One for each detection."""
    label_pairs: Sequence[LabelPair] = ()
    """For a transcript, instead of `ground_truth` and `matches`: its alignment with the detections."""

    @property
    def counts(self) -> DetectionCounts:
        """The true and false detections and the gesture total, by `label_pairs` or else by `matches`."""
        if self.recording.transcript is not None:
            true_count = sum(label == predicted for label, predicted in self.label_pairs)
            false_count = len(self.detections) - true_count
            return DetectionCounts(true_count, false_count, len(self.recording.transcript))
        return count_matches(self.matches, len(self.ground_truth))

    @property
    def first_matches(self) -> list[Match | None]:
        """For each ground-truth gesture, the match of its first detection, or None."""
        first = {match.gesture_index: match for match in reversed(self.matches)}
        return [first.get(index) for index in range(len(self.ground_truth))]


@dataclass(frozen=True)
class MatchedGesture:
    """A ground-truth gesture and the match of its first detection, if any."""

    scored: ScoredRecording
    gesture: Gesture
    match: Match | None

    @property
    def predicted_label(self) -> str | None:
        return self.match.detection.label if self.match else None

    @property
    def completion(self) -> float:
        """The fraction drawn when it got that label. A revised gesture gets its label only at its end."""
        if self.match is None or cast(Detection, self.match.detection).is_revised:
            return 1.0
        return self.match.completion

    def to_sample(self) -> Recording:
        strokes = crop_strokes(self.scored.recording.strokes, self.gesture.start, self.gesture.end)
        return Recording(strokes, self.gesture.label)


def list_matched_gestures(scored_recordings: Iterable[ScoredRecording]) -> list[MatchedGesture]:
    return [
        MatchedGesture(scored, gesture, match)
        for scored in scored_recordings
        for gesture, match in zip(scored.ground_truth, scored.first_matches, strict=True)
    ]


def get_recording_kind(recording: Recording) -> RecordingKind:
    if recording.gestures is not None:
        return "streams"
    if recording.transcript is not None:
        return "transcripts"
    return "unlabelled" if recording.label is None else "samples"


def get_ground_truth(recording: Recording) -> Sequence[Gesture]:
    """Returns the labelled gestures. A sample is one gesture that spans the recording."""
    if get_recording_kind(recording) == "samples":
        return [Gesture(str(recording.label), *recording.time_span)]
    return recording.gestures or ()


def find_detections(events: Iterable[Event], final: bool) -> list[Detection]:
    """Pairs each commit with its end event. A commit without one lasts until the next commit."""
    detections: list[Detection] = []
    is_open = False
    for event in events:
        if is_open:
            detections[-1] = replace(detections[-1], end=event.t if event.stop is None else event.stop)
            if final and event.outcome == "cancelled":
                detections.pop()
            elif final and event.type == "end":
                revised = replace(detections[-1], label=event.label, confidence=event.confidence)
                detections[-1] = replace(revised, is_revised=event.label != detections[-1].label)
        if is_open := event.type == "commit":
            detections.append(Detection(event.label, event.t, math.inf, event.confidence, event.start))
    return detections


def _find_stream_detections(
    events: Sequence[Event], ground_truth: Sequence[Gesture], final: bool
) -> list[Detection]:
    """Drops events with `late` set, as the paper does; with `final`, moves them to the previous gesture."""
    detections = find_detections((event for event in events if not event.late), final)
    ends = sorted(gesture.end for gesture in ground_truth)
    for late in find_detections((event for event in events if event.late and final), final):
        ended_count = bisect_right(ends, late.start)
        t = ends[ended_count - 1] if ended_count else late.start
        detections.append(replace(late, start=t, end=t))
    return sorted(detections, key=lambda detection: detection.start)


def score_recording(
    recording: Recording, result: ReplayResult, protocol: Protocol, measure: CumulativeMeasure | None = None
) -> ScoredRecording:
    """Matches a replay's detections to the ground truth or transcript. `measure` may be precomputed."""
    kind, ground_truth = get_recording_kind(recording), get_ground_truth(recording)
    if kind in ("streams", "transcripts"):
        detections = _find_stream_detections(result.events, ground_truth, protocol.final)
    else:
        detections = find_detections(result.events, protocol.final)
    if recording.transcript is not None:
        label_pairs = align_labels(recording.transcript, [detection.label for detection in detections])
        return ScoredRecording(recording, result, (), detections, (), label_pairs)
    measure = measure or protocol.build_measure(recording, result)
    detections = [replace(d, start=measure.find_previous_time(d.start)) for d in detections]
    if kind == "samples":
        # A sample is a single gesture, so only the first detection counts, regardless of its duration.
        detections, protocol = detections[:1], Protocol()
    matches = match_stream(detections, ground_truth, measure, protocol.delta, protocol.can_correct)
    return ScoredRecording(recording, result, ground_truth, detections, matches)


def check_recordings(recordings: Sequence[Recording], known_labels: Sequence[str] | None) -> None:
    """Warns about labels that are not in `known_labels`. Raises InputError if none of them is."""
    sources: dict[str, str] = {}
    for recording in recordings:
        for label in recording.transcript or [gesture.label for gesture in get_ground_truth(recording)]:
            sources.setdefault(label, recording.source)
    known = set(sources if known_labels is None else known_labels)
    unknown = [label for label in sources if label not in known]
    if not unknown:
        return
    message = f"{sources[unknown[0]]}: the model has no class for {format_labels(*unknown)}"
    if len(unknown) == len(sources):
        classes = format_labels(*known_labels or ())
        raise InputError(f"{message}, so nothing here can be recognised. Its classes are {classes}.")
    _logger.warning("%s. Those gestures count as errors.", message)
