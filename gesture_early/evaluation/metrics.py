"""Bounded Online Detection (Mocaër, Anquetil and Kulpa, ICPR 2022): one detection counts for each gesture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gesture_early.data.recording import Gesture

Measure = Callable[[float, float], float]
"""Maps (start, end), in ms and inclusive, to the path length or frame count in that interval."""


@dataclass(frozen=True, slots=True)
class DetectionCounts:
    """True and false detections and ground-truth gestures, additive over streams. Rates are in percent."""

    true: int = 0
    false: int = 0
    gestures: int = 0
    completion_sum: float = 0.0
    """The sum of `Match.completion` over the true detections."""

    def __add__(self, other: DetectionCounts) -> DetectionCounts:
        return DetectionCounts(
            self.true + other.true,
            self.false + other.false,
            self.gestures + other.gestures,
            self.completion_sum + other.completion_sum,
        )

    @property
    def precision(self) -> float:
        return 100 * self.true / max(self.true + self.false, 1)

    @property
    def recall(self) -> float:
        return 100 * self.true / max(self.gestures, 1)

    @property
    def f_measure(self) -> float:
        return 200 * self.true / max(self.true + self.false + self.gestures, 1)

    @property
    def ndtod(self) -> float | None:
        """Normalised distance to detection: the mean completion of the true detections."""
        return 100 * self.completion_sum / self.true if self.true else None


@dataclass(frozen=True, slots=True)
class Match:
    """A detection and the ground-truth gesture assigned to it."""

    detection: Gesture
    gesture_index: int | None
    """The index of the gesture with the largest overlap, or None if there is no overlap."""
    is_true: bool
    completion: float
    """The fraction of that gesture, in [0, 1], drawn at the detection's start."""


def match_stream(
    detections: Sequence[Gesture],
    ground_truth: Sequence[Gesture],
    measure: Measure,
    delta: float = 0.0,
    can_correct: bool = False,
) -> list[Match]:
    """Returns a Match per detection, in order of start time.

    A detection is true if it has the label of the gesture that it overlaps most, the overlap exceeds `delta`,
    and no earlier detection consumed that gesture. With `can_correct`, only true detections consume one.
    """
    pending = sorted(range(len(ground_truth)), key=lambda index: ground_truth[index].start, reverse=True)
    active: list[int] = []
    consumed: set[int] = set()
    matches = []
    for detection in sorted(detections, key=lambda detection: detection.start):
        while pending and ground_truth[pending[-1]].start <= detection.end:
            active.append(pending.pop())
        active = sorted(index for index in active if ground_truth[index].end >= detection.start)
        overlaps = [_compute_overlap(detection, ground_truth[index], measure) for index in active]
        if not any(overlaps):
            matches.append(Match(detection, None, False, 0.0))
            continue
        overlap = max(overlaps)
        index = active[overlaps.index(overlap)]
        gesture = ground_truth[index]
        is_true = index not in consumed and gesture.label == detection.label and overlap > delta
        if is_true or not can_correct:
            consumed.add(index)
        prefix_length = measure(gesture.start, detection.start) if detection.start >= gesture.start else 0.0
        matches.append(Match(detection, index, is_true, prefix_length / measure(gesture.start, gesture.end)))
    return matches


def count_matches(matches: Sequence[Match], gesture_count: int) -> DetectionCounts:
    completions = [match.completion for match in matches if match.is_true]
    return DetectionCounts(len(completions), len(matches) - len(completions), gesture_count, sum(completions))


def _compute_overlap(detection: Gesture, gesture: Gesture, measure: Measure) -> float:
    """Returns the paper's IoU_st. The union starts at the detection, so a late start is not penalised."""
    start, end = max(detection.start, gesture.start), min(detection.end, gesture.end)
    intersection = measure(start, end) if start <= end else 0.0
    return intersection and intersection / measure(detection.start, max(detection.end, gesture.end))
