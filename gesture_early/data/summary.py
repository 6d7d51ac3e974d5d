"""Per-class statistics of a set of recordings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from gesture_early.data.geometry import measure_total_length
from gesture_early.data.recording import Recording, extract_gestures
from gesture_early.data.splits import find_duplicates
from gesture_early.utils.formatting import escape_label, format_count
from gesture_early.utils.sequences import group_by


@dataclass(frozen=True)
class ClassSummary:
    """Counts for one class, then the medians of its examples."""

    label: str
    examples: int
    writers: int
    strokes: float | None
    """None, like the other medians, for a class that occurs only in transcripts."""
    points: float | None
    ink: float | None
    duration_ms: float | None
    """Also None if the files have no timestamps."""


@dataclass(frozen=True)
class Summary:
    recordings: int
    samples: int
    streams: int
    unlabelled: int
    writers: int
    duplicates: int
    classes: list[ClassSummary]
    transcribed: int
    """The number of streams that have a transcript instead of bounds."""


def group_examples_by_class(recordings: Sequence[Recording]) -> dict[str, list[Recording]]:
    """Returns the samples and the gestures extracted from streams, by label in sorted order."""
    examples = [example for recording in recordings for example in (recording, *extract_gestures(recording))]
    labelled = [example for example in examples if example.label is not None]
    return dict(sorted(group_by(labelled, lambda example: str(example.label)).items()))


def summarize_recordings(recordings: Sequence[Recording]) -> Summary:
    samples = sum(recording.label is not None for recording in recordings)
    unlabelled = sum(recording.is_unlabelled for recording in recordings)
    examples, transcribed_in = group_examples_by_class(recordings), defaultdict(list)
    for recording in recordings:
        for label in recording.transcript or ():
            transcribed_in[label].append(recording)
    labels = sorted({*examples, *transcribed_in})
    return Summary(
        recordings=len(recordings),
        samples=samples,
        streams=len(recordings) - samples - unlabelled,
        unlabelled=unlabelled,
        writers=_count_writers(recordings),
        duplicates=sum(find_duplicates(recordings)),
        classes=[_summarize_class(label, examples.get(label, []), transcribed_in[label]) for label in labels],
        transcribed=sum(recording.transcript is not None for recording in recordings),
    )


def format_summary(summary: Summary) -> str:
    """Formats the totals and a table of the classes for a terminal."""
    transcribed = f" ({summary.transcribed:,} with only a transcript)" if summary.transcribed else ""
    lines = [
        f"{format_count(summary.recordings, 'recording')}: {format_count(summary.samples, 'sample')}, "
        f"{format_count(summary.streams, 'labelled stream')}{transcribed}, {summary.unlabelled:,} unlabelled",
        f"{format_count(len(summary.classes), 'class')}, {format_count(summary.writers, 'writer')}, "
        f"{format_count(summary.duplicates, 'exact duplicate')}",
    ]
    if summary.classes:
        rows: list[tuple[str, ...]] = [("class", "examples", "writers", "strokes", "points", "ink", "ms")]
        for entry in summary.classes:
            medians = map(_format_median, (entry.strokes, entry.points, entry.ink, entry.duration_ms))
            rows.append((escape_label(entry.label), f"{entry.examples:,}", f"{entry.writers:,}", *medians))
        label_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines.append("")
        for label, *cells in rows:
            lines.append("  ".join([label.ljust(label_width), *map(str.rjust, cells, widths, strict=True)]))
        lines += ["", "Strokes, points, ink and ms are medians."]
    return "\n".join(lines)


def _format_median(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _compute_median(values: list[float]) -> float | None:
    return median(values) if values else None


def _count_writers(recordings: Sequence[Recording]) -> int:
    return len({recording.writer for recording in recordings} - {None})


def _summarize_class(label: str, examples: list[Recording], transcribed_in: list[Recording]) -> ClassSummary:
    """`transcribed_in` lists a stream once for each occurrence of `label` in its transcript."""
    spans = [example.time_span for example in examples if example.timed and example.strokes]
    return ClassSummary(
        label=label,
        examples=len(examples) + len(transcribed_in),
        writers=_count_writers(examples + transcribed_in),
        strokes=_compute_median([len(example.strokes) for example in examples]),
        points=_compute_median([sum(map(len, example.strokes)) for example in examples]),
        ink=_compute_median([measure_total_length(example.strokes) for example in examples]),
        duration_ms=_compute_median([end - start for start, end in spans]),
    )
