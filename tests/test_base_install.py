"""Tests of the base install. `python dev.py floors` runs them with the oldest supported libraries."""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import onnx
import pytest
from onnx.external_data_helper import set_external_data

from gesture_early import InputError, Recognizer

ROOT = Path(__file__).resolve().parents[1]
STREAM = ROOT / "examples" / "stream.jsonl"
PACKAGES = ("gesture_early", "cli/gesture_early_cli", "export/gesture_early_export")


@pytest.fixture
def run(tmp_path):
    def run(*arguments, **environment):
        command = [sys.executable, "-m", "gesture_early_cli", *arguments]
        process = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True)
        assert process.returncode == 0, process.stderr.decode()
        return process.stdout.decode()

    return run


def list_files(directory):
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts}


def test_the_wheel_contains_every_file():
    installed = {ROOT / name: Path(import_module(Path(name).name).__path__[0]) for name in PACKAGES}
    if installed[ROOT / "gesture_early"] == ROOT / "gesture_early":
        pytest.skip("needs an installed wheel, as in `python dev.py floors`")
    installed[ROOT / "saved_models"] = installed[ROOT / "gesture_early"] / "saved_models"
    for source, copy in installed.items():
        assert list_files(source)
        assert list_files(source) - list_files(copy) == set()


def test_the_bundled_model_is_found_and_classifies_a_gesture(run):
    events = map(json.loads, run("run", "bundled", STREAM).splitlines())
    assert "circle" in [event["label"] for event in events if event.get("outcome") == "confirmed"]


def test_labels_that_the_console_cannot_encode_are_written_as_utf8(run, tmp_path):
    (tmp_path / "a.csv").write_text("label,x,y\n丸,0,0\n丸,9,9\n", encoding="utf-8")
    assert "丸" in run("data", "show", "a.csv", PYTHONIOENCODING="cp1252")


def test_a_model_cannot_read_a_file_by_its_absolute_path(tmp_path):
    """Old releases of ONNX Runtime allow this."""
    model = onnx.load(ROOT / "saved_models" / "gestures.onnx")
    weights = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    (tmp_path / "private").write_bytes(weights.raw_data)
    set_external_data(weights, str(tmp_path / "private"))
    weights.ClearField("raw_data")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="not a model from"):
        Recognizer(tmp_path / "model.onnx")
