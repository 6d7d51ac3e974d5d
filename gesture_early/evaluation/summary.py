"""Aggregates scored recordings into metrics with confidence intervals, as JSON and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gesture_early.evaluation.intervals import Bootstrap, Estimate
from gesture_early.evaluation.scoring import RecordingKind, ScoredRecording, get_recording_kind

METRICS = {
    "f_measure": ("F-measure", "%", "precision and recall in one"),
    "precision": ("Precision", "%", "names given that were right"),
    "recall": ("Recall", "%", "gestures rightly named"),
    "tar": ("TAR", "%", "samples rightly named"),
    "far": ("FAR", "%", "samples wrongly named"),
    "rr": ("RR", "%", "samples left with no name"),
    "ndtod": ("NDToD", "%", "of a gesture drawn at its commit, where right"),
    "label_error_rate": ("Label errors", "%", "edits that give the transcripts, per 100 labels"),
    "last_frame_accuracy": ("Last frame", "%", "with the right class likeliest at the end"),
    "false_per_minute": ("False commits", "", "a minute"),
}
"""Metric name -> (title, unit, description)."""
_PROPORTIONS = {
    "precision": ("true", "commits"),
    "recall": ("true", "gestures"),
    "tar": ("true", "gestures"),
    "far": ("false", "gestures"),
    "rr": ("rejected", "gestures"),
    "last_frame_accuracy": ("last_frame_correct", "gestures"),
}
_METRIC_NAMES: dict[RecordingKind, tuple[str, ...]] = {
    "samples": ("tar", "far", "rr", "ndtod", "last_frame_accuracy"),
    "streams": ("f_measure", "precision", "recall", "ndtod", "false_per_minute"),
    "transcripts": ("f_measure", "precision", "recall", "label_error_rate", "false_per_minute"),
    "unlabelled": ("false_per_minute",),
}
_COUNT_NAMES: dict[RecordingKind, tuple[str, ...]] = {
    "samples": ("true", "false"),
    "streams": ("gestures", "true", "false", "minutes"),
    "transcripts": ("gestures", "true", "false", "minutes"),
    "unlabelled": ("false", "minutes"),
}


@dataclass(frozen=True)
class Summary:
    """The metrics of all recordings of one kind."""

    kind: RecordingKind
    totals: dict[str, float]
    """The sums of `_collect_counts`, rounded."""
    metrics: dict[str, Estimate]
    resampling_unit: str
    """The bootstrap's resampling unit: "writers" or "recordings"."""

    @property
    def heading(self) -> str:
        counts = self.totals
        if self.kind == "samples":
            return f"Samples: {counts['recordings']:,}"
        if self.kind == "unlabelled":
            return f"Unlabelled ink: {counts['minutes']:,.1f} minutes. False commits: {counts['false']:,}"
        sizes = f"{self.kind.capitalize()}: {counts['recordings']:,}. Gestures: {counts['gestures']:,}"
        return f"{sizes}. Commits: {counts['true']:,} true, {counts['false']:,} false"

    def to_dict(self) -> dict[str, Any]:
        values, intervals = {}, {}
        for name, estimate in self.metrics.items():
            values[name], interval = estimate.transform(lambda value: round(value, 2))
            intervals[name] = interval and list(interval)
        counts = {name: self.totals[name] for name in ("recordings", *_COUNT_NAMES[self.kind])}
        return {**values, **counts, "intervals": intervals, "resampled": self.resampling_unit}

    def to_text(self) -> str:
        lines = [self.heading, f"{'':25}95% interval, over {self.resampling_unit}"]
        for title, value, interval, description in self.format_metrics():
            lines.append(f"  {title:<14}{value:>7}  {interval:<16}{description}")
        return "\n".join(lines)

    def format_metrics(self) -> Iterator[tuple[str, str, str, str]]:
        """Yields each metric's title, value, interval and description, with the counts of a proportion."""
        for name, (value, interval) in self.metrics.items():
            title, unit, description = METRICS[name]
            counts = " of ".join(f"{self.totals[count]:,}" for count in _PROPORTIONS.get(name, ()))
            value_text = "none" if value is None else f"{value:.2f}{unit}"
            interval_text = "{:.1f} to {:.1f}".format(*interval) if interval else ""
            yield title, value_text, interval_text, f"{counts} {description}".lstrip()


def summarize_scores(scored_recordings: Sequence[ScoredRecording], has_frames: bool = True) -> Summary:
    """Aggregates recordings of one kind. `last_frame_accuracy` is included only if `has_frames`."""
    kind = get_recording_kind(scored_recordings[0].recording)
    writers = [scored.recording.writer for scored in scored_recordings]
    bootstrap = Bootstrap(list(map(_collect_counts, scored_recordings)), writers)
    names = [name for name in _METRIC_NAMES[kind] if has_frames or name != "last_frame_accuracy"]
    totals: dict[str, float] = {name: round(total) for name, total in bootstrap.totals.items()}
    totals["minutes"] = round(bootstrap.totals["minutes"], 2)
    metrics = {name: _estimate_metric(bootstrap, name) for name in names}
    return Summary(kind, totals, metrics, bootstrap.unit)


def _estimate_metric(bootstrap: Bootstrap, name: str) -> Estimate:
    match name:
        case "f_measure":  # monotonic in the Jaccard index, which is a proportion
            jaccard = bootstrap.estimate_proportion("true", "true_false_or_missed")
            return jaccard.transform(lambda percent: 200 * percent / (100 + percent))
        case "ndtod":
            return bootstrap.estimate_mean("completion", "true")
        case "label_error_rate":
            return bootstrap.estimate_mean("edits", "gestures")
        case "false_per_minute":
            return bootstrap.estimate_rate("false", "minutes")
    return bootstrap.estimate_proportion(*_PROPORTIONS[name])


def _collect_counts(scored: ScoredRecording) -> dict[str, float]:
    counts, (start, end) = scored.counts, scored.recording.time_span
    return {
        "recordings": 1,
        "true": counts.true,
        "false": counts.false,
        "gestures": counts.gestures,
        "completion": counts.completion_sum,
        "edits": sum(label != predicted for label, predicted in scored.label_pairs),
        "commits": counts.true + counts.false,
        "true_false_or_missed": counts.gestures + counts.false,
        "rejected": not scored.detections,
        "last_frame_correct": scored.replay_result.last_label == scored.recording.label,
        "minutes": (end - start) / 60_000,
    }
