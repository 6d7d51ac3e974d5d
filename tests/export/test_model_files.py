"""The runtime's errors for corrupt or mismatched model files."""

import re
from dataclasses import replace

import onnx
import pytest
from onnx.external_data_helper import set_external_data

from gesture_early import InputError, Recognizer
from gesture_early.runtime.backends import open_backend
from gesture_early_export.metadata import replace_manifest

parametrize_name = pytest.mark.parametrize("name", ["model.onnx", "model.tflite"])


def get_load_error(path, content):
    """Writes `content` to `path`, and returns the message of the InputError from loading it."""
    path.write_bytes(content)
    with pytest.raises(InputError) as error:
        Recognizer(path)
    assert str(error.value).startswith(f"{path}: ")
    return str(error.value)


def test_the_error_for_a_missing_file_gives_its_path(tmp_path):
    with pytest.raises(InputError, match=r"model\.onnx: there is no such model"):
        Recognizer(tmp_path)


@parametrize_name
@pytest.mark.parametrize("fraction", [0, 0.001, 0.5, 0.9999])
def test_a_truncated_file_is_rejected(model_directory, tmp_path, name, fraction):
    content = (model_directory / name).read_bytes()
    assert "cut off" in get_load_error(tmp_path / name, content[: int(fraction * len(content))])


def test_third_party_files_are_rejected(model_directory, tmp_path):
    assert "not a model from" in get_load_error(tmp_path / "text.onnx", b"<html></html>")
    for name in ("model.onnx", "model.tflite"):
        unmarked = (model_directory / name).read_bytes().replace(b"gesture_early", b"somebody_else")
        assert "no manifest" in get_load_error(tmp_path / name, unmarked)


@parametrize_name
def test_a_newer_format_version_is_rejected(model_directory, tmp_path, name):
    content = re.sub(rb'"format_version": \d', b'"format_version": 9', (model_directory / name).read_bytes())
    assert "format version 9" in get_load_error(tmp_path / name, content)


@parametrize_name
def test_a_manifest_of_another_model_is_rejected(model_directory, tmp_path, name):
    manifest = replace(open_backend(model_directory).manifest, labels=("one",))
    content = replace_manifest((model_directory / name).read_bytes(), manifest)
    assert "don't match its manifest" in get_load_error(tmp_path / name, content)


@pytest.mark.parametrize("location", ["weights.bin", "{parent}/weights.bin", "../..{parent}/weights.bin"])
def test_external_data_is_rejected(model_directory, tmp_path, monkeypatch, location):
    model = onnx.load(model_directory / "model.onnx")
    weights = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    (tmp_path / "weights.bin").write_bytes(weights.raw_data)
    set_external_data(weights, location.format(parent=tmp_path))
    weights.ClearField("raw_data")
    monkeypatch.chdir(tmp_path)
    assert "not a model from" in get_load_error(tmp_path / "model.onnx", model.SerializeToString())
