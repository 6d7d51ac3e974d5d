"""An export replaces only what a previous export wrote, and keeps a model directory consistent."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import onnx
import pytest

from gesture_early import InputError, Recognizer
from gesture_early.api.export import export
from gesture_early.codegen.sources import read_files
from gesture_early_export import package_directory

LEGACY_PACKAGES = Path(__file__).parents[1] / "release" / "0.2.0-exports" / "packages.tar.xz"
"""Release 0.2.0's exports of tests/release/0.1.0/fast."""
MODEL_FILES = {
    "c": "gesture_early_model.c",
    "web": "model.wasm",
    "android": "src/main/cpp/gesture_early_model.c",
}


@pytest.fixture
def legacy_directory(tmp_path):
    with tarfile.open(LEGACY_PACKAGES) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.fixture
def model_copy(model_directory, tmp_path):
    return shutil.copytree(model_directory, tmp_path / "model")


@pytest.mark.parametrize(
    ("format", "names"),
    [
        ("c", ["CMakeLists.txt", "README.md"]),
        ("web", ["README.md", "index.html", "package.json"]),
        ("android", ["build.gradle"]),
    ],
)
def test_a_0_2_0_export_is_replaced_except_for_user_files(golden_model, legacy_directory, format, names):
    package = legacy_directory / format
    original = read_files(package)
    edited = {name: original[name] + b"edited\n" for name in names}
    for name, content in edited.items():
        (package / name).write_bytes(content)
    with pytest.raises(InputError, match=f"would replace {', '.join(names)}, which"):
        export(golden_model, format, package)
    assert read_files(package) == original | edited

    for name in names:
        (package / name).write_bytes(original[name])
    export(golden_model, format, package)
    assert (package / MODEL_FILES[format]).read_bytes() != original[MODEL_FILES[format]]


@pytest.mark.parametrize("format", MODEL_FILES)
def test_every_file_of_a_0_2_0_export_is_replaceable_after_templates_change(legacy_directory, format):
    files = dict.fromkeys(read_files(legacy_directory / format), b"new")
    package_directory.write_package(files, legacy_directory / format)
    assert read_files(legacy_directory / format).items() >= files.items()


@pytest.mark.parametrize("name", ["CMakeLists.txt", "gesture_early_model.c"])
def test_an_edited_file_is_not_replaced(export_cached, golden_model, tmp_path, name):
    package = shutil.copytree(export_cached("c"), tmp_path / "c")
    (package / name).write_bytes((package / name).read_bytes() + b"// edited\n")
    expected = read_files(package)
    with pytest.raises(InputError, match=f"would replace {name}"):
        export(golden_model, "c", package)
    assert read_files(package) == expected


def test_converted_line_endings_and_unrelated_files_do_not_block_an_export(tmp_path):
    (tmp_path / "notes.md").write_bytes(b"user")
    package_directory.write_package({"README.md": b"old\n"}, tmp_path)
    for name, content in read_files(tmp_path).items():
        (tmp_path / name).write_bytes(content.replace(b"\n", b"\r\n"))
    package_directory.write_package({"README.md": b"new\n"}, tmp_path)
    assert read_files(tmp_path, "*.md") == {"README.md": b"new\n", "notes.md": b"user"}


@pytest.mark.parametrize("write_count", [0, 1, 5, 13])
def test_an_interrupted_export_can_be_replaced(legacy_directory, monkeypatch, write_count):
    package, write_atomically, written_paths = legacy_directory / "c", package_directory.write_atomically, []
    names = list(read_files(package))

    def write_until_interrupted(path, content):
        if len(written_paths) == write_count:
            raise KeyboardInterrupt
        written_paths.append(path)
        write_atomically(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(package_directory, "write_atomically", write_until_interrupted)
        package_directory.write_package(dict.fromkeys(names, b"first"), package)
    package_directory.write_package(dict.fromkeys(names, b"second"), package)
    assert {(package / name).read_bytes() for name in names} == {b"second"}


@pytest.mark.parametrize(
    ("source", "options", "name"),
    [
        ("", {"format": "onnx", "caution": 0.9}, "model-caution-0.9.onnx"),
        ("model.tflite", {"format": "tflite", "caution": 0.9}, "model-caution-0.9.tflite"),
        ("", {"format": "onnx", "quantize": "int8"}, "model-int8.onnx"),
    ],
)
def test_a_variant_does_not_replace_the_calibrated_model(model_copy, source, options, name):
    expected = read_files(model_copy)
    path = export(model_copy / source, **options)
    assert read_files(model_copy).items() >= expected.items()
    assert (path.name, Recognizer(path).manifest.caution) == (name, options.get("caution", 0.5))
    with pytest.raises(InputError, match=r"must match the model\.keras"):
        export(model_copy / source, out=model_copy / f"model.{options['format']}", **options)


def test_another_model_is_not_exported_into_a_model_directory(model_copy, golden_model):
    expected = read_files(model_copy)
    with pytest.raises(InputError, match=r"must match the model\.keras"):
        export(golden_model, "onnx", model_copy)
    assert read_files(model_copy) == expected


def test_a_third_party_onnx_model_is_not_replaced(golden_model, tmp_path):
    content = onnx.helper.make_model(onnx.GraphProto(), producer_name="pytorch").SerializeToString()
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(InputError, match="is not a gesture-early model"):
        export(golden_model, "onnx", tmp_path)
    assert read_files(tmp_path) == {"model.onnx": content}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no /dev/stdout")
def test_a_model_on_stdout_is_not_mixed_with_messages(golden_model):
    command = [sys.executable, "-m", "gesture_early_cli", "export", golden_model, "--format=onnx"]
    result = subprocess.run([*command, "--out=/dev/stdout"], capture_output=True, check=True)
    assert result.stdout == golden_model.read_bytes()
