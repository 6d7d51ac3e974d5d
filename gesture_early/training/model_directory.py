"""Installs a model in its directory only once it is complete, and backs up the previous model."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gesture_early.evaluation.quality_report import VERDICT_FILENAME
from gesture_early.training.validation_results import VALIDATION_RESULTS_NAME
from gesture_early.utils.atomic_write import check_output, copy_permissions
from gesture_early.utils.locks import lock_directory

logger = logging.getLogger(__name__)

CHECKPOINT_NAME = ".gesture-early-checkpoint.npz"
STAGING_NAME = ".gesture-early-draft"
BACKUP_NAME = "earlier"
_MODEL_NAMES = ("model.keras", "model.onnx", "model.onnx.json", "model.tflite", "model.tflite.json")
_FILENAMES = (*_MODEL_NAMES, VERDICT_FILENAME, VALIDATION_RESULTS_NAME)
# Path of a marker file in each package. A directory without its marker is the user's, not an export.
_EXPORT_MARKERS = ("web/gesture-early.js", "c/gesture_early.h", "android/src/main/cpp/gesture_early.h")
_VARIANT_PATTERNS = ("model-caution-*", "model-int8.*")


@contextmanager
def lock_model_directory(directory: Path) -> Iterator[None]:
    """Locks `directory`, checks that the model's files are writable, and removes stale staged files."""
    with lock_directory(directory):
        for name in _FILENAMES:
            check_output(directory / name)
        shutil.rmtree(directory / STAGING_NAME, ignore_errors=True)
        yield


def install_staged_files(directory: Path) -> Path | None:
    """Moves the staged files into `directory`. Returns the previous model's backup directory, if any."""
    staging_directory, backup_directory = directory / STAGING_NAME, None
    if previous_paths := [directory / name for name in _FILENAMES if (directory / name).exists()]:
        numbers = [int(path.name) for path in (directory / BACKUP_NAME).glob("*") if path.name.isdecimal()]
        backup_directory = directory / BACKUP_NAME / str(max(numbers, default=0) + 1)
        backup_directory.mkdir(parents=True)
        for path in previous_paths:
            # Files to be replaced are copied, so that the directory always contains a model. The others are
            # moved, because they would no longer match model.keras.
            transfer = shutil.copy2 if (staging_directory / path.name).exists() else shutil.move
            transfer(path, backup_directory / path.name)
    for path in sorted(staging_directory.iterdir()):
        copy_permissions(directory / path.name, path)
        path.replace(directory / path.name)
    staging_directory.rmdir()
    if stale_paths := _find_exports(directory):
        text = "These exports still contain a previous model: %s. Run `gesture-early export` to update each."
        logger.warning(text, ", ".join(map(str, stale_paths)))
    return backup_directory


def _find_exports(directory: Path) -> list[Path]:
    """The packages and model variants, which are never moved because an app may depend on their paths."""
    packages = [directory / Path(name).parts[0] for name in _EXPORT_MARKERS if (directory / name).exists()]
    variants = [path for pattern in _VARIANT_PATTERNS for path in sorted(directory.glob(pattern))]
    return packages + [path for path in variants if path.suffix != ".json"]
