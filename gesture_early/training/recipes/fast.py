"""Derives the `fast` preset's hyperparameters from the dataset."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import keras
import numpy as np

from gesture_early.data import contacts
from gesture_early.data.geometry import measure_box_size, measure_total_length
from gesture_early.data.pointer_events import MOVE, to_events
from gesture_early.data.recording import Recording
from gesture_early.models.fast.network import FastSettings
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.samplers.jit import sample_steps, sample_steps_in_worker
from gesture_early.training.batches.augmentation import Augmentation
from gesture_early.training.batches.timing import TimingModel
from gesture_early.training.config import TrainingOptions
from gesture_early.training.dataset import Dataset
from gesture_early.training.recipes.optimizer import ConvMuon
from gesture_early.training.recipes.recipe import Recipe, Schedule
from gesture_early.utils.sequences import select_evenly

_MIN_GESTURE_STEPS, _MAX_GESTURE_STEPS = 8, 120
_MAX_BATCH_STEPS = 1920  # above this, the allocator remaps the buffers for every update
_MAX_MEASURED_SAMPLES = 30
_MIN_FRAMES, _FRAMES_FOR_100_SAMPLES = 1_500_000, 3_200_000
_WIDE_NETWORK_MIN_SAMPLES = 250
_DILATIONS = ((1, 2, 4, 8, 16, 1, 2, 4, 8), (1, 2, 4, 8, 16, 32, 2, 4, 8), (1, 2, 4, 8, 16, 32, 64, 3, 9))


@dataclass(frozen=True)
class Profile:
    """Hyperparameters that depend on whether the model is trained with background."""

    median_steps: int
    end_timeout_steps: int
    latency_weight: float
    max_frames: int
    augmentation: Mapping[str, Any]
    """Overrides of the default augmentation."""


GESTURES_ONLY = Profile(
    median_steps=24, end_timeout_steps=0, latency_weight=0.25, max_frames=8_000_000, augmentation={}
)
# The network relies on size, so small gestures need enough steps. Augmentation is stronger, because a gesture
# outside the training distribution would be classified as background.
WITH_BACKGROUND = Profile(
    median_steps=32,
    end_timeout_steps=9,
    latency_weight=0.45,
    max_frames=7_000_000,
    augmentation={
        "odd_size_share": 0.7,
        "odd_log_sizes": (0.8, 1.1),
        "smallest_size": 0.46,
        "finger_lag": 0.09,
        "most_jitter": 0.3,
        "aimless_pace_share": 0.08,
        "off_centre_share": 0.6,
        "loose_end_share": 0.3,
        "lost_contact_share": 0.25,
        "broken_off_share": 0.25,
    },
)


def _measure_path_length(sample: Recording) -> float:
    """Returns the active pointer's path length, or the box size if larger (e.g. for separate taps)."""
    size = measure_box_size(sample.strokes)
    probe_length = max(measure_total_length(sample.strokes), size) / 100
    if not probe_length:
        return 0.0
    steps, _ = sample_steps(to_events(sample.strokes), probe_length)
    return max(probe_length * float(steps[:, MOVE].sum()), size)


def _measure_largest_stroke(sample: Recording) -> float:
    return max(measure_box_size([stroke]) for stroke in sample.strokes)


def choose_step_length(dataset: Dataset, median_steps: int) -> tuple[float, float]:
    """Returns (step length, path length of the longest class), ignoring tap classes.

    The median class gets about `median_steps` steps, within limits for the shortest and longest classes. A
    winding class needs up to twice the steps of a straight one.
    """
    classes = [select_evenly(samples, _MAX_MEASURED_SAMPLES) for samples in dataset.classes]
    lengths = np.array([np.median([_measure_path_length(s) for s in samples]) for samples in classes])
    sizes = np.array([np.median([_measure_largest_stroke(s) for s in samples]) for samples in classes])
    # A dataset of only taps has no stroke scale. Its sizes are tiny relative to the coordinates.
    max_coordinate = max(float(np.abs(sample.strokes[0][0, :2]).max()) for sample in dataset.samples)
    if sizes.max() <= (tap_size := min(contacts.MAX_JITTER_PX, contacts.TAP_SIZE_FRACTION * max_coordinate)):
        return float(max(3 * sizes.max(), tap_size) or contacts.MAX_JITTER_PX), 0.0
    is_moving = sizes > contacts.TAP_SIZE_FRACTION * contacts.estimate_typical_size(sizes)
    lengths, tortuosity = lengths[is_moving], np.clip(lengths[is_moving] / sizes[is_moving] / 1.5, 1, 2)
    target_length = min(np.median(lengths) / median_steps, (lengths / tortuosity).min() / _MIN_GESTURE_STEPS)
    jitter = sizes[~is_moving].max(initial=0)
    return float(max(target_length, lengths.max() / _MAX_GESTURE_STEPS, 2 * jitter)), float(lengths.max())


def _estimate_augmentation_strength(dataset: Dataset) -> float:
    """Returns a value from 1 (few samples per class) to 0.5 (many samples and writers)."""
    samples_per_class = float(np.median([len(samples) for samples in dataset.classes]))
    writer_count = len({sample.writer for sample in dataset.samples})
    effective_count = min(samples_per_class, 30 * writer_count)
    return float(np.interp(np.log(effective_count), np.log([10, 400]), [1.0, 0.5]))


def _has_multi_touch(dataset: Dataset) -> bool:
    samples = (s for samples in dataset.classes for s in select_evenly(samples, _MAX_MEASURED_SAMPLES))
    return any(contacts.count_contacts(sample.strokes) > 1 for sample in samples)


def _make_optimizer(schedule: Schedule) -> keras.optimizers.Optimizer:
    rate = keras.optimizers.schedules.PolynomialDecay(schedule.learning_rate, schedule.update_count, 0.0)
    return ConvMuon(rate, beta_2=0.99, weight_decay=schedule.weight_decay)


def _make_augmentation(dataset: Dataset, profile: Profile) -> Augmentation:
    strength = _estimate_augmentation_strength(dataset)
    defaults = Augmentation(
        stream_rotation_degrees=4.0 * strength,
        stream_log_scale=0.15,
        odd_size_share=0.3,
        rotation_degrees=5.0 * strength,
        log_scale=0.12 * strength,
        # Warps help up to about ten writers; with more, they blur classes that have a common prefix.
        distortion=float(np.interp(strength, (0.5, 0.575, 1.0), (0.35, 0.7875, 1.0))),
        bow=0.05,
        reorder_share=0.25,
        stagger_share=0.5,
        poor_device_share=0.2,
        pace_wobble=0.15,
        even_pace_share=0.1,
        retimed_share=0.2,
        stall_share=0.3,
        coarse_clock_share=0.15,
        tremor_share=0.1,
        lost_contact_share=0.1,
        longer_press_share=0.5,
        # Multi-touch classes need many resting palms to learn to distinguish a palm from a finger.
        resting_share=0.6 if _has_multi_touch(dataset) else 0.15,
        off_centre_share=0.25,
        idle_share=0.15,
    )
    return replace(defaults, **profile.augmentation)


def make_fast_recipe(dataset: Dataset, options: TrainingOptions) -> Recipe:
    profile = WITH_BACKGROUND if options.has_background(dataset) else GESTURES_ONLY
    step_length, max_length = choose_step_length(dataset, profile.median_steps)
    min_field = 1.15 * max_length / step_length
    candidates = (d for d in _DILATIONS if FastSettings(dilations=d).receptive_field >= min_field)
    default_settings = FastSettings(
        dilations=next(candidates, _DILATIONS[-1]),
        width=80 if len(dataset.samples) >= _WIDE_NETWORK_MIN_SAMPLES else 64,
        reads_touches=True,
        patience=profile.end_timeout_steps,
        lateness_price=profile.latency_weight,
    )
    settings = options.apply_overrides(default_settings)
    sequence_steps = max(160, 2 * settings.receptive_field)
    # Training length grows sublinearly with the sample count.
    frames = _FRAMES_FOR_100_SAMPLES * (len(dataset.samples) / 100) ** 0.3
    frames = int(np.clip(frames, _MIN_FRAMES, profile.max_frames))
    schedule = Schedule(
        frames=frames,
        batch_size=min(8, max(_MAX_BATCH_STEPS // sequence_steps, 1)),
        sequence_steps=sequence_steps,
        learning_rate=min(0.03 * (_FRAMES_FOR_100_SAMPLES / frames) ** 0.6, 0.03),
        weight_decay=0.05,
    )
    manifest = Manifest("fast", dataset.labels, step_length, dataset.idle_ms, settings=asdict(settings))
    return Recipe(
        replace(manifest, lateness_price=settings.lateness_price),
        partial(sample_steps_in_worker, step_length),
        options.apply_overrides(_make_augmentation(dataset, profile)),
        options.apply_overrides(schedule),
        _make_optimizer,
        TimingModel(dataset, step_length),
        final_class_steps=12 + settings.patience,
    )
