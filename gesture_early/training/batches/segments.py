"""Samples the segments of a training stream: gestures, aborted gestures and background."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gesture_early.data.contacts import count_contacts, is_long_press, is_tap
from gesture_early.data.geometry import measure_total_length
from gesture_early.data.recording import Recording, Stroke
from gesture_early.data.streams import Clip, make_clip
from gesture_early.training.batches.augmentation import perturb_ends, reorder_strokes, shift_contacts
from gesture_early.training.batches.stroke_order import find_order_sensitive_classes
from gesture_early.training.dataset import Dataset
from gesture_early.training.negatives.generator import BackgroundGenerator
from gesture_early.training.negatives.gesture_filter import is_swipe
from gesture_early.training.negatives.near_misses import add_deceleration, extract_prefix
from gesture_early.training.negatives.synthetic import insert_idle_events
from gesture_early.training.stream_config import StreamConfig

NOT_POOLED = -1
_FALSE_START_PROBABILITY = 0.1
_DECELERATION_PROBABILITY = 0.4  # aborting also slows the hand, so slowing must not imply completion
# One level per stream, so that the network learns to infer the background prior from recent ink.
_BACKGROUND_PROBABILITIES = (0.05, 0.6, 0.9)
_REAL_BACKGROUND_PROBABILITIES = (0.1, 0.9, 0.9)  # apps with real background have a lot of it
_ABORT_FACTORS = (0.4, 1.6, 1.6)  # users who chain gestures rarely abort one
_GESTURE_NEXT_PROBABILITY = 0.4  # at every level, a gesture may directly follow background
_MAX_POOL_DRAWS = 4
_CLIP_CACHE_SIZE = 8192


class Segment(NamedTuple):
    """One gesture or one background clip in a stream."""

    clip: Clip
    label: int
    final_class: int
    """The class once the segment is complete: background for an aborted gesture."""
    pool_index: int = NOT_POOLED
    is_chained: bool = False
    idle_probability: float | None = None
    """Probability of an idle event after the segment. None uses the augmentation's."""
    is_scribble: bool = False
    """Whether the segment is a scribble that cancels the previous gesture."""
    completion: float = 1.0
    """Fraction of the gesture's path that the segment contains."""
    loss_weight: float = 1.0
    """Cost of a false commit in the segment, relative to a misclassified gesture."""
    min_scale: float = 0.0
    """Scale below which the gesture would be too small to count as one."""


class SegmentGenerator:
    def __init__(self, dataset: Dataset, config: StreamConfig) -> None:
        self._dataset, self._augmentation = dataset, config.augmentation
        self._tap_size = config.gesture_filter.tap_size
        self._generator = BackgroundGenerator(dataset, config)
        self._get_pool_clip = lru_cache(_CLIP_CACHE_SIZE)(self._generator.generate_clip)
        self.has_background = config.synthesises_background or bool(dataset.background)
        self.make_background = partial(Segment, label=len(dataset.labels), final_class=len(dataset.labels))
        self._labels = {s: label for label, samples in enumerate(dataset.classes) for s in samples}
        self._clips = {s: make_clip(s.strokes, self._tap_size) for s in dataset.samples}
        self._multi_touch = {sample for sample in self._clips if count_contacts(sample.strokes) > 1}
        presses = (sample for sample in dataset.samples if is_long_press(sample.strokes))
        self._long_presses = {sample for sample in presses if is_tap(sample.strokes, self._tap_size)}
        # Without pointer-ups around it, a swipe is identical to a side of a square or part of a drag.
        isolate_swipes = self.has_background and config.join == "both"
        self._isolated_classes: set[int] = set()
        for label, samples in enumerate(dataset.classes):
            if isolate_swipes and samples and np.mean([is_swipe(s.strokes) for s in samples]) > 0.5:
                self._isolated_classes.add(label)
        is_reordered = bool(config.augmentation.reorder_share)
        self._order_sensitive = find_order_sensitive_classes(dataset.classes) if is_reordered else set()

    def iter_background(self, kind: str, rng: Generator) -> Iterator[Segment]:
        """Yields an infinite sequence of background of `kind`."""
        while True:
            clip = self._generator.generate_clip([int(rng.integers(2**62))], kind).clip
            yield self.make_background(clip, pool_index=0)

    def iter_mixed(self, pool_seeds: np.ndarray, is_unbroken: bool, rng: Generator) -> Iterator[Segment]:
        """Yields an infinite random sequence of gestures, aborted gestures and pooled background."""
        levels = _REAL_BACKGROUND_PROBABILITIES if self._dataset.background else _BACKGROUND_PROBABILITIES
        level = rng.integers(len(levels))
        background_probability, is_gesture_due = levels[level], False
        abort_probability = self._augmentation.broken_off_share * _ABORT_FACTORS[level]
        while True:
            sample = self._generator.choose_sample(rng)
            is_background = not is_gesture_due and rng.random() < background_probability
            is_gesture_due = is_background and rng.random() < _GESTURE_NEXT_PROBABILITY
            if self.has_background and is_background:
                yield from self._iter_pooled(sample, pool_seeds, is_unbroken, rng)
            elif rng.random() < abort_probability:
                yield from self._iter_aborted(sample, rng)
            else:
                yield self.augment_gesture(sample, rng)

    def augment_gesture(self, sample: Recording, rng: Generator) -> Segment:
        """Returns `sample` as a segment, with at most one stroke-level augmentation."""
        augmentation, clip, label = self._augmentation, self._clips[sample], self._labels[sample]
        if sample in self._long_presses and rng.random() < augmentation.longer_press_share:
            # Without jitter (e.g. a mouse), the idle timeout may expire before the pointer-up.
            ends = [tap[[0, -1]] + [[0, 0, 0], [0, 0, rng.exponential(1000)]] for tap in sample.strokes]
            clip = make_clip(ends, np.inf) if count_contacts(sample.strokes) == len(ends) else clip
            clip = insert_idle_events(clip, self._dataset.idle_ms) if rng.random() < 0.5 else clip
        elif sample in self._multi_touch:
            if rng.random() < augmentation.stagger_share:
                clip = make_clip(shift_contacts(sample.strokes, augmentation.finger_lag, rng))
        elif len(sample.strokes) > 1:
            if sample.label not in self._order_sensitive and rng.random() < augmentation.reorder_share:
                clip = make_clip(reorder_strokes(sample.strokes, rng), self._tap_size)
        elif clip.can_join_unbroken and rng.random() < augmentation.loose_end_share:
            clip = make_clip([perturb_ends(sample.strokes[0], rng)])
        if label in self._isolated_classes:
            clip = replace(clip, can_join_unbroken=False)
        min_scale = augmentation.smallest_size / self._dataset.relative_sizes[sample]
        return Segment(clip, label, label, min_scale=min_scale)

    def _iter_pooled(
        self, sample: Recording, pool_seeds: np.ndarray, is_unbroken: bool, rng: Generator
    ) -> Iterator[Segment]:
        # In streams with few pointer-ups, prefer background that can be chained.
        for index in rng.integers(len(pool_seeds), size=_MAX_POOL_DRAWS).tolist():
            clip, loss_weight = self._get_pool_clip(tuple(pool_seeds[index].tolist()))
            if clip.can_join_unbroken or not is_unbroken:
                break
        # Background may start with a gesture's prefix. These are not pooled: as hard negatives they would
        # displace all other clips.
        start = None
        if clip.can_join_unbroken and rng.random() < _FALSE_START_PROBABILITY:
            start = self._extract_prefix(sample, rng.uniform(0.15, 0.5))
        if start:
            yield self.make_background(make_clip(start), idle_probability=0.0)
        yield self.make_background(clip, pool_index=index, is_chained=bool(start), loss_weight=loss_weight)

    def _iter_aborted(self, sample: Recording, rng: Generator) -> Iterator[Segment]:
        """Yields a gesture prefix and its ending, where a commit is valid but must be cancelled."""
        abort_kind = rng.choice(["abandoned", "scribbled out", "other ending"], p=(0.25, 0.4, 0.35))
        fraction = rng.uniform(0.25, 1.1 if abort_kind == "scribbled out" else 0.75)
        prefix = self._extract_prefix(sample, fraction) if fraction < 0.9 else None
        label, is_single_touch = self._labels[sample], sample not in self._multi_touch
        if abort_kind == "abandoned" and len(sample.strokes) > 1 and is_single_touch and rng.random() < 0.6:
            prefix = sample.strokes[: rng.integers(1, len(sample.strokes))]
        if prefix:
            if is_single_touch and rng.random() < _DECELERATION_PROBABILITY:
                prefix = add_deceleration(prefix, rng)
            clip = make_clip(prefix)
            start = self.make_background(clip, label=label, idle_probability=0.0, completion=fraction)
        elif fraction >= 0.9 and self._clips[sample].can_join_unbroken:
            # Include complete gestures: a scribble's first sweep often matches the gesture's ending.
            start = Segment(self._clips[sample], label, label, idle_probability=0.0)
        else:
            return
        if abort_kind == "scribbled out" and start.clip.can_join_unbroken:
            if scribble := self._generator.generate_scribble(rng):
                yield start
                yield self.make_background(scribble, is_chained=True, is_scribble=True)
        elif prefix and abort_kind == "other ending" and start.clip.can_join_unbroken:
            length = (1 - fraction) * measure_total_length(sample.strokes)
            if ending := self._generator.generate_wrong_ending(prefix, length, rng):
                yield start
                yield self.make_background(ending, is_chained=True)
        elif prefix and self._generator.is_unfinished(prefix):
            yield start._replace(idle_probability=0.6)

    def _extract_prefix(self, sample: Recording, fraction: float) -> Sequence[Stroke] | None:
        """Returns the first `fraction` of the path, or None if there is no proper prefix (e.g. for a tap)."""
        if is_tap(sample.strokes, 2 * self._tap_size):
            return None
        prefix = extract_prefix(sample.strokes, fraction)
        covered = measure_total_length(prefix) / measure_total_length(sample.strokes)
        if covered >= 0.98 or is_tap(prefix, self._tap_size):
            return None
        # Multi-touch ink can't be chained, so it ends in a pointer-up, and half a pinch is a valid pinch.
        if sample in self._multi_touch and not (covered < 0.5 and self._generator.is_unfinished(prefix)):
            return None
        return prefix
