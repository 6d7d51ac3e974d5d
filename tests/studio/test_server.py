import asyncio
import io
import os
import shutil
import signal
import socket
import sys
import time
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.runtime.backends import get_bundled_model_path
from gesture_early.studio.commands import run_command
from gesture_early.studio.project import Project
from gesture_early_cli.main import main

SWIPE = [[[-10 * i, 0, 16 * i] for i in range(18)]]
CORNER = [[[10 * min(i, 9), 10 * max(i - 9, 0), 16 * i] for i in range(18)]]
KILL_IN_THE_FOURTH_SAVE = """
import itertools, os, signal
saves, fsync = itertools.count(1), os.fsync
def truncate_and_kill(file):
    if next(saves) == 4:
        os.ftruncate(file, 30)
        os.kill(os.getpid(), signal.SIGKILL)
    fsync(file)
os.fsync = truncate_and_kill
"""
COMMAND_WITH_A_WORKER = """
import runpy, subprocess, sys
def mock_train(*arguments, **options):
    worker = subprocess.Popen(["sleep", "600"])
    print('{"done": 1, "total": 9, "seconds_left": 600}', file=sys.stderr, flush=True)
    worker.wait()
runpy.run_module = mock_train
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /proc")


def record_two_gestures(studio):
    studio.fetch_json("ink/add", {"label": "swipe", "strokes": SWIPE})
    studio.fetch_json("ink/add", {"label": "corner", "strokes": CORNER})


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except FileNotFoundError, ProcessLookupError:
        return False


def get_child_pid(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def assert_process_exits(pid):
    deadline = time.monotonic() + 20
    while is_running(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running(pid)


def test_other_hosts_and_origins_are_rejected(start_studio):
    studio = start_studio()
    port, drawing = urlsplit(studio.url).port, {"label": "a", "strokes": SWIPE}
    for headers in (
        {"Host": f"example.test:{port}"},
        {"Host": f"localhost.example.test:{port}"},
        {"Origin": "http://example.test"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert studio.send_request("/api/ink/add", drawing, headers)[0] == 403
        assert studio.send_request("/api/overview", None, headers)[0] == 403
    assert studio.get_sample_counts() == {}
    same_origin_headers = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
    assert studio.send_request("/api/ink/add", drawing, same_origin_headers)[0] == 200


def test_bad_requests_get_a_message_and_store_nothing(start_studio):
    studio = start_studio()
    assert "no ink" in studio.fetch_error("ink/add", {"label": "a", "strokes": [[]]})
    assert "finite" in studio.fetch_error("ink/add", {"label": "a", "strokes": [[[0, float("nan"), 0]]]})
    assert "limit" in studio.fetch_error("ink/add", {"label": "a", "strokes": [[[0, 1e200, 0]]]})
    assert "needs a name" in studio.fetch_error("ink/add", {"label": " ", "strokes": SWIPE})
    assert "two gestures" in studio.fetch_error("job/start", {"export": None})
    assert "Nothing has been exported" in studio.fetch_error("download")
    assert studio.send_request("/api/ink/add", {}, {"Content-Length": str(10**9)})[0] == 413
    assert studio.get_sample_counts() == {}


def test_directory_or_port_in_use_is_rejected(start_studio, tmp_path):
    result = CliRunner().invoke(main, ["studio", str(start_studio().directory), "--port=0"])
    assert result.exit_code == 1 and "another studio" in result.stderr
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = CliRunner().invoke(
            main, ["studio", str(tmp_path / "other"), f"--port={listener.getsockname()[1]}"]
        )
    assert result.exit_code == 1 and "is in use" in result.stderr


def test_all_but_training_works_without_tensorflow(start_studio):
    studio = start_studio(prelude="import sys; sys.modules['tensorflow'] = None")
    assert 'pip install ".[train]"' in studio.fetch_json("overview")["missing_extra"]
    inputs = [["move" if t else "down", x, y, t, 1] for x, y, t in SWIPE[0]]
    inputs += [["up", *SWIPE[0][-1], 1], ["tick", 0, 0, 5000, 0]]
    events = studio.fetch_json("try", {"stream": "a", "inputs": inputs})["events"]
    assert [(event["type"], event["label"]) for event in events] == [
        ("commit", "swipe_left"),
        ("end", "swipe_left"),
    ]
    studio.fetch_json("job/start", {"export": {"format": "onnx"}})
    assert studio.wait_for_job()["stage"] == "done"
    assert studio.send_request("/api/download") == (200, get_bundled_model_path().read_bytes())
    record_two_gestures(studio)
    assert "'train' extra" in studio.fetch_error("job/start", {"export": None})


def test_package_is_zipped_with_subdirectories(start_studio):
    studio = start_studio()
    studio.fetch_json("job/start", {"export": {"format": "android"}})
    job = studio.wait_for_job()
    assert job["file_name"] == "android.zip", job["error"]
    names = zipfile.ZipFile(io.BytesIO(studio.send_request("/api/download")[1])).namelist()
    assert {".java", ".c"} <= {Path(name).suffix for name in names if name.startswith("android/src/")}


def test_invalid_export_is_rejected_before_training(start_studio):
    studio = start_studio(prelude="import sys; sys.modules['emx_onnx_cgen'] = None")
    assert "float weights" in studio.fetch_error("job/start", {"export": {"format": "onnx", "int8": True}})
    record_two_gestures(studio)
    for format, extra in {"web": "web", "c": "c", "android": "c"}.items():
        assert f"'{extra}' extra" in studio.fetch_error("job/start", {"export": {"format": format}})
    assert studio.fetch_json("job") is None


@linux_only
def test_kill_during_save_loses_no_acknowledged_sample(start_studio):
    studio = start_studio(prelude=KILL_IN_THE_FOURTH_SAVE)
    for _ in range(3):
        studio.fetch_json("ink/add", {"label": "swipe", "strokes": SWIPE})
    with pytest.raises(ConnectionError):
        studio.fetch_json("ink/add", {"label": "swipe", "strokes": SWIPE})
    studio.process.wait()
    assert [
        recording.strokes[0].tolist() for recording in read_recordings([studio.directory / "samples"])
    ] == 3 * SWIPE
    assert start_studio().get_sample_counts() == {"swipe": 3}


@linux_only
def test_restart_completes_interrupted_rename(start_studio, project_directory):
    for _ in range(4):
        Project(project_directory).store.add_recording(Recording(make_strokes(SWIPE), "swpie"))
    studio = start_studio(prelude=KILL_IN_THE_FOURTH_SAVE)
    with pytest.raises(ConnectionError):
        studio.fetch_json("gestures/rename", {"label": "swpie", "name": "swipe"})
    studio.process.wait()
    assert {recording.label for recording in read_recordings([project_directory / "samples"])} == {
        "swpie",
        "swipe",
    }
    assert {
        label: len(samples) for label, samples in Project(project_directory).get_samples_by_label().items()
    } == {"swipe": 4}


def test_a_command_has_no_pipe_on_standard_input(monkeypatch, tmp_path):
    """On Windows, importing numpy hangs while a thread waits on one."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, stat\nif stat.S_ISFIFO(os.fstat(0).st_mode): os._exit(3)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    asyncio.run(run_command(["--help"]))


@linux_only
@pytest.mark.parametrize("termination", ["stop", "crash", "kill the studio"])
def test_workers_exit_with_their_command(start_studio, monkeypatch, tmp_path, termination):
    (tmp_path / "sitecustomize.py").write_text(COMMAND_WITH_A_WORKER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    studio = start_studio()
    record_two_gestures(studio)
    studio.fetch_json("job/start", {"export": None})
    studio.wait_for_job("training")
    command = get_child_pid(studio.process.pid)
    worker = get_child_pid(command)
    if termination == "stop":
        studio.fetch_json("job/stop", {})
    elif termination == "crash":
        os.kill(command, signal.SIGKILL)
        assert "status -9" in studio.wait_for_job()["error"]
    else:
        studio.kill_process()
    assert_process_exits(worker)


@linux_only
def test_kill_during_training_stops_trainer_and_keeps_previous_model(start_studio):
    studio = start_studio()
    model = studio.directory / "model" / "model.onnx"
    model.parent.mkdir()
    shutil.copyfile(get_bundled_model_path(), model)
    record_two_gestures(studio)
    studio.fetch_json("job/start", {"export": None})
    assert "is running" in studio.fetch_error("job/start", {"export": None})
    job = studio.wait_for_job("training")
    assert job["stage"] == "training", job["error"]
    trainer = get_child_pid(studio.process.pid)
    assert is_running(trainer)

    studio.kill_process()
    assert_process_exits(trainer)
    assert model.read_bytes() == get_bundled_model_path().read_bytes()
    restarted = start_studio()
    overview = restarted.fetch_json("overview")
    assert restarted.get_sample_counts() == {"swipe": 1, "corner": 1}
    assert overview["needs_training"] and not overview["model"]["is_bundled"]


def test_outlier_diagnostic_uses_tile_number(start_studio):
    studio = start_studio()
    record_two_gestures(studio)
    for strokes in (CORNER, SWIPE, CORNER, CORNER):
        studio.fetch_json("ink/add", {"label": "corner", "strokes": strokes})
    assert any(
        'number 3 looks like "swipe"' in diagnostic["problem"] for diagnostic in studio.fetch_json("advice")
    )
    tiles = {
        tile["number"]: tile["thumbnail"]
        for tile in studio.fetch_json("ink/list", {"label": "corner", "count": 4})
    }
    assert tiles[3][0][-1] == SWIPE[0][-1][:2]


def test_reenrolled_gesture_with_idle_gap_between_strokes_is_recognised(start_studio):
    studio = start_studio()
    bar = [[10 * i, 0, 16 * i] for i in range(18)]
    stem = [[85, 10 * i, 1300 + 16 * i] for i in range(18)]
    studio.fetch_json("teach", {"label": "tee", "strokes": [[[0, 0, 0], [0, 0, 60]]]})
    result = studio.fetch_json("teach", {"label": "tee", "strokes": [bar, stem]})
    assert result["is_recognised"] and not result["shadowed_labels"]
