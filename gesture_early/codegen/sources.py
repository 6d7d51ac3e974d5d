"""Collects a model's C files: the host, which all models share, and the generated step function."""

from pathlib import Path

from gesture_early.errors import InputError, require_extra
from gesture_early.runtime.backends import detect_model_format, load_backend
from gesture_early.runtime.manifest import Manifest

FileContents = dict[str, bytes]
"""File contents by relative POSIX path."""

_SOURCE_DIRECTORY = Path(__file__).parent


def read_files(directory: Path, pattern: str = "**/*") -> FileContents:
    """Reads the files in `directory` that match the glob `pattern`."""
    paths = sorted(path for path in directory.glob(pattern) if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def require_portable(manifest: Manifest, source: object) -> None:
    """Raises InputError if the model's preset can't be compiled. `source` names the model in the error."""
    if not manifest.traits.is_portable:
        problem = "renders its input in Python, so it can't be compiled to C, web or Android"
        raise InputError(f"{source}: the {manifest.preset} preset {problem}; train with the fast preset")


def build_library_sources(content: bytes, source: object, use_int8: bool = False) -> FileContents:
    """Returns the C library's files for an ONNX file's `content`. `source` names the model in errors."""
    if detect_model_format(content) != "onnx":
        raise InputError(f"{source}: C is generated from ONNX, so give an ONNX file or the model directory")
    manifest = load_backend(content, source).manifest
    require_portable(manifest, source)
    require_extra("c", "Generating C")
    from gesture_early.codegen.generator import generate_model_sources

    generated = generate_model_sources(content, manifest, source, use_int8)
    return read_files(_SOURCE_DIRECTORY / "c") | {name: code.encode() for name, code in generated.items()}


def read_bindings(*names: str) -> FileContents:
    """Returns the files `names` of bindings/, with the event queue that every language binding uses."""
    names = ("gesture_early_queue.c", "gesture_early_queue.h", *names)
    return {name: (_SOURCE_DIRECTORY / "bindings" / name).read_bytes() for name in names}
