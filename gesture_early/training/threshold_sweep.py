"""Scores a network at every candidate threshold, with the runtime's event decoder and `evaluate`'s scorer."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from gesture_early.data.pointer_events import IDLE, MOVE
from gesture_early.data.recording import Gesture, Recording
from gesture_early.evaluation.cumulative_measure import CumulativeMeasure
from gesture_early.evaluation.metrics import DetectionCounts
from gesture_early.evaluation.replay import ReplayResult
from gesture_early.evaluation.scoring import Protocol, ScoredRecording, list_matched_gestures, score_recording
from gesture_early.models.network import GestureNetwork
from gesture_early.models.targets import AGE, CLASS, IGNORED
from gesture_early.runtime import layout
from gesture_early.runtime.event_decoder import decode_sequence
from gesture_early.runtime.events import Event
from gesture_early.training.batches.generator import Batch
from gesture_early.training.validation_results import NO_PREDICTION, FalseCommits, SamplePredictions

_PREDICT_BATCH_SIZE, _DECIDE_BATCH_SIZE = 8, 64  # fixed shapes are compiled only once


class _Predictions(NamedTuple):
    """Network outputs and per-step metadata, each (batch, time, ...). Omits the steps, which may be large."""

    heads: dict[str, np.ndarray]
    headers: np.ndarray
    targets: np.ndarray
    times_ms: np.ndarray


class ThresholdSweep:
    """In the events and recordings here, a time is a step index."""

    def __init__(self, network: GestureNetwork, thresholds: Sequence[float]) -> None:
        self.thresholds, self._manifest, self._labels = thresholds, network.manifest, network.manifest.labels
        self._predict = tf.function(
            lambda steps: network(steps, training=False), autograph=False, jit_compile=network.uses_xla
        )
        self._decide = tf.function(network.decode_sequences, autograph=False, jit_compile=True)

    def count_detections(self, batches: Iterable[Batch]) -> tuple[list[DetectionCounts], float]:
        """Returns the detection counts of mixed streams at each threshold, and the total minutes."""
        predictions, recordings, minutes = self._predict_batches(batches), [], 0.0
        for headers, targets, times_ms in zip(*predictions[1:], strict=True):
            starts = np.flatnonzero((targets[:, AGE] == 1) & (targets[:, CLASS] != IGNORED)).tolist()
            segments = ((targets[start, CLASS], start, stop - 1) for start, stop in pairwise(starts))
            gestures = [Gesture(self._labels[k], *span) for k, *span in segments if k < len(self._labels)]
            step_count = max(starts[-1], 1)  # the last segment is truncated, so it isn't scored
            recordings.append(Recording((_make_stroke(headers[:step_count]),), gestures=tuple(gestures)))
            minutes += float(times_ms[step_count - 1] - times_ms[0]) / 60_000
        results = self._score_recordings(predictions, recordings, Protocol())
        return [sum((scored.counts for scored in result), DetectionCounts()) for result in results], minutes

    def predict_samples(self, batches: Iterable[Batch]) -> SamplePredictions:
        """Returns the final label at each threshold, for streams that contain one gesture each."""
        predictions = self._predict_batches(batches)
        step_classes = predictions.targets[..., CLASS]
        classes, step_counts = step_classes[:, 0], (step_classes != IGNORED).sum(axis=1)
        samples = [
            Recording((_make_stroke(headers[:step_count]),), self._labels[index])
            for headers, step_count, index in zip(predictions.headers, step_counts, classes, strict=True)
        ]
        index_by_label = {None: NO_PREDICTION} | {label: index for index, label in enumerate(self._labels)}
        predicted_labels, completions = [], []
        for result in self._score_recordings(predictions, samples, Protocol(final=True)):
            gestures = list_matched_gestures(result)
            predicted_labels.append([index_by_label[gesture.predicted_label] for gesture in gestures])
            completions.append([gesture.completion for gesture in gestures])
        return SamplePredictions(classes, np.array(predicted_labels), np.array(completions))

    def count_false_commits(self, batches: Iterable[Batch]) -> FalseCommits:
        """Counts the commits by threshold and label, on streams that contain only background."""
        predictions = self._predict_batches(batches)
        minutes = float(np.ptp(predictions.times_ms, axis=1).sum() / 60_000)
        counts = np.zeros((len(self.thresholds), len(self._labels)), np.int64)
        for threshold_counts, threshold in zip(counts, self.thresholds, strict=True):
            streams = self._decode_streams(predictions, threshold)
            for events, targets in zip(streams, predictions.targets, strict=True):
                for event in events:
                    if event.type == "commit" and targets[int(event.t), CLASS] != IGNORED:
                        threshold_counts[self._labels.index(event.label)] += 1
            if not threshold_counts.any():
                break
            # A stream without commits has none at any higher threshold either.
            predictions = _select_rows(predictions, np.array(list(map(bool, streams))))
        return FalseCommits(minutes, counts)

    def _score_recordings(
        self, predictions: _Predictions, recordings: Sequence[Recording], protocol: Protocol
    ) -> Iterator[list[ScoredRecording]]:
        """Yields the scores at each threshold. `recordings` has the ground truth of each stream."""
        measures = [CumulativeMeasure.from_strokes(recording.strokes) for recording in recordings]
        for threshold in self.thresholds:
            scores, streams = [], self._decode_streams(predictions, threshold)
            for recording, measure, events in zip(recordings, measures, streams, strict=True):
                result = ReplayResult([event for event in events if event.t <= measure.times[-1]])
                scores.append(score_recording(recording, result, protocol, measure))
            yield scores

    def _predict_batches(self, batches: Iterable[Batch]) -> _Predictions:
        parts = []
        for batch in batches:
            heads = _call_in_chunks(self._predict, [batch.steps], _PREDICT_BATCH_SIZE)
            headers = batch.steps[..., : layout.HEADER_SIZE].copy()
            parts.append(_Predictions(heads, headers, batch.targets, batch.times_ms))
        return tf.nest.map_structure(lambda *arrays: np.concatenate(arrays), *parts)

    def _decode_streams(self, predictions: _Predictions, threshold: float) -> list[list[Event]]:
        """Runs the commit rule at `threshold`, and returns each stream's events."""
        predictions.headers[..., layout.THRESHOLD] = threshold
        outputs = _call_in_chunks(self._decide, [predictions.heads, predictions.headers], _DECIDE_BATCH_SIZE)
        streams = zip(outputs, predictions.headers[..., IDLE], strict=True)
        return [decode_sequence(self._manifest, rows, range(len(rows)), is_idle) for rows, is_idle in streams]


def _make_stroke(headers: np.ndarray) -> np.ndarray:
    """Returns a straight stroke with one point per step, whose arc length counts the move steps."""
    return np.column_stack([np.cumsum(headers[:, MOVE]), np.zeros(len(headers)), np.arange(len(headers))])


def _select_rows(arrays: Any, selection: np.ndarray) -> Any:
    return tf.nest.map_structure(lambda array: array[selection], arrays)


def _call_in_chunks(function: Callable[..., Any], arguments: list[Any], chunk_size: int) -> Any:
    """Calls `function` on exactly `chunk_size` rows at a time, and concatenates the results."""
    row_count = len(tf.nest.flatten(arguments)[0])
    chunks = np.arange(math.ceil(row_count / chunk_size) * chunk_size).reshape(-1, chunk_size) % row_count
    results = [function(*_select_rows(arguments, rows)) for rows in chunks]
    return tf.nest.map_structure(lambda *parts: np.concatenate(parts)[:row_count], *results)
