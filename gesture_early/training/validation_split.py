"""Splits a dataset into training and validation data."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gesture_early.data.recording import Recording, crop_strokes
from gesture_early.data.splits import Splitter
from gesture_early.evaluation.quality_report.messages import format_labels
from gesture_early.training.dataset import Dataset
from gesture_early.utils.formatting import format_count

_MAX_VALIDATION_FRACTION = 0.45
_MIN_TRAIN_SAMPLES = 2  # of each class


@dataclass(frozen=True)
class DatasetSplit:
    train: Dataset
    """Excludes all validation data."""
    final: Dataset
    """For the last rounds: every sample, but only the training part of the background."""
    new_writer_samples: tuple[Recording, ...]
    """Validation samples by writers who are not in `train`."""
    known_writer_samples: tuple[Recording, ...]
    """The other validation samples."""
    reused_samples: tuple[Recording, ...]
    """The training samples of the classes that are too small to have validation samples."""
    background: tuple[Recording, ...]
    """Real background for calibration. It is never trained on."""

    def describe_validation(self) -> str:
        """Completes the sentence "This was measured on"."""
        parts = []
        if writers := {sample.writer for sample in self.new_writer_samples}:
            parts.append(format_count(len(writers), "held-back writer"))
        if sample_count := len(self.known_writer_samples):
            parts.append(f"distorted copies of {format_count(sample_count, 'held-back sample')}")
        if labels := sorted({str(sample.label) for sample in self.reused_samples}):
            classes = f" of {format_labels(*labels)}" if parts else ""
            reason = "as there are too few to hold back"
            parts.append(f"distorted copies of the training samples{classes}, {reason}")
        return ", and on ".join(parts)


def split_dataset(dataset: Dataset, validation_fraction: float, seed: int) -> DatasetSplit:
    splitter = Splitter(dataset.samples, seed, _MIN_TRAIN_SAMPLES)
    max_fraction = max(_MAX_VALIDATION_FRACTION, validation_fraction)
    split = splitter.split_by_fraction(validation_fraction, max_fraction)
    writers, labels = set(split.test_writers), {sample.label for sample in split.test}
    train_background, background = _split_background(dataset.background, writers, validation_fraction)
    return DatasetSplit(
        replace(dataset, samples=tuple(split.train), background=train_background),
        replace(dataset, background=train_background),
        tuple(sample for sample in split.test if sample.writer in writers),
        tuple(sample for sample in split.test if sample.writer not in writers),
        tuple(sample for sample in split.train if sample.label not in labels),
        background,
    )


def _split_background(
    recordings: Sequence[Recording], writers: Collection[str], validation_fraction: float
) -> tuple[tuple[Recording, ...], tuple[Recording, ...]]:
    """Holds out the last `validation_fraction` of the points, with the ink of `writers` ordered last.

    Recordings differ too much in length to be counted as samples are. At most one of them is cut in two.
    """
    if not recordings:
        return (), ()
    ordered = sorted(recordings, key=lambda recording: recording.writer in writers)
    ends = np.cumsum([sum(map(len, recording.strokes)) for recording in ordered])
    train_point_count = max(round((1 - validation_fraction) * ends[-1]), 1)
    index = int(np.searchsorted(ends, train_point_count))
    strokes = ordered[index].strokes
    split_time = np.sort(np.concatenate(strokes)[:, 2])[train_point_count - 1 - ends[index]]
    head = replace(ordered[index], strokes=crop_strokes(strokes, -np.inf, split_time))
    tail = replace(ordered[index], strokes=crop_strokes(strokes, np.nextafter(split_time, np.inf), np.inf))
    return _drop_empty([*ordered[:index], head]), _drop_empty([tail, *ordered[index + 1 :]])


def _drop_empty(recordings: Iterable[Recording]) -> tuple[Recording, ...]:
    return tuple(recording for recording in recordings if recording.strokes)
