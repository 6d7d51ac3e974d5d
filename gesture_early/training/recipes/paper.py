"""Training configuration of the `paper` preset, with per-dataset constants derived from the data."""

from dataclasses import asdict, replace

import numpy as np

from gesture_early.data.contacts import estimate_typical_size
from gesture_early.data.geometry import measure_box_size, measure_total_length
from gesture_early.models.paper.network import PaperSettings
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.samplers.jit import sample_images
from gesture_early.training.batches.augmentation import Augmentation
from gesture_early.training.config import TrainingOptions
from gesture_early.training.dataset import Dataset
from gesture_early.training.recipes.optimizer import ConvMuon
from gesture_early.training.recipes.plateau import PlateauRule
from gesture_early.training.recipes.recipe import Recipe, Schedule

_MONO_STROKE = PaperSettings(step_pixels=4.4, window=2, coverage=0.3, gesture_pixels=40.0)
_MULTI_TOUCH_SCALES, _MONO_STROKE_SCALES = (0.8, 1.0, 1.2), (0.8, 0.9, 1.0, 1.1, 1.2)
_RECEPTIVE_FIELD_QUANTILE = 0.9
_GESTURES_IN_SEQUENCE = 6  # the middle of the paper's 4 to 8
# The loss is linear in g and drives it towards 0 or 1, so the best gamma may be within a millionth of 1.
_GAMMA_LOG_ODDS = range(-3, 17)


def make_paper_recipe(dataset: Dataset, options: TrainingOptions) -> Recipe:
    is_mono_stroke = options.join == "unbroken"
    settings = options.apply_overrides(_MONO_STROKE if is_mono_stroke else PaperSettings())
    scales = _MONO_STROKE_SCALES if is_mono_stroke else _MULTI_TOUCH_SCALES
    path_lengths = np.array([measure_total_length(sample.strokes) for sample in dataset.samples])
    size = estimate_typical_size([measure_box_size(sample.strokes) for sample in dataset.samples])
    scale = settings.gesture_pixels / size if size else 1.0  # with only taps, the scale is arbitrary
    if "step_pixels" not in options.overrides:
        long_path_pixels = float(np.quantile(path_lengths, _RECEPTIVE_FIELD_QUANTILE)) * scale
        step_pixels = max(settings.step_pixels, long_path_pixels / settings.receptive_field)
        settings = replace(settings, step_pixels=min(step_pixels, settings.image_size))
    step_length = settings.step_pixels / scale
    steps_in_gesture = float(path_lengths.mean()) / step_length + 2
    default_schedule = Schedule(
        frames=4_000_000,
        batch_size=5,
        sequence_steps=max(round(_GESTURES_IN_SEQUENCE * steps_in_gesture), settings.receptive_field),
        learning_rate=6e-3,
        weight_decay=0.05,
        held_back_until=1.0,  # g's scale drifts to the last update, and gamma must be chosen on new writers
    )
    schedule = options.apply_overrides(default_schedule)
    manifest = Manifest("paper", dataset.labels, step_length, dataset.idle_ms, settings=asdict(settings))
    image_settings = settings.image_size, float(settings.step_pixels), settings.window
    return Recipe(
        replace(manifest, lateness_price=0.0),
        lambda events: sample_images(events, step_length, *image_settings),
        options.apply_overrides(Augmentation(stream_rotation_degrees=15.0, stream_scales=scales)),
        schedule,
        lambda schedule: ConvMuon(schedule.learning_rate, weight_decay=schedule.weight_decay or None),
        after_round=PlateauRule(schedule.learning_rate, schedule.update_count),
        threshold_log_odds=_GAMMA_LOG_ODDS,
    )
