"""Computes a QualityReport from per-sample predictions and false commits on background."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from statistics import fmean
from typing import NamedTuple

from gesture_early.data.recording import Recording
from gesture_early.evaluation.quality_report import class_results, messages
from gesture_early.evaluation.quality_report.class_results import ClassResult, SamplePrediction
from gesture_early.evaluation.quality_report.prefixes import find_common_prefixes
from gesture_early.evaluation.quality_report.report import Diagnostic, GestureResult, Grade, QualityReport
from gesture_early.utils.sequences import group_by


class BackgroundResult(NamedTuple):
    """The false commits on one kind of background (non-gesture ink)."""

    kind: str
    """A noun phrase for messages: "ordinary writing", "pointing"."""
    minutes: float
    false_commits: Mapping[str, int]
    """The count per predicted label."""

    @property
    def false_count(self) -> int:
        return sum(self.false_commits.values())


class _GradeLimits(NamedTuple):
    min_accuracy: float
    max_failing_fraction: float
    """Of the classes; see `_get_failure_weight`."""
    max_false_per_minute: float


_GOOD_ACCURACY = 0.9
_GRADE_LIMITS: dict[Grade, _GradeLimits] = {
    "good": _GradeLimits(_GOOD_ACCURACY, 0.0, 1.5),
    "usable": _GradeLimits(0.75, 0.1, 5.0),
}
_FAILING_ACCURACY, _SMALL_SAMPLE_COUNT = 2 / 3, 5
_NOTABLE_FRACTION, _NOTABLE_PER_MINUTE = 0.1, 0.5
_MIN_ERRORS, _MIN_FALSE_COMMITS = 2, 3
"""Lower counts are not significant."""
_MAX_PAIRS = 3


def build_quality_report(
    predictions: Iterable[SamplePrediction],
    backgrounds: Sequence[BackgroundResult] = (),
    *,
    measured_on: str,
    is_held_back: bool = True,
    samples: Sequence[Recording] = (),
    findings: Sequence[Diagnostic] = (),
) -> QualityReport:
    """Grades a model and lists the diagnostics that explain the grade.

    `predictions` hold the labels after the end events. `is_held_back` is False if they are on training
    data. `measured_on` completes the sentence "This was measured on". `samples` are searched for shared
    prefixes. `findings` are diagnostics computed earlier, for example by `check_samples`.
    """
    results = class_results.compute_class_results(predictions)
    gestures = sorted(starmap(_summarize_class, results.items()), key=lambda gesture: gesture.share_right)
    accurate = {gesture.label for gesture in gestures if gesture.share_right >= _GOOD_ACCURACY}
    if is_held_back:
        # The model may separate two classes by a feature that the shape descriptor ignores, such as size.
        findings = [item for item in findings if item.kind != "same_shape" or not accurate >= {*item.labels}]
    duplicates = [diagnostic for diagnostic in findings if diagnostic.kind == "same_shape"]
    confusions = _select_new_pairs(_find_confusions(results), duplicates)
    problems = [*duplicates, *confusions, *_find_misses(gestures, results)]
    grade = "poor" if duplicates else _compute_grade(gestures, backgrounds)
    explained = accurate.union(*(diagnostic.labels for diagnostic in problems))
    unreliable = [gesture for gesture in gestures if gesture.label not in explained]
    if unreliable and grade != "good":
        problems.append(messages.report_unreliable(unreliable))
    if not is_held_back:
        problems.append(messages.report_no_validation())
        grade = "usable" if grade == "good" else grade
    prefixes = starmap(messages.report_common_prefix, find_common_prefixes(samples))
    causes = [diagnostic for diagnostic in findings if diagnostic.kind in ("other_units", "unknown_labels")]
    if any(diagnostic.kind == "other_units" for diagnostic in causes):
        problems = []  # the wrong units cause them
    others = [diagnostic for diagnostic in findings if diagnostic not in (*duplicates, *causes)]
    prefix_pairs = _select_new_pairs(prefixes, duplicates)
    diagnostics = (*causes, *problems, *_find_false_commits(backgrounds), *others, *prefix_pairs)
    minutes = {result.kind: result.minutes for result in backgrounds if result.minutes}
    rates = {result.kind: result.false_count / result.minutes for result in backgrounds if result.minutes}
    summary = messages.format_summary(gestures, rates, minutes, measured_on)
    return QualityReport(grade, summary, tuple(gestures), diagnostics, rates)


def _summarize_class(label: str, result: ClassResult) -> GestureResult:
    counts, completion = result.prediction_counts, result.mean_completion
    return GestureResult(label, counts.total(), counts[label], completion and round(completion, 4))


def _compute_grade(gestures: Sequence[GestureResult], backgrounds: Sequence[BackgroundResult]) -> Grade:
    accuracies = [gesture.share_right for gesture in gestures] or [1.0]
    failing = sum(map(_get_failure_weight, gestures)) / len(accuracies)
    for grade, limits in _GRADE_LIMITS.items():
        is_rate_ok = not any(_has_false_commits(item, limits.max_false_per_minute) for item in backgrounds)
        if fmean(accuracies) >= limits.min_accuracy and failing <= limits.max_failing_fraction and is_rate_ok:
            return grade
    return "poor"


def _get_failure_weight(gesture: GestureResult) -> float:
    """Returns 1 for a failing class, else 0; 0.5 if it has few samples, which may all be one writer's."""
    return (gesture.share_right < _FAILING_ACCURACY) * (0.5 if gesture.tried <= _SMALL_SAMPLE_COUNT else 1.0)


def _has_false_commits(result: BackgroundResult, per_minute: float) -> bool:
    """Returns whether the false commits reach both the rate `per_minute` and _MIN_FALSE_COMMITS."""
    return result.false_count >= max(per_minute * result.minutes, _MIN_FALSE_COMMITS)


def _is_notable(count: int, sample_count: int) -> bool:
    return count >= max(_MIN_ERRORS, _NOTABLE_FRACTION * sample_count)


def _find_confusions(results: dict[str, ClassResult]) -> Iterator[Diagnostic]:
    for label, predicted, count in class_results.list_confusions(results):
        if _is_notable(count, total := results[label].prediction_counts.total()):
            reverse_count = results[predicted].prediction_counts[label] if predicted in results else 0
            yield messages.report_confusion(label, predicted, count, total, reverse_count)


def _find_misses(gestures: Sequence[GestureResult], results: dict[str, ClassResult]) -> list[Diagnostic]:
    counts = {gesture: results[gesture.label].prediction_counts[None] for gesture in gestures}
    notable = {gesture: count for gesture, count in counts.items() if _is_notable(count, gesture.tried)}
    return [messages.report_misses(notable, is_majority=2 * len(notable) > len(gestures))] if notable else []


def _select_new_pairs(diagnostics: Iterable[Diagnostic], known: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Returns up to _MAX_PAIRS diagnostics, one per label pair, excluding the pairs in `known`."""
    by_pair = group_by(diagnostics, lambda diagnostic: frozenset(diagnostic.labels))
    known_pairs = {frozenset(diagnostic.labels) for diagnostic in known}
    return [group[0] for pair, group in by_pair.items() if pair not in known_pairs][:_MAX_PAIRS]


def _find_false_commits(backgrounds: Sequence[BackgroundResult]) -> Iterator[Diagnostic]:
    for result in backgrounds:
        if _has_false_commits(result, _NOTABLE_PER_MINUTE):
            counts = Counter(result.false_commits)
            notable = _NOTABLE_FRACTION * max(counts.values())
            frequent = {label: count for label, count in counts.most_common() if count > notable}
            yield messages.report_false_commits(result.kind, frequent, result.minutes)
