import asyncio
import shutil

import pytest

from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.synthetic.shapes import SHAPES
from gesture_early.errors import InputError
from gesture_early.runtime.backends import get_bundled_model_path
from gesture_early.studio import jobs
from gesture_early.studio.commands import run_command
from gesture_early.studio.jobs import ExportRequest, Jobs
from gesture_early.studio.project import Project

INK = make_strokes([[[0, 0, 0], [50, 10, 16]]])


@pytest.fixture
def training_runs(monkeypatch):
    """Mocks `train`, and returns a list of each run's (labels, options)."""
    runs = []

    async def mock_train(arguments, report):
        _, data, _, output_directory, *options = arguments
        runs.append(({recording.label for recording in read_recordings([data])}, options))
        output_directory.mkdir(exist_ok=True)
        shutil.copyfile(get_bundled_model_path(), output_directory / "model.onnx")

    monkeypatch.setattr(jobs, "run_command", mock_train)
    return runs


def export_onnx(project):
    async def run_export():
        runner = Jobs(project, ["frames=9"])
        runner.start_job(ExportRequest("onnx"))
        while runner.latest_job.stage not in ("done", "failed"):
            await asyncio.sleep(0.01)
        return runner.download_path

    assert asyncio.run(run_export()).is_file()


def test_export_retrains_only_if_drawings_changed(tmp_path, training_runs):
    project = Project(tmp_path)
    export_onnx(project)
    assert training_runs == []
    project.store.add_recording(Recording(INK, "spiral"), is_enrolled=True)
    project.update_metadata(includes_builtin=True)
    export_onnx(project)
    export_onnx(project)
    assert training_runs == [({"spiral", *SHAPES}, ["--progress=json", "--set=frames=9"])]
    project.store.add_recording(Recording(INK))
    export_onnx(project)
    assert "--background" in training_runs[1][1]


def test_stopped_training_leaves_model_stale(tmp_path):
    project = Project(tmp_path)
    for label in "ab":
        project.store.add_recording(Recording(INK, label))

    async def start_and_stop():
        runner = Jobs(project, [])
        runner.start_job(None)
        await asyncio.sleep(0.05)
        await runner.stop_job()
        return runner.latest_job.stage

    assert asyncio.run(start_and_stop()) == "stopped"
    assert project.uses_bundled_model and project.is_model_stale()


def test_command_error_is_raised_as_input_error(tmp_path):
    with pytest.raises(InputError, match=r"^\S*absent\.jsonl: No such file"):
        arguments = ["convert", tmp_path / "absent.jsonl", "--out", tmp_path / "out.jsonl"]
        asyncio.run(run_command(arguments))
