"""Builds each kind of Diagnostic. The text is for readers with no machine learning background."""

from collections.abc import Mapping, Sequence

from gesture_early.evaluation.intervals import compute_wilson_interval
from gesture_early.evaluation.quality_report.prefixes import CommonPrefix
from gesture_early.evaluation.quality_report.report import Diagnostic, GestureResult
from gesture_early.utils.formatting import escape_label, format_count

RECOMMENDED_SAMPLES = 10
"""Per class. Fewer often suffice for training, but leave too few for validation."""
RECOMMENDED_WRITERS = 3

_RECORD_MORE = f"Record about {RECOMMENDED_SAMPLES} of each gesture"
_MAX_LISTED_ITEMS = 5
_LARGE_SAMPLE_COUNT = 100


def format_labels(*labels: str) -> str:
    """Quotes and escapes labels, and joins them as in a sentence: "a", "b" and "c"."""
    return _join_items([f'"{escape_label(label)}"' for label in labels])


def _join_items(items: Sequence[str]) -> str:
    if len(items) > _MAX_LISTED_ITEMS + 1:
        items = [*items[:_MAX_LISTED_ITEMS], f"{len(items) - _MAX_LISTED_ITEMS:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _format_fractions(counts: Mapping[GestureResult, int]) -> str:
    return _join_items([f"{format_labels(item.label)} {counts[item]:,} of {item.tried:,}" for item in counts])


def format_summary(
    gestures: Sequence[GestureResult],
    false_per_minute: Mapping[str, float],
    minutes: Mapping[str, float],
    measured_on: str,
) -> str:
    """Describes accuracy, earliness and false commits. Both mappings are keyed by background kind."""
    correct, total = (sum(result.right for result in gestures), sum(result.tried for result in gestures))
    sentences = []
    if total:
        timed_count = sum(result.right for result in gestures if result.drawn is not None)
        completion = sum(result.right * (result.drawn or 0) for result in gestures) / max(timed_count, 1)
        earliness = f", on average after {completion:.0%} of their ink" if timed_count else ""
        accuracy = f"Of {format_count(total, 'gesture')}, {correct:,} ({correct / total:.0%})"
        sentences.append(f"{accuracy} ended up with the right name{earliness}.")
        if total < _LARGE_SAMPLE_COUNT:
            low, high = compute_wilson_interval(correct, total)
            sentences.append(f"With so few, the true share may be from {low:.0%} to {high:.0%}.")
    if false_per_minute:
        amounts = {kind: f"only {60 * amount:.1f} s of " * (amount < 1) for kind, amount in minutes.items()}
        rates = [f"{rate:.1f} in {amounts[kind]}{kind}" for kind, rate in false_per_minute.items()]
        sentences.append(f"False commits a minute: {_join_items(rates)}.")
    return " ".join([*sentences, f"This was measured on {measured_on}."])


def report_outliers(label: str, outliers: Mapping[int, tuple[str, str]], total: int) -> Diagnostic:
    """`outliers` maps a sample's index to its source, which may be empty, and how it differs."""
    details = [f"{source or f'number {index + 1}'} {reason}" for index, (source, reason) in outliers.items()]
    outlier_text = f"{len(outliers):,} stood out: {_join_items(details)}"
    problem = f"Of the {total:,} samples of {format_labels(label)}, {outlier_text}."
    remedy = "Delete or relabel what was a slip. If people do draw it that way, record more like it."
    return Diagnostic("stray_samples", (label,), problem, remedy, tuple(outliers))


def report_same_shape(first: str, second: str) -> Diagnostic:
    problem = f"{format_labels(first, second)} look like two names for one shape."
    remedy = "Give their samples one name, or change one of them to a different shape."
    return Diagnostic("same_shape", (first, second), problem, remedy)


def report_few_samples(counts: Mapping[str, int]) -> Diagnostic:
    details = _join_items([f"{count} of {format_labels(label)}" for label, count in counts.items()])
    problem = f"There are few samples to learn from: {details}."
    return Diagnostic("few_samples", tuple(counts), problem, f"{_RECORD_MORE}.")


def report_few_writers(labels: Sequence[str]) -> Diagnostic:
    """`labels` is empty if the diagnostic applies to every class."""
    subject = f"The samples of {format_labels(*labels)}" if labels else "The samples"
    problem = f"{subject} come from fewer than {RECOMMENDED_WRITERS} writers, so other people may fare worse."
    note = "Samples with no writer count as one person's."
    remedy = f"If others will use the gestures, record {RECOMMENDED_WRITERS} people or more."
    return Diagnostic("few_writers", tuple(labels), f"{problem} {note}", remedy)


def report_common_prefix(first: CommonPrefix, second: CommonPrefix) -> Diagnostic:
    """`first` has the larger fraction."""
    labels = first.label, second.label
    if first.fraction == 1:
        problem = (
            f"All of {format_labels(first.label)} looks like the first {second.fraction:.0%} of "
            f"{format_labels(second.label)}, so it can be named only once it is over, and an unfinished "
            f"{format_labels(second.label)} will pass for it."
        )
    else:
        problem = (
            f"{format_labels(*labels)} begin alike, for {first.fraction:.0%} and {second.fraction:.0%} "
            "of their ink, so neither can be named before that."
        )
    remedy = "Start one of them in another direction, and both can be named sooner and more surely."
    return Diagnostic("begin_alike", labels, problem, remedy)


def report_confusion(label: str, predicted: str, count: int, total: int, reverse_count: int) -> Diagnostic:
    """`count` of `total` samples of `label` were classified as `predicted`; `reverse_count` vice versa."""
    reverse = f", and the reverse happened {format_count(reverse_count, 'time')}" if reverse_count else ""
    confusion = f"{format_labels(label)} was taken for {format_labels(predicted)}"
    problem = f"{confusion} {count:,} of {total:,} times{reverse}."
    remedy = "Check that no sample of one has the other's name. Then make the two differ more: "
    remedy += "reverse the direction of one, or give it a corner or a loop."
    return Diagnostic("confused", (label, predicted), problem, remedy)


def report_misses(gestures: Mapping[GestureResult, int], is_majority: bool) -> Diagnostic:
    """`gestures` holds miss counts. `is_majority`: most classes are missed, which suggests a common cause."""
    details = _format_fractions(gestures)
    if is_majority:
        remedy = (
            "Make sure that the background holds none of the gestures, and that they are larger than "
            "ordinary writing. Then add samples by more people, or lower the caution."
        )
    else:
        remedy = (
            "They were probably drawn in another way than the samples that the model learnt from. Agree on "
            "where each starts and which way it runs, or add samples of every way."
        )
    problem = f"{'Most' if is_majority else 'Some'} gestures often got no name at all: {details} times."
    return Diagnostic("missed", tuple(gesture.label for gesture in gestures), problem, remedy)


def report_unreliable(gestures: Sequence[GestureResult]) -> Diagnostic:
    details = _format_fractions({gesture: gesture.right for gesture in gestures})
    problem = f"These were right least often, with no one mistake to blame: {details} times."
    remedy = "Add samples of them by more people, and make sure that everyone draws them the same way."
    return Diagnostic("unreliable", tuple(gesture.label for gesture in gestures), problem, remedy)


def report_false_commits(kind: str, counts: Mapping[str, int], minutes: float) -> Diagnostic:
    details = [f"{format_labels(label)} {format_count(count, 'time')}" for label, count in counts.items()]
    problem = f"Some gestures look like {kind}, where {minutes:,.2f} minutes set off {_join_items(details)}."
    remedy = "Choose a shape that nobody draws by accident, such as one with a sharp turn back or a second "
    remedy += "loop, or train with such ink as background. A higher caution also helps."
    return Diagnostic("like_other_ink", tuple(counts), problem, remedy)


def report_no_validation() -> Diagnostic:
    problem = "Some gestures have too few samples to hold any out, so their figures may flatter the model."
    remedy = f"{_RECORD_MORE}, or try the model yourself before you use it."
    return Diagnostic("not_held_back", (), problem, remedy)


def report_unknown_labels(counts: Mapping[str, int]) -> Diagnostic:
    count, labels = format_count(sum(counts.values()), "gesture"), format_labels(*counts)
    problem = f"The model has no class for {labels}, so the figures count {count} as errors."
    remedy = "Correct the label if it is misspelt, or train with samples of it."
    return Diagnostic("unknown_labels", tuple(counts), f"{problem} The verdict leaves those out.", remedy)


def report_unit_mismatch(scale: float, baseline_count: int, scaled_count: int, total: int) -> Diagnostic:
    """Of `total` samples, `baseline_count` are correct as given and `scaled_count` at `scale`."""
    problem = "This ink seems to be in other units than the model was trained in."
    counts = f"{baseline_count:,} rightly as they are, and {scaled_count:,} at a scale of {scale:g}"
    remedy = f"Give --scale {scale:g} here, and scale={scale:g} to the recogniser in your app."
    return Diagnostic("other_units", (), f"{problem} Of {total:,} gestures, it names {counts}.", remedy)
