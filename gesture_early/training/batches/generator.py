"""Generates training streams, joined and augmented anew for each batch. Does not import TensorFlow."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gesture_early.data.pointer_events import DOWN, IDLE, MOVE, PHASE, UP, EventTable, T
from gesture_early.data.streams import StreamJoiner, compute_box_center, measure_stroke_gaps
from gesture_early.models.targets import IGNORED
from gesture_early.runtime.layout import DURATION
from gesture_early.runtime.samplers.jit import estimate_step_count
from gesture_early.training.batches import timing
from gesture_early.training.batches.augmentation import distort_clip, sample_style
from gesture_early.training.batches.device_noise import generate_resting_contacts
from gesture_early.training.batches.labelling import label_steps
from gesture_early.training.batches.segments import NOT_POOLED, Segment, SegmentGenerator
from gesture_early.training.dataset import Dataset
from gesture_early.training.stream_config import StreamConfig

_MIN_LIFT_PROBABILITY = 0.12  # even an unbroken stream eventually ends
_LIFT_PROBABILITIES = {
    "unbroken": [_MIN_LIFT_PROBABILITY],
    "lifted": [1.0],
    "both": [_MIN_LIFT_PROBABILITY, _MIN_LIFT_PROBABILITY, 0.5, 1.0, 1.0],
}
_MIN_UNBROKEN_LOSS_WEIGHT = 3.0  # without a pointer-down, any part of the ink may match a gesture
_POINTER_DOWN_IDLE_FACTOR = 0.15  # relative to the idle probability after a pointer-up
_MIN_SCATTER = 0.01


class Batch(NamedTuple):
    """Each array has shape (batch, time, ...)."""

    steps: np.ndarray
    targets: np.ndarray
    pool_indices: np.ndarray
    """Index in the background pool of each step's clip, or -1."""
    times_ms: np.ndarray

    @classmethod
    def from_batches(cls, batches: Iterable[Batch]) -> Batch:
        return cls(*map(np.concatenate, zip(*batches, strict=True)))


class StreamGenerator:
    def __init__(self, dataset: Dataset, config: StreamConfig) -> None:
        self._config, self._dataset, self._background_class = config, dataset, len(dataset.labels)
        self._segments = SegmentGenerator(dataset, config)
        self._pause_ms = float(np.median(measure_stroke_gaps(dataset.samples) or [300.0]))

    def generate_mixed(self, count: int, pool_seeds: np.ndarray, rng: Generator) -> Batch:
        """Returns `count` streams of gestures mixed with the background clips that `pool_seeds` generate."""
        streams = []
        for _ in range(count):
            lift_probability = rng.choice(_LIFT_PROBABILITIES[self._config.join])
            segments = self._segments.iter_mixed(pool_seeds, lift_probability == _MIN_LIFT_PROBABILITY, rng)
            streams.append(self._build_stream(segments, lift_probability, rng))
        return Batch.from_batches(streams)

    def generate_background(self, count: int, kind: str, rng: Generator) -> Batch:
        """Returns `count` streams that contain only background of `kind`."""
        lift_probability = float(self._config.join == "lifted")
        streams = (self._segments.iter_background(kind, rng) for _ in range(count))
        return Batch.from_batches(self._build_stream(stream, lift_probability, rng) for stream in streams)

    def generate_isolated(self, sample_indices: Sequence[int], rng: Generator) -> Batch:
        """Returns one stream for each of `sample_indices`: that gesture, followed by an idle event."""
        gestures = (self._segments.augment_gesture(self._dataset.samples[i], rng) for i in sample_indices)
        streams = ([gesture._replace(idle_probability=1.0)] for gesture in gestures)
        return Batch.from_batches(self._build_stream(stream, 1.0, rng) for stream in streams)

    def _join_segments(
        self, candidates: Iterable[Segment], lift_probability: float, rng: Generator
    ) -> tuple[list[EventTable], list[Segment]]:
        """Joins `candidates` until they fill a stream. Returns the segments' events, and the segments."""
        augmentation, statistics = self._config.augmentation, self._config.statistics
        style = sample_style(augmentation, statistics.step_length, rng)
        scatter = 0.0
        if augmentation.off_centre_share:
            scatter = rng.uniform(0, 0.8) if rng.random() < augmentation.off_centre_share else _MIN_SCATTER
        joiner, expected_steps = StreamJoiner(), 0.0
        segments: list[Segment] = []
        for segment in candidates:
            # Pooled background is not rescaled: the gesture filter checked it at its original size.
            scale = max(style.scale, segment.min_scale) if segment.pool_index == NOT_POOLED else 1.0
            clip = distort_clip(segment.clip, augmentation, style._replace(scale=scale), rng)
            offset = complex(*rng.normal(0, scatter * statistics.length, 2))
            if scatter > _MIN_SCATTER and joiner.parts and rng.random() < 0.5:  # near the last point
                previous = joiner.parts[-1]
                offset = 0.3 * offset + complex(*previous[-1, :2]) - compute_box_center(previous)
            is_unbroken = segment.is_chained or rng.random() >= lift_probability
            joiner.append_clip(clip, is_unbroken, self._pause_ms, offset)
            if segment.pool_index != NOT_POOLED and joiner.parts[-1][0, PHASE] == MOVE:
                # Loss weights compensate for ink that is more common in apps than in training. Background
                # that continues from a gesture is not.
                follows_gesture = bool(segments) and segments[-1].final_class != self._background_class
                loss_weight = 1.0 if follows_gesture else max(segment.loss_weight, _MIN_UNBROKEN_LOSS_WEIGHT)
                segment = segment._replace(loss_weight=loss_weight)
            segments.append(segment)
            # The last segment only determines how the previous one ends.
            if expected_steps > self._config.length:
                break
            expected_steps += estimate_step_count(clip.events, statistics.step_length)
        parts = []
        for part, segment in zip(joiner.parts, segments, strict=True):
            rate = augmentation.idle_share if segment.idle_probability is None else segment.idle_probability
            is_idle = rng.random() < rate * (1 if part[-1, PHASE] == UP else _POINTER_DOWN_IDLE_FACTOR)
            parts.append(np.vstack([part, [[0, 0, part[-1, T], IDLE, 0]]]) if is_idle else part)
        return parts, segments

    def _build_stream(self, candidates: Iterable[Segment], lift_probability: float, rng: Generator) -> Batch:
        """Joins, resamples, times and labels `candidates`. Returns a batch of one stream."""
        config = self._config
        parts, segments = self._join_segments(candidates, lift_probability, rng)
        events, sizes = np.concatenate(parts), [len(part) for part in parts]
        # Segments have odd ids; even ids are for resting-contact events between segments.
        segment_ids, starts = np.repeat(2 * np.arange(len(parts)) + 1, sizes), np.cumsum(sizes) - sizes
        if rng.random() < config.augmentation.resting_share:
            starts = starts[events[starts, PHASE] == DOWN]
            rows, resting = generate_resting_contacts(events, starts, config.statistics.length / 2, rng)
            events = np.insert(events, rows, resting, axis=0)
            segment_ids = np.insert(segment_ids, rows, segment_ids[rows] - np.isin(rows, starts))
        steps, event_rows = config.sample_steps(events)
        unique_ids, segment_ids = np.unique(segment_ids[event_rows], return_inverse=True)
        filler = self._segments.make_background(segments[0].clip)
        segments = [segments[index // 2] if index % 2 else filler for index in unique_ids.tolist()]
        if config.timing_model:
            steps[:, DURATION] = self._sample_durations(steps, segment_ids, segments, rng)
        is_up, is_idle = steps[:, UP] > 0, events[event_rows, PHASE] == IDLE
        background_class, final_class_steps = self._background_class, config.final_class_steps
        targets = label_steps(segment_ids, is_up, is_idle, segments, background_class, final_class_steps)
        pool_indices = np.array([segment.pool_index for segment in segments])[segment_ids]
        return Batch(
            fit_to_length(steps, config.length, 0),
            fit_to_length(targets, config.length, IGNORED),
            fit_to_length(pool_indices, config.length, NOT_POOLED),
            fit_to_length(events[event_rows, T], config.length, events[-1, T]),
        )

    def _sample_durations(
        self, steps: np.ndarray, segment_ids: np.ndarray, segments: list[Segment], rng: Generator
    ) -> np.ndarray:
        """Returns step durations in ms. Some real ink is retimed too, so timing can't identify background."""
        augmentation, durations = self._config.augmentation, steps[:, DURATION]
        if self._segments.has_background and (timing_model := self._config.timing_model):
            is_gesture = np.array([segment.label != self._background_class for segment in segments])
            is_synthetic = np.array([segment.clip.is_synthetic for segment in segments])
            is_retimed = is_synthetic | (rng.random(len(segments)) < augmentation.retimed_share)
            modelled = timing_model.sample_durations(steps, segment_ids, rng)
            rests = timing_model.sample_rests(steps, segment_ids, is_gesture, is_synthetic, rng)
            durations = np.maximum(np.where(is_retimed[segment_ids], modelled, durations), rests)
        move_durations = timing.perturb_speed(durations, augmentation, rng)
        contact_durations = timing.perturb_contact_durations(steps, rng)
        durations = np.where(steps[:, MOVE] > 0, move_durations, contact_durations)
        return timing.simulate_device_clock(durations, steps, augmentation, rng)


def fit_to_length(values: np.ndarray, length: int, fill_value: float) -> np.ndarray:
    """Pads or truncates `values`, (time, ...), to a batch of shape (1, length, ...)."""
    padded = np.full((1, length, *values.shape[1:]), fill_value, values.dtype)
    padded[0, : len(values)] = values[:length]
    return padded
