"""Groups recordings into gesture samples and background."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gesture_early.data.contacts import estimate_typical_size
from gesture_early.data.geometry import measure_box_size
from gesture_early.data.recording import Recording, crop_strokes, extract_gestures
from gesture_early.data.splits import remove_duplicates
from gesture_early.errors import InputError
from gesture_early.utils.sequences import group_by

MAX_CLASSES = 1000
_MAX_FRAGMENT_POINTS = 2
_MIN_GAP_FRACTION = 0.01
_IDLE_RANGE_MS = (750.0, 2000.0)


@dataclass(frozen=True)
class Dataset:
    labels: tuple[str, ...]
    samples: tuple[Recording, ...]
    background: tuple[Recording, ...]
    """Real non-gesture ink."""
    streams: tuple[Recording, ...] = ()
    """The labelled streams from which samples and background were extracted."""

    @cached_property
    def classes(self) -> list[list[Recording]]:
        """The samples of each label, in the order of `labels`."""
        by_label = group_by(self.samples, lambda sample: sample.label)
        return [by_label.get(label, []) for label in self.labels]

    @cached_property
    def relative_sizes(self) -> dict[Recording, float]:
        """Each sample's box size / its class's typical size, clipped to [0.5, 2]; 1 if the size is 0."""
        ratios: dict[Recording, float] = {}
        for samples in self.classes:
            sizes = {sample: measure_box_size(sample.strokes) for sample in samples}
            typical = estimate_typical_size(list(sizes.values()))
            ratios |= {s: min(max(size / typical, 0.5), 2.0) if size else 1.0 for s, size in sizes.items()}
        return ratios

    @cached_property
    def idle_ms(self) -> float:
        """Idle timeout: 1.5 times the 97th percentile of the samples' longest gaps, within _IDLE_RANGE_MS."""
        times = (np.sort(np.concatenate([stroke[:, 2] for stroke in s.strokes])) for s in self.samples)
        max_gaps_ms = [np.diff(time).max(initial=0) for time in times]
        return float(np.clip(round(1.5 * np.percentile(max_gaps_ms, 97)), *_IDLE_RANGE_MS))


def build_dataset(recordings: Iterable[Recording], background: Iterable[Recording] = ()) -> Dataset:
    """Labelled streams supply both samples and background. Raises InputError for untrainable data."""
    samples: list[Recording] = []
    streams: list[Recording] = []
    for recording in recordings:
        if recording.gestures is not None:
            streams.append(recording)
            samples += extract_gestures(recording)
        elif recording.label is not None:
            samples.append(recording)
        else:
            raise InputError(
                f"{recording.source}: this recording has neither `label` nor `gestures`. "
                "Pass non-gesture ink with --background."
            )
    labels = tuple(sorted({str(sample.label) for sample in samples}))
    negatives = remove_duplicates(_extract_gaps(streams) + collect_background(background, labels))
    for sample in samples:
        if not sample.strokes:
            raise InputError(f"{sample.source}: the sample of {sample.label!r} has no strokes")
    if not labels:
        raise InputError("the data contains no labelled gesture; training requires 2 or more classes")
    source, label = samples[0].source, labels[0]
    if len(labels) == 1:
        raise InputError(f"{source}: the data has a single class, {label!r}. Training requires 2 or more.")
    if len(labels) > MAX_CLASSES:
        raise InputError(f"{source}: the data has {len(labels)} classes, and the limit is {MAX_CLASSES}")
    return Dataset(labels, tuple(remove_duplicates(samples)), tuple(negatives), tuple(streams))


def collect_background(recordings: Iterable[Recording], labels: Collection[str]) -> list[Recording]:
    """Returns the ink outside gesture bounds. Raises InputError if a recording has one of `labels`."""
    background = []
    for recording in recordings:
        source = recording.source
        for label in (recording.label, *(recording.transcript or ())):
            if label in labels:
                raise InputError(f"{source}: {label!r} is a gesture class, so it can't be background")
        background += _extract_background(recording)
    return background


def _extract_gaps(streams: Sequence[Recording]) -> list[Recording]:
    """Returns the ink between gestures, or [] if it is so little that it is probably label noise.

    Any background at all makes a model more conservative.
    """
    gaps = [gap for stream in streams for gap in _extract_background(stream)]
    gap_points, total_points = (sum(len(s) for r in part for s in r.strokes) for part in (gaps, streams))
    return gaps if gap_points > _MIN_GAP_FRACTION * total_points else []


def _extract_background(stream: Recording) -> list[Recording]:
    gaps, start = [], -np.inf
    for gesture in sorted(stream.gestures or (), key=lambda gesture: gesture.start):
        gaps.append((start, np.nextafter(gesture.start, -np.inf)))
        start = max(start, np.nextafter(gesture.end, np.inf))
    parts = [crop_strokes(stream.strokes, *gap) for gap in [*gaps, (start, np.inf)]]
    if gaps:  # drop the fragments left by bounds that miss a point or two
        parts = [strokes for strokes in parts if sum(map(len, strokes)) > _MAX_FRAGMENT_POINTS]
    return [Recording(strokes, writer=stream.writer, source=stream.source) for strokes in parts if strokes]
