"""Converts a network to ONNX or TFLite, verifies the result, and writes it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gesture_early.codegen.sources import FileContents
from gesture_early.errors import InputError
from gesture_early.runtime import quantization
from gesture_early.runtime.backends import load_backend
from gesture_early.runtime.manifest import METADATA_KEY
from gesture_early.utils.atomic_write import FileKind, check_output, write_atomically
from gesture_early.utils.locks import is_device
from gesture_early.utils.output_capture import capture_output
from gesture_early_export import packages

if TYPE_CHECKING:
    from gesture_early.models.network import GestureNetwork


class PackageFormat(NamedTuple):
    """An export format that is a directory, compiled from the ONNX file. It requires the extra `extra`."""

    extra: str
    build: Callable[[bytes, object, bool], FileContents]
    """Called as build(onnx_content, name for error messages, use_int8)."""
    is_always_int8: bool = False


PACKAGES = {
    "web": PackageFormat("web", packages.build_web_package, is_always_int8=True),
    "c": PackageFormat("c", packages.build_c_package),
    "android": PackageFormat("c", packages.build_android_package),
}
FILE_FORMATS = {"onnx": "onnx", "tflite": "tflite"} | dict.fromkeys(PACKAGES, "onnx")
"""Maps each export format to the format of the model file that it is built from."""

_FILE_KINDS = {
    "onnx": FileKind("an ONNX model", rb"\x08.\x12"),
    "tflite": FileKind("a TFLite model", rb"....TFL3"),
}
_MANIFEST_FILE = FileKind("a model's manifest", rb'\{\s*"format_version": \d+,\s*"preset"')


def export_model(network: GestureNetwork, format: str, path: Path, quantize: str | None = None) -> None:
    """Writes `network` as an "onnx" or "tflite" file. `quantize` is None or "int8"."""
    write_export(convert_network(network, format, quantize, path), format, path)


def convert_network(network: GestureNetwork, format: str, quantize: str | None, source: object) -> bytes:
    """Returns the "onnx" or "tflite" file, verified against Keras. `source` names the model in errors."""
    with capture_output():
        from gesture_early.models.serialization import with_manifest
        from gesture_early_export import to_onnx, to_tflite
        from gesture_early_export.model_verification import check_against_keras

        if quantize:
            network = with_manifest(network, network.manifest)
            network.set_weights(list(map(quantization.round_weights, network.get_weights())))
        convert = to_onnx.convert_to_onnx if format == "onnx" else to_tflite.convert_to_tflite
        content = convert(network, bool(quantize))
        check_against_keras(load_backend(content, source), network, source)
    return content


def check_file_outputs(format: str, path: Path) -> None:
    """Raises InputError if writing the model or its manifest at `path` would replace an unrelated file."""
    check_output(path, _FILE_KINDS[format])
    check_output(get_manifest_path(path), _MANIFEST_FILE)
    content = path.read_bytes() if path.exists() and not is_device(path) else b""
    if content and METADATA_KEY.encode() not in content:
        problem = "is not a gesture-early model, so it was not replaced"
        raise InputError(f"{path}: {problem}; give --out another path")


def write_export(content: bytes, format: str, path: Path) -> None:
    """Writes a model file, and a sidecar manifest for hosts that can't read the embedded one."""
    check_file_outputs(format, path)
    with capture_output():
        manifest = load_backend(content, path).manifest
    write_atomically(path, content, _FILE_KINDS[format])
    if path.suffix and not is_device(path):
        write_atomically(get_manifest_path(path), f"{manifest.to_json()}\n".encode(), _MANIFEST_FILE)


def get_manifest_path(model_file: Path) -> Path:
    """Returns the path of the sidecar manifest, such as model.onnx.json."""
    return model_file.with_name(f"{model_file.name}.json")
