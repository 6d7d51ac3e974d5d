"""Builds an evaluation's quality report, and detects recordings in units other than the model's."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import median

from gesture_early.data.contacts import estimate_typical_size
from gesture_early.data.geometry import measure_total_length
from gesture_early.data.recording import Recording
from gesture_early.evaluation import quality_report, scoring
from gesture_early.evaluation.quality_report import BackgroundResult, Diagnostic, SamplePrediction, messages
from gesture_early.evaluation.replay import RecognizerSpec
from gesture_early.evaluation.scoring import MatchedGesture, Protocol, ScoredRecording, score_recording
from gesture_early.utils.sequences import group_by, select_evenly

_FINAL = Protocol(final=True)
_MIN_ACCURACY = 0.85  # other scales are tested only below this accuracy
_RESCALED_SAMPLE_COUNT = 32
_CANDIDATE_STEP_COUNTS = (14, 20, 28, 40, 56)
"""Steps per gesture to test. Training resamples the median gesture to about the middle value."""
_MIN_SIZE_RATIO = 1.6
_MIN_ACCURACY_GAIN = 0.15


def grade_recordings(
    scored_recordings: Sequence[ScoredRecording],
    known_labels: Collection[str] | None,
    units_diagnostic: Diagnostic | None,
) -> quality_report.QualityReport:
    """Grades the final labels (after end events), regardless of the protocol used for scoring."""
    final_results = [score_recording(s.recording, s.replay_result, _FINAL) for s in scored_recordings]
    gestures = scoring.list_matched_gestures(final_results)
    predictions = [SamplePrediction(m.gesture.label, m.predicted_label, m.completion) for m in gestures]
    label_pairs = (pair for result in final_results for pair in result.label_pairs)
    predictions += [SamplePrediction(label, predicted, None) for label, predicted in label_pairs if label]
    counts = Counter(prediction.label for prediction in predictions)
    unknown = {label: count for label, count in counts.items() if label not in (known_labels or counts)}
    samples = select_examples([matched for matched in gestures if matched.gesture.label not in unknown])
    diagnostics = [units_diagnostic] if units_diagnostic else []
    if unknown:
        diagnostics.append(messages.report_unknown_labels(unknown))
    diagnostics += [item for item in quality_report.check_samples(samples) if item.kind == "same_shape"]
    predictions = [prediction for prediction in predictions if prediction.label not in unknown]
    backgrounds = list(_iter_background_results(scored_recordings))
    return quality_report.build_quality_report(
        predictions, backgrounds, measured_on="the ink given", samples=samples, findings=diagnostics
    )


def select_examples(matched_gestures: Sequence[MatchedGesture]) -> list[Recording]:
    """Returns a few gestures per label, cropped from their recordings."""
    groups = group_by(matched_gestures, lambda matched: matched.gesture.label).values()
    return [matched.to_sample() for group in groups for matched in select_evenly(group)]


def _iter_background_results(scored_recordings: Sequence[ScoredRecording]) -> Iterator[BackgroundResult]:
    """Yields the false commits outside gestures, if there are any or some recording is unlabelled."""
    minutes, has_unlabelled = 0.0, False
    false_commits: Counter[str] = Counter()
    for scored in scored_recordings:
        start, end = scored.recording.time_span
        gesture_ms = sum(gesture.end - gesture.start for gesture in scored.ground_truth)
        minutes += max(end - start - gesture_ms, 0) / 60_000
        has_unlabelled |= not (scored.ground_truth or scored.recording.transcript)
        false_commits.update(str(predicted) for label, predicted in scored.label_pairs if label is None)
        false_commits.update(match.detection.label for match in scored.matches if match.gesture_index is None)
    if false_commits or has_unlabelled:
        yield BackgroundResult("the ink that is no gesture", minutes, false_commits)


def detect_unit_mismatch(
    spec: RecognizerSpec, scored_recordings: Sequence[ScoredRecording]
) -> Diagnostic | None:
    """If accuracy is low, replays some gestures at other scales, and reports a clearly better scale."""
    gestures = scoring.list_matched_gestures(scored_recordings)
    gestures = [matched for matched in gestures if matched.gesture.label in spec.manifest.labels]
    correct_count = sum(matched.predicted_label == matched.gesture.label for matched in gestures)
    if correct_count >= _MIN_ACCURACY * len(gestures):
        return None
    samples = [matched.to_sample() for matched in select_evenly(gestures, _RESCALED_SAMPLE_COUNT)]
    length = estimate_typical_size([measure_total_length(sample.strokes) for sample in samples])
    step_count = length * spec.options["scale"] / spec.manifest.step_length
    if not length or 1 / _MIN_SIZE_RATIO < step_count / median(_CANDIDATE_STEP_COUNTS) < _MIN_SIZE_RATIO:
        return None
    scales = [float(f"{steps * spec.manifest.step_length / length:.2g}") for steps in _CANDIDATE_STEP_COUNTS]
    with warnings.catch_warnings(action="ignore"):  # unit warnings are expected at the wrong scales
        correct_counts = {scale: _count_correct(spec.with_options(scale=scale), samples) for scale in scales}
    baseline_count = _count_correct(spec, samples)
    best_scales = [scale for scale in correct_counts if correct_counts[scale] == max(correct_counts.values())]
    scale = best_scales[len(best_scales) // 2]
    if correct_counts[scale] - baseline_count < max(_MIN_ACCURACY_GAIN * len(samples), 3):
        return None
    return messages.report_unit_mismatch(scale, baseline_count, correct_counts[scale], len(samples))


def _count_correct(spec: RecognizerSpec, samples: Sequence[Recording]) -> int:
    return sum(score_recording(sample, spec.run_replay(sample), _FINAL).counts.true for sample in samples)
