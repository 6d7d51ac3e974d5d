"""Model files load as documented, and a failure reports its real cause."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from gesture_early import InputError, Recognizer
from gesture_early.errors import MissingExtraError

RELEASES = Path(__file__).parent / "release"


@pytest.mark.parametrize(
    ("dependency", "backend", "file_name", "package"),
    [
        ("onnxruntime", "onnx_runtime", "model.onnx", "onnxruntime"),
        ("ai_edge_litert.interpreter", "litert", "model.tflite", "ai-edge-litert"),
    ],
)
def test_import_error_names_the_runtime_package(monkeypatch, dependency, backend, file_name, package):
    monkeypatch.setitem(sys.modules, dependency, None)
    monkeypatch.delitem(sys.modules, f"gesture_early.runtime.backends.{backend}", raising=False)
    with pytest.raises(MissingExtraError, match=f"needs {package}, .*{dependency}"):
        Recognizer(RELEASES / "0.1.0" / "fast" / file_name)


def test_the_runtimes_error_is_in_the_message(tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"<html></html>")
    with pytest.raises(InputError, match="INVALID_PROTOBUF"):
        Recognizer(tmp_path)


def test_weights_of_other_layers_are_not_reported_as_truncation(tmp_path):
    from gesture_early.models.serialization import load_network

    with zipfile.ZipFile(tmp_path / "model.keras", "w") as archive:
        for preset, member in (("fast", "config.json"), ("paper", "model.weights.h5")):
            archive.writestr(
                member, zipfile.Path(RELEASES / "0.1.0" / preset / "model.keras", member).read_bytes()
            )
    with pytest.raises(InputError, match=r"layers of the 'fast' preset \(ValueError"):
        load_network(tmp_path)


def test_keras_loads_released_and_new_files_after_one_import(tmp_path):
    code = """
import sys, keras, numpy
import gesture_early.keras_models
new_file, *paths = sys.argv[1:]
for path, model in [(path, keras.saving.load_model(path, safe_mode=True)) for path in paths]:
    from gesture_early.models.serialization import load_network, save_network
    from pathlib import Path
    save_network(model, Path(new_file))
    expected = load_network(Path(path)).get_weights()
    numpy.testing.assert_equal(keras.saving.load_model(new_file, safe_mode=True).get_weights(), expected)
    print(model.name)
"""
    command = [sys.executable, "-c", code, tmp_path / "new.keras", *RELEASES.glob("*/*/model.keras")]
    assert set(subprocess.check_output(command, text=True).split()) == {"fast", "paper"}
