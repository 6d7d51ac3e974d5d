"""Implements `gesture-early train`: from a dataset to a model directory."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from gesture_early.evaluation.quality_report import Diagnostic, QualityReport
from gesture_early.models.network import GestureNetwork
from gesture_early.models.serialization import KERAS_NAME, save_network
from gesture_early.runtime.backends import ONNX_NAME
from gesture_early.training import model_directory
from gesture_early.training.config import TrainingOptions
from gesture_early.training.dataset import Dataset
from gesture_early.training.trained_model import TrainedModel
from gesture_early.training.trainer import ProgressCallback, Trainer
from gesture_early.training.validation_results import ValidationResults

logger = logging.getLogger(__name__)

Exporter = Callable[[GestureNetwork, str, Path], object]


def train_and_install(
    directory: Path,
    dataset: Dataset,
    diagnostics: Sequence[Diagnostic],
    options: TrainingOptions,
    export: Exporter,
    progress: ProgressCallback,
) -> TrainedModel:
    """Trains a model and installs it in `directory`. `diagnostics` are the results of the sample checks."""
    trainer = Trainer(dataset, options)
    for diagnostic in diagnostics:
        logger.warning("%s", diagnostic)
    with model_directory.lock_model_directory(directory):
        with threadpool_limits(1):
            result = trainer.run(directory / model_directory.CHECKPOINT_NAME, progress)
        manifest = result.network.manifest
        report = result.validation.build_report(manifest, diagnostics, dataset.samples)
        backup_directory = install_model(directory, result.network, result.validation, report, export)
        (directory / model_directory.CHECKPOINT_NAME).unlink(missing_ok=True)
    return TrainedModel(directory, manifest, report, len(dataset.samples), backup_directory)


def install_model(
    directory: Path,
    network: GestureNetwork,
    results: ValidationResults | None,
    report: QualityReport | None,
    export: Exporter,
) -> Path | None:
    """Stages and installs the model's files. Returns the previous model's backup directory, if any."""
    staging_directory = directory / model_directory.STAGING_NAME
    save_network(network, staging_directory / KERAS_NAME)
    export(network, "onnx", staging_directory / ONNX_NAME)
    if (directory / "model.tflite").exists():  # an app may read it there
        export(network, "tflite", staging_directory / "model.tflite")
    for sidecar in (results, report):
        if sidecar:
            sidecar.save(staging_directory)
    return model_directory.install_staged_files(directory)
