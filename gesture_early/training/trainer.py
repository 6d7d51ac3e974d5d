"""The training loop: rounds of updates, followed by calibration and validation."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from gesture_early.errors import InputError
from gesture_early.models.network import GestureNetwork
from gesture_early.models.serialization import build_network, with_manifest
from gesture_early.runtime.quantization import round_weights
from gesture_early.training.background_replay import replay_background
from gesture_early.training.batch_loader import BatchLoader, BatchRequest, start_batch_loader
from gesture_early.training.batches.generator import Batch
from gesture_early.training.calibration import calibrate
from gesture_early.training.checkpoint import hash_job, load_checkpoint, save_checkpoint
from gesture_early.training.config import TrainingOptions
from gesture_early.training.dataset import Dataset
from gesture_early.training.gesture_statistics import compute_gesture_statistics
from gesture_early.training.negatives.gesture_filter import GestureFilter
from gesture_early.training.negatives.pool import BackgroundPool
from gesture_early.training.recipes.fast import make_fast_recipe
from gesture_early.training.recipes.paper import make_paper_recipe
from gesture_early.training.recipes.recipe import Recipe
from gesture_early.training.stream_config import StreamConfig
from gesture_early.training.validation_results import SamplePredictions, ValidationResults
from gesture_early.training.validation_split import split_dataset
from gesture_early.training.validator import Validator, make_validation_sources

logger = logging.getLogger(__name__)

ProgressCallback = Callable[[int, int], None]
"""Called with (completed, total) updates. Validation counts as additional updates."""

_RECIPES = {"fast": make_fast_recipe, "paper": make_paper_recipe}
_ROUND_COUNT, _SNAPSHOTS_PER_ROUND = 16, 12
_VALIDATION_SOURCES = ("new_writers", "known_writers")
_POOL_CLIPS_PER_STREAM = 0.7  # clips are reused, since generating one costs more than training on it
_VALIDATION_FRAMES = 500_000  # validation takes about as long as training on this many frames


@dataclass(frozen=True)
class TrainingResult:
    network: GestureNetwork
    validation: ValidationResults


def make_recipe(dataset: Dataset, options: TrainingOptions) -> Recipe:
    """Builds the preset's recipe. Raises InputError for an override that names no setting."""
    recipe = _RECIPES[options.preset](dataset, options)
    settings = (*fields(recipe.augmentation), *fields(recipe.schedule))
    valid_names = sorted({*recipe.manifest.settings, *(setting.name for setting in settings)})
    for name in sorted(options.overrides.keys() - valid_names):
        raise InputError(f"--set {name}: the {options.preset} preset's settings are {', '.join(valid_names)}")
    return recipe


def make_stream_config(dataset: Dataset, recipe: Recipe, options: TrainingOptions) -> StreamConfig:
    step_length = recipe.manifest.step_length
    return StreamConfig(
        recipe.sample_steps,
        recipe.augmentation,
        options.join,
        options.synthesises_background,
        compute_gesture_statistics(dataset, step_length),
        GestureFilter(dataset.classes, step_length),
        recipe.timing_model,
        recipe.final_class_steps,
        recipe.schedule.sequence_steps,
    )


class Trainer:
    """Holds out validation data at first, and validates the weights from before it joins the training set."""

    def __init__(self, dataset: Dataset, options: TrainingOptions) -> None:
        self._dataset, self._options = dataset, options
        self._recipe = make_recipe(dataset, options)
        self._schedule = self._recipe.schedule
        self._config = make_stream_config(dataset, self._recipe, options)
        self._split = split_dataset(dataset, self._schedule.held_back_share, options.seed)
        sources = {"train": (self._split.train, self._config), "final": (self._split.final, self._config)}
        self._sources = {**sources, **make_validation_sources(self._split, self._config)}
        self._pool = BackgroundPool()
        self._losses: list[float] = []
        """Mean loss of each completed round."""
        self._validation_weights: list[np.ndarray] = []
        self._validation_scale = min(self._schedule.frames / (2 * _VALIDATION_FRAMES), 1)
        validation_schedule = replace(self._schedule, frames=int(self._validation_scale * _VALIDATION_FRAMES))
        self._progress_total = self._schedule.update_count + validation_schedule.update_count

    def run(self, checkpoint: Path, progress: ProgressCallback) -> TrainingResult:
        """Trains, calibrates and validates. Resumes from `checkpoint` if its data and options match."""
        in_processes = self._recipe.manifest.traits.is_portable  # images cost more to transfer than to render
        with start_batch_loader(self._sources, in_processes) as loader:
            keras.utils.set_random_seed(self._options.seed)
            network = build_network(self._recipe.manifest)
            network.optimizer = self._recipe.make_optimizer(self._schedule)
            network.optimizer.build(network.trainable_weights)
            self._fit_network(network, loader, checkpoint, progress)
            return self._calibrate_and_validate(network, loader, progress)

    def _fit_network(
        self, network: GestureNetwork, loader: BatchLoader, checkpoint: Path, progress: ProgressCallback
    ) -> None:
        schedule, recipe = self._schedule, self._recipe
        # Overrides are hashed by their effect, so their order is irrelevant. max_false_per_minute only
        # affects calibration.
        options = replace(self._options, overrides={}, max_false_per_minute=None)
        job_hash = hash_job(self._dataset, options, recipe.manifest, recipe.augmentation, schedule)
        self._restore_checkpoint(network, checkpoint, job_hash)
        train_step = tf.function(network.train_step, autograph=False, jit_compile=network.uses_xla)
        rounds = np.array_split(np.arange(schedule.update_count), min(_ROUND_COUNT, schedule.update_count))
        while len(self._losses) < len(rounds):
            mean_weights = self._train_round(network, train_step, loader, rounds[len(self._losses)], progress)
            is_done = recipe.after_round is not None and recipe.after_round(network.optimizer, self._losses)
            is_validation_due = is_done or len(self._losses) >= schedule.held_back_until * len(rounds)
            if is_validation_due and not self._validation_weights:
                self._validation_weights = mean_weights
            if is_done:
                return
            self._save_checkpoint(network, checkpoint, job_hash)

    def _train_round(
        self,
        network: GestureNetwork,
        train_step: Callable[..., Any],
        loader: BatchLoader,
        updates: np.ndarray,
        progress: ProgressCallback,
    ) -> list[np.ndarray]:
        """Runs `updates`. Returns the round's mean weights, which approximate converged weights."""
        losses, snapshots = [], []
        for update, batch in zip(updates.tolist(), self._load_batches(loader, updates.tolist()), strict=True):
            results = train_step((batch.steps, batch.targets))
            self._pool.update_scores(batch.pool_indices, results["alarm"].numpy())
            losses.append(float(results["loss"]))
            if not np.isfinite(losses[-1]):
                raise InputError(f"training diverged: loss is {losses[-1]}. Check the --set values.")
            if update in updates[:: -(len(updates) // _SNAPSHOTS_PER_ROUND + 1)]:
                snapshots.append(network.get_weights())
            progress(update + 1, self._progress_total)
        self._losses.append(float(np.mean(losses)))
        return [np.mean(values, axis=0) for values in zip(*snapshots, strict=True)]

    def _load_batches(self, loader: BatchLoader, updates: list[int]) -> Iterator[Batch]:
        seed, batch_size = self._options.seed, self._schedule.batch_size
        pool_size = 1 + int(_POOL_CLIPS_PER_STREAM * len(updates) * batch_size)
        self._pool.start_round((seed, len(self._losses)), pool_size)
        source = "final" if self._validation_weights else "train"
        arguments = batch_size, self._pool.seeds
        requests = (BatchRequest(source, "generate_mixed", arguments, (seed, update)) for update in updates)
        return loader.load_batches(requests)

    def _calibrate_and_validate(
        self, network: GestureNetwork, loader: BatchLoader, progress: ProgressCallback
    ) -> TrainingResult:
        thresholds = (1 / (1 + np.exp(-np.array(self._recipe.threshold_log_odds)))).tolist()
        validator = Validator(network, thresholds, loader, self._sources, self._validation_scale)
        # Round to the int8 grid, so that all export formats have identical weights.
        network.set_weights(list(map(round_weights, network.get_weights())))
        split, manifest, real_background = self._split, self._recipe.manifest, None
        if split.background:
            real_background = replay_background(validator.sweep, split.background, manifest)
        held_out_sources = [source for source in _VALIDATION_SOURCES if source in self._sources]
        if self._schedule.held_back_until >= 1:
            curve_sources = held_out_sources
        elif self._options.has_background(self._dataset):
            curve_sources = ["augmented"]
        else:  # without background to raise it, the threshold would overfit the training writers
            curve_sources = ["augmented", "simulated_writer"]
        curve, false_commits = validator.measure_curve(curve_sources, real_background)
        progress((self._schedule.update_count + 2 * self._progress_total) // 3, self._progress_total)
        manifest = calibrate(manifest, curve, self._options.max_false_per_minute, bool(false_commits))
        calibrated = with_manifest(network, manifest)

        parts, description = [], split.describe_validation()
        if "few_writers" in self._sources:  # held-out samples of the same writers overestimate accuracy
            parts.append(validator.predict_samples("few_writers"))
            description += ", and on copies distorted further, as by another hand"
        if self._validation_weights:
            network.set_weights(self._validation_weights)
        parts += map(validator.predict_samples, held_out_sources)
        predictions = SamplePredictions(*(np.concatenate(arrays, -1) for arrays in zip(*parts, strict=True)))
        progress(self._progress_total, self._progress_total)
        results = ValidationResults(predictions, description, not split.reused_samples, false_commits)
        return TrainingResult(calibrated, results)

    def _save_checkpoint(self, network: GestureNetwork, path: Path, job_hash: str) -> None:
        arrays = {name: variable.numpy() for name, variable in _get_variables(network).items()}
        arrays |= {f"held_out_{index}": weights for index, weights in enumerate(self._validation_weights)}
        arrays.update(pool_seeds=self._pool.seeds, pool_scores=self._pool.scores, losses=self._losses)
        save_checkpoint(path, job_hash, arrays)

    def _restore_checkpoint(self, network: GestureNetwork, path: Path, job_hash: str) -> None:
        arrays = load_checkpoint(path, job_hash)
        if arrays is None:
            return
        logger.info("Resuming the interrupted training in %s", path.parent)
        for name, variable in _get_variables(network).items():
            variable.assign(arrays[name])
        self._validation_weights = [arrays[name] for name in arrays if name.startswith("held_out_")]
        self._pool.seeds, self._pool.scores = arrays["pool_seeds"], arrays["pool_scores"]
        self._losses = arrays["losses"].tolist()


def _get_variables(network: GestureNetwork) -> dict[str, keras.Variable]:
    variables = (*network.variables, *network.optimizer.variables)
    return {f"variable_{index}": variable for index, variable in enumerate(variables)}
