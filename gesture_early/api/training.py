"""The public `train` and `calibrate` functions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gesture_early.api.alignment import resolve_transcripts
from gesture_early.api.reading import AnyPath, DataSource, read
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.errors import InputError, require_extra
from gesture_early.evaluation.quality_report import check_samples
from gesture_early.runtime.presets import DEFAULT_PRESET
from gesture_early.training.dataset import build_dataset
from gesture_early.training.tensorflow_setup import prepare_tensorflow
from gesture_early.training.trained_model import TrainedModel
from gesture_early.utils.output_capture import capture_output
from gesture_early_export import export_model


def train(
    data: DataSource | None = None,
    out: AnyPath = "gesture-model",
    *,
    preset: str = DEFAULT_PRESET,
    join: str = "both",
    background: DataSource | None = None,
    seed: int = 0,
    max_false_per_minute: float | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: str | None = "bar",
) -> TrainedModel:
    """Trains on `data`, or on the built-in gestures, and writes model.keras and model.onnx to `out`.

    `background` is "auto", "none", or recordings to add to the synthetic background. `settings` are those of
    `--set`. `progress` is "bar", "json" or None. Called again after an interruption, it resumes.
    """
    require_extra("train", "Training")
    from gesture_early.training.config import TrainingOptions
    from gesture_early.utils.progress import track_progress

    is_keyword = isinstance(background, str) and background in ("auto", "none")
    use_synthetic = None if background is None else background != "none"
    options = TrainingOptions(preset, join, use_synthetic, seed, max_false_per_minute, dict(settings or {}))
    dataset = build_dataset(
        generate_builtin_samples() if data is None else resolve_transcripts(read(data), progress),
        () if background is None or is_keyword else read(background),
    )
    diagnostics = [] if data is None else check_samples(dataset.samples)  # users can't fix built-in samples
    prepare_tensorflow()
    with capture_output():
        from gesture_early.training.pipeline import train_and_install

    with track_progress(progress) as report:
        return train_and_install(Path(out), dataset, diagnostics, options, export_model, report)


def calibrate(
    model: AnyPath = "gesture-model",
    *,
    background: DataSource | None = None,
    max_false_per_minute: float | None = None,
) -> TrainedModel:
    """Recalibrates the threshold of the model in the directory `model`, without training.

    False commits are counted on the `background` recordings, or else on the stored validation results.
    """
    require_extra("train", "Calibrating")
    from gesture_early.training.config import check_max_false_per_minute

    directory = Path(model)
    if not (directory / "model.keras").is_file():
        raise InputError(
            f"{directory}: model must be a directory from `gesture-early train`, with a model.keras"
        )
    if background is None and max_false_per_minute is None:
        raise InputError("calibrate requires background, max_false_per_minute, or both")
    check_max_false_per_minute(max_false_per_minute)
    recordings = [] if background is None else read(background)
    prepare_tensorflow()
    with capture_output():
        from gesture_early.training.recalibration import calibrate_saved_model

    return calibrate_saved_model(directory, recordings, max_false_per_minute, export_model)
