"""Training and export jobs. They run as CLI subprocesses, so the server never imports TensorFlow."""

import asyncio
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gesture_early.data.recording import Recording
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.data.writer import to_json_line
from gesture_early.errors import InputError, require_extra
from gesture_early.runtime.backends import get_bundled_model_path, open_backend
from gesture_early.studio.commands import run_command
from gesture_early.studio.project import Project
from gesture_early_export.exporting import FILE_FORMATS, PACKAGES


@dataclass(frozen=True)
class ExportRequest:
    format: Literal["onnx", "tflite", "web", "c", "android"]
    int8: bool = False


@dataclass
class Job:
    """The status of a training or export job, as sent to the page."""

    stage: Literal["preparing", "training", "exporting", "done", "failed", "stopped"]
    export: ExportRequest | None
    progress: float = 0.0
    seconds_left: float | None = None
    has_trained: bool = False
    file_name: str = ""
    """The exported file's name, or "" until it can be downloaded."""
    error: str = ""

    def update_progress(self, progress: float, seconds_left: float | None) -> None:
        self.stage, self.progress, self.seconds_left = "training", progress, seconds_left


class Jobs:
    """Runs one job at a time."""

    def __init__(self, project: Project, overrides: Sequence[str]) -> None:
        self._project = project
        self._overrides = overrides
        self._scratch_directory = project.directory / ".scratch"
        self._task: asyncio.Task[None] | None = None
        self.latest_job: Job | None = None
        self.download_path: Path | None = None
        """The file that the latest job exported."""

    def start_job(self, export: ExportRequest | None) -> None:
        """Starts a training job or, given `export`, an export job that first retrains a stale model."""
        if self._task is not None and not self._task.done():
            raise InputError("A training or an export is running. Wait for it, or stop it.")
        should_train = export is None or self._project.is_model_stale()
        if should_train:
            require_extra("train", "Training")
            if error_message := self._project.get_training_error():
                raise InputError(error_message)
        # Validate the export first, so that it does not fail after a long training.
        if export is not None and export.format in PACKAGES:
            require_extra(PACKAGES[export.format].extra, f"Exporting to {export.format}")
        elif export is not None and export.int8 and not should_train and self._project.uses_bundled_model:
            raise InputError("The bundled model's files have float weights only. Untick int8, or train.")
        self.latest_job, self.download_path = Job("preparing" if should_train else "exporting", export), None
        self._task = asyncio.create_task(self._run_job(self.latest_job, should_train))

    async def stop_job(self) -> None:
        if self.latest_job is not None and self._task is not None and self._task.cancel():
            await asyncio.wait([self._task])
            self.latest_job.stage = "stopped"

    async def _run_job(self, job: Job, should_train: bool) -> None:
        try:
            shutil.rmtree(self._scratch_directory, ignore_errors=True)
            self._scratch_directory.mkdir()
            if should_train:
                await self._train_model(job)
            if job.export is not None:
                job.stage = "exporting"
                self.download_path = await self._export_model(job.export)
                job.file_name = self.download_path.name
            job.stage = "done"
        except (InputError, OSError) as error:
            job.stage, job.error = "failed", str(error)

    async def _train_model(self, job: Job) -> None:
        # Train on a copy, so that drawings can be added and deleted while the command reads it.
        project, drawings = self._project, self._project.store.list_drawings()
        digests = project.get_training_digests(drawings)
        samples = [drawing.recording for drawing in drawings if not drawing.is_background]
        background = [drawing.recording for drawing in drawings if drawing.is_background]
        if project.metadata.includes_builtin:
            samples += await asyncio.to_thread(generate_builtin_samples)
        samples_path = self._write_recordings("samples", samples)
        arguments = ["train", samples_path, "--out", project.model_directory, "--progress=json"]
        if background:
            arguments += ["--background", self._write_recordings("background", background)]
        arguments += [f"--set={override}" for override in self._overrides]
        await run_command(arguments, job.update_progress)
        project.update_metadata(trained_on=digests)
        job.has_trained = True

    def _write_recordings(self, name: str, recordings: Sequence[Recording]) -> Path:
        path = self._scratch_directory / f"{name}.jsonl"
        path.write_text("".join(map(to_json_line, recordings)), encoding="utf-8")
        return path

    async def _export_model(self, export: ExportRequest) -> Path:
        """Exports the current model and returns the file to download. A package is zipped."""
        project = self._project
        name = export.format if export.format in PACKAGES else f"model.{export.format}"
        path = self._scratch_directory / name
        if export == ExportRequest("onnx"):
            open_backend(project.model_file)  # raises if the file is corrupt
            shutil.copyfile(project.model_file, path)
            return path
        bundled_path = get_bundled_model_path(f".{FILE_FORMATS[export.format]}")
        model = bundled_path if project.uses_bundled_model else project.model_directory
        quantize_options = ["--quantize=int8"] if export.int8 else []
        await run_command(["export", model, "--format", export.format, "--out", path, *quantize_options])
        return Path(shutil.make_archive(str(path), "zip", path.parent, path.name)) if path.is_dir() else path
