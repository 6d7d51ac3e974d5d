"""Splits recordings for training and testing, so that the test predicts the accuracy for new writers."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

import numpy as np

from gesture_early.data.recording import Recording
from gesture_early.errors import InputError
from gesture_early.utils.formatting import escape_label, format_count
from gesture_early.utils.sequences import group_by

_DEFAULT_FOLD_COUNT = 5
_MAX_WRITERS_LISTED = 10

_logger = logging.getLogger(__name__)


class Split(NamedTuple):
    """Both parts keep the input order."""

    train: list[Recording]
    test: list[Recording]

    @property
    def test_writers(self) -> list[str]:
        """The named writers of the test part who have no recording in the training part."""
        return sorted({r.writer for r in self.test if r.writer} - {r.writer for r in self.train})

    def describe_test(self) -> str:
        """For example "2 writers (ann, bo) and 6 recordings by writers who are also in training"."""
        writers = self.test_writers
        names = ", ".join(map(escape_label, writers[:_MAX_WRITERS_LISTED]))
        names += ", ..." * (len(writers) > _MAX_WRITERS_LISTED)
        parts = [f"{format_count(len(writers), 'writer')} ({names})"] if writers else []
        if other_count := sum(recording.writer not in writers for recording in self.test):
            parts.append(f"{format_count(other_count, 'recording')} by writers who are also in training")
        return " and ".join(parts)


class Splitter:
    """Holds out whole writers, and splits by recording whatever those writers don't cover.

    That is the recordings with no writer, and the classes that no held-out writer drew. Every class keeps
    `min_train_count` samples in training, or all of them if it has fewer. Exact duplicates are in neither
    part, unless `keep_duplicates`.
    """

    def __init__(
        self,
        recordings: Sequence[Recording],
        seed: int,
        min_train_count: int = 1,
        keep_duplicates: bool = False,
    ) -> None:
        self._recordings = list(recordings) if keep_duplicates else remove_duplicates(recordings)
        self._seed, self._min_train_count = seed, min_train_count
        self._class_counts = _count_classes(self._recordings)
        # Only the writers who can be held out are kept, in random order.
        by_writer = group_by(self._recordings, lambda recording: recording.writer)
        names = sorted(filter(None, by_writer))
        groups = (by_writer[names[index]] for index in np.random.default_rng(seed).permutation(len(names)))
        self._by_writer = [group for group in groups if self._reserve_group(group, self._class_counts.copy())]

    def split_by_fraction(self, test_fraction: float, max_test_fraction: float = 1.0) -> Split:
        """Skips a writer who would take the test part past `max_test_fraction`. That part may be empty."""
        test: list[Recording] = []
        total_count, train_counts = len(self._recordings), self._class_counts.copy()
        for group in self._by_writer:
            is_closer = not test or len(test) + len(group) / 2 < test_fraction * total_count
            fits = len(test) + len(group) <= max_test_fraction * total_count
            if is_closer and fits and self._reserve_group(group, train_counts):
                test += group
        for stratum in self._list_strata(test):
            count = min(max(round(test_fraction * len(stratum)), 1), len(stratum) - 1)
            test += [member for member in stratum[:count] if self._reserve_group([member], train_counts)]
        return self._make_split(test)

    def make_folds(self, fold_count: int | None = None) -> list[Split]:
        """Splits whose test parts are disjoint. The default count is 5, or the number of writers if less."""
        writer_groups = self._by_writer if len(self._by_writer) > 1 else []
        strata = self._list_strata([recording for group in writer_groups for recording in group])
        groups = writer_groups + [[recording] for stratum in strata for recording in stratum]
        unit, unit_count = ("writer", len(writer_groups)) if writer_groups else ("recording", len(groups))
        if fold_count is None:
            fold_count = max(min(_DEFAULT_FOLD_COUNT, unit_count), 2)
        if fold_count < 2:
            raise InputError(f"folds must be 2 or more, got {fold_count}")
        if fold_count > unit_count:
            available = f"{format_count(unit_count, unit)} that can be held out"
            raise InputError(f"{fold_count} folds need as many {unit}s, and the data has {available}")
        splits = []
        for index in range(fold_count):
            train_counts = self._class_counts.copy()
            test = [group for group in groups[index::fold_count] if self._reserve_group(group, train_counts)]
            if not test:
                message = f"{fold_count} folds need more samples of each class: fold {index + 1} is empty"
                raise InputError(message)
            splits.append(self._make_split(chain(*test)))
        return splits

    def _reserve_group(self, group: Sequence[Recording], train_counts: Counter[str]) -> bool:
        """Subtracts `group` from `train_counts` and returns True, unless too few would remain in training."""
        counts = _count_classes(group)
        leaves_too_few = any(train_counts[label] - counts[label] < self._min_train_count for label in counts)
        if leaves_too_few or len(group) == len(self._recordings):
            return False
        train_counts.subtract(counts)
        return True

    def _list_strata(self, by_test_writers: Collection[Recording]) -> list[list[Recording]]:
        """The recordings that `by_test_writers` doesn't cover, shuffled, in one list for each label."""
        covered_labels = _count_classes(by_test_writers).keys()
        strata = defaultdict(list)
        for recording in self._recordings:
            if not (by_test_writers and recording.writer and covered_labels >= set(_list_labels(recording))):
                strata[recording.label, recording.is_unlabelled].append(recording)
        rng = np.random.default_rng(self._seed)
        return [[stratum[index] for index in rng.permutation(len(stratum))] for stratum in strata.values()]

    def _make_split(self, test: Iterable[Recording]) -> Split:
        members, split = set(test), Split([], [])
        for recording in self._recordings:
            (split.test if recording in members else split.train).append(recording)
        return split


def find_duplicates(recordings: Sequence[Recording]) -> list[bool]:
    """For each recording, whether an earlier one has the same labels, points and times, whoever wrote it."""
    seen = set()
    is_duplicate = []
    for recording in recordings:
        digest = blake2b(b"|".join(stroke.tobytes() for stroke in recording.strokes), digest_size=16).digest()
        key = (recording.label, recording.gestures, recording.transcript, digest)
        is_duplicate.append(key in seen)
        seen.add(key)
    return is_duplicate


def remove_duplicates(recordings: Sequence[Recording]) -> list[Recording]:
    """Keeps the first of each set of exact copies, as a copy on both sides of a split biases the test."""
    is_duplicate = find_duplicates(recordings)
    if any(is_duplicate):
        source = recordings[is_duplicate.index(True)].source
        _logger.info("Found %s, the first at %s", format_count(sum(is_duplicate), "exact duplicate"), source)
    return [recording for recording, is_copy in zip(recordings, is_duplicate, strict=True) if not is_copy]


def _list_labels(recording: Recording) -> list[str]:
    if recording.label is not None:
        return [recording.label]
    return [*(gesture.label for gesture in recording.gestures or ()), *(recording.transcript or ())]


def _count_classes(recordings: Iterable[Recording]) -> Counter[str]:
    return Counter(label for recording in recordings for label in _list_labels(recording))
