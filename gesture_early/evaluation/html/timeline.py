"""Positions a recording's ground truth, predictions and commits along an axis of path length."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, pairwise

from gesture_early.data.recording import Gesture, Recording, crop_strokes
from gesture_early.evaluation.cumulative_measure import CumulativeMeasure
from gesture_early.evaluation.html.analysis import iter_errors
from gesture_early.evaluation.replay import run_replay
from gesture_early.evaluation.scoring import ScoredRecording
from gesture_early.recognizer import Recognizer

_MAX_GESTURES = 8
_MAX_WINDOW_STEPS = 2000
_WARM_UP_STEPS = 1000  # replayed before the window, to fill the network's state
_GOLDEN_ANGLE = 137.5


class Timeline:
    """A window of a labelled recording. It maps times to positions, in proportion to path length."""

    def __init__(self, recognizer: Recognizer, scored: ScoredRecording) -> None:
        self.scored, strokes = scored, scored.recording.strokes
        self.start, self.end = start, end = _select_window(scored)
        self.measure = CumulativeMeasure.from_strokes(strokes)
        self.hues = {label: index * _GOLDEN_ANGLE % 360 for index, label in enumerate(recognizer.labels)}
        self.gestures = list(filter(self.is_visible, scored.ground_truth))
        clip_span = _shift_by_steps(scored, start, -_WARM_UP_STEPS), _shift_by_steps(scored, end, 1)
        trace = run_replay(recognizer, Recording(crop_strokes(strokes, *clip_span)), trace=True).candidates
        # There are no candidates at a step that cancels a commit.
        self.top_candidates = [(t, ranked[0]) for t, ranked in trace if ranked and start <= t <= end]

    @property
    def label_runs(self) -> list[Gesture]:
        """The intervals in which the top candidate's label is constant."""
        runs = groupby(self.top_candidates, key=lambda entry: entry[1].label)
        starts = [*((label, next(run)[0]) for label, run in runs), ("", self.end)]
        return [Gesture(label, start, end) for (label, start), (_, end) in pairwise(starts)]

    def is_visible(self, span: Gesture) -> bool:
        return span.start <= self.end and span.end >= self.start

    def to_percent(self, t: float) -> float:
        """Returns the position of time `t`, in percent of the width."""
        return 100 * self.measure(self.start, min(t, self.end)) / (self.measure(self.start, self.end) or 1)

    def measure_width(self, span: Gesture) -> float:
        return self.to_percent(span.end) - self.to_percent(span.start)


def build_timelines(recognizer: Recognizer, labelled: Sequence[ScoredRecording]) -> list[Timeline]:
    """Selects the two recordings with the most errors, and the one with the median error count."""
    ranked = sorted(labelled, key=lambda scored: -len(list(iter_errors(scored))))
    ranks = {0, 1, len(ranked) // 2}
    return [Timeline(recognizer, scored) for rank, scored in enumerate(ranked) if rank in ranks]


def _select_window(scored: ScoredRecording) -> tuple[float, float]:
    """Returns (start, end) in ms: the whole recording or, if long, a few gestures around its first error."""
    ground_truth = sorted(scored.ground_truth, key=lambda gesture: gesture.start)
    error_times = [part.start for error in iter_errors(scored) if (part := error.detection or error.gesture)]
    error_time = min(error_times, default=ground_truth[0].start)
    start, end = scored.recording.time_span
    if len(ground_truth) > _MAX_GESTURES:
        earlier_count = sum(gesture.start < error_time for gesture in ground_truth)
        first = min(max(earlier_count - 2, 0), len(ground_truth) - _MAX_GESTURES)
        start, end = ground_truth[first].start, ground_truth[first + _MAX_GESTURES - 1].end
    start = max(start, _shift_by_steps(scored, min(error_time, end), -_MAX_WINDOW_STEPS // 2))
    return start, min(end, _shift_by_steps(scored, start, _MAX_WINDOW_STEPS))


def _shift_by_steps(scored: ScoredRecording, t: float, step_offset: int) -> float:
    """Returns the time `step_offset` steps from `t`, or an infinity if that is outside the recording."""
    step_times = scored.replay_result.frame_times
    index = bisect_left(step_times, t) + step_offset
    return step_times[index] if 0 <= index < len(step_times) else math.copysign(math.inf, step_offset)
