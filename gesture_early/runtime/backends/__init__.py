"""Loads a model file with the backend for its format."""

from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np

from gesture_early.errors import InputError, MissingExtraError, format_cause, require_extra
from gesture_early.runtime.manifest import Manifest

ONNX_NAME = "model.onnx"
BUNDLED = "bundled"
"""The MODEL argument that selects the bundled model, unless a file has that name."""
MAX_MODEL_BYTES = 256 << 20


class Backend(Protocol):
    """A loaded model file with the state of one stream."""

    manifest: Manifest
    step_size: int
    state_size: int

    def step(self, step: np.ndarray) -> np.ndarray:
        """Runs one step, (step_size,), and returns its output row. The next call may overwrite that row."""

    def clear(self) -> None:
        """Resets the state to the start of a stream."""


def get_bundled_model_path(suffix: str = ".onnx") -> Path:
    """Returns the bundled model's path: inside the package in a wheel, or beside it in the source tree."""
    package = Path(__file__).resolve().parents[2]
    root = package if (package / "saved_models").is_dir() else package.parent
    return root / "saved_models" / f"gestures{suffix}"


def find_model(model: str | PathLike[str] | None) -> Path:
    """Resolves a MODEL argument (a file, a model directory, "bundled" or None) to an existing file."""
    path = Path(model) if model is not None else get_bundled_model_path()
    if path == Path(BUNDLED) and not path.exists():
        path = get_bundled_model_path()
    if path.is_dir():
        path = path / ONNX_NAME
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. Make one with `gesture-early train`.")
    return path


def read_model(path: Path) -> bytes:
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path}: a model file is limited to {MAX_MODEL_BYTES >> 20} MB")
    return path.read_bytes()


def detect_model_format(content: bytes) -> str:
    """Returns "tflite" or "onnx". Only TFLite has a file signature, so anything else is tried as ONNX."""
    return "tflite" if content[4:8] == b"TFL3" else "onnx"


def open_backend(model: str | PathLike[str] | None) -> Backend:
    """Loads an .onnx or .tflite file, a model directory, or with None the bundled model."""
    path = find_model(model)
    if path.suffix == ".keras":
        raise InputError(f"{path}: give its folder, or a file from `gesture-early export`")
    return load_backend(read_model(path), path)


def load_backend(content: bytes, source: object) -> Backend:
    """Loads and warms up a model from a file's bytes. `source` names the file in error messages."""
    try:
        if detect_model_format(content) == "tflite":
            require_extra("tflite", "Running a .tflite file")
            from gesture_early.runtime.backends.litert import LiteRtBackend

            backend: Backend = LiteRtBackend(content, source)
        else:
            from gesture_early.runtime.backends.onnx_runtime import OnnxBackend

            backend = OnnxBackend(content, source)
        # The first step is slow, and exposes a corrupt graph at load time instead of in mid-gesture.
        if not np.isfinite(backend.step(np.zeros(backend.step_size, np.float32))).all():
            raise ValueError("the output is not finite")
    except InputError, MissingExtraError:
        raise
    except ImportError as error:
        package = "ai-edge-litert" if detect_model_format(content) == "tflite" else "onnxruntime"
        raise MissingExtraError(
            f"Running {source} needs {package}, which failed to import ({format_cause(error)}). "
            f"Install it with: pip install --force-reinstall {package}"
        ) from error
    except Exception as error:  # the runtimes' exceptions have no common base class
        raise InputError(
            f"{source}: the runtime can't load it ({format_cause(error)}). "
            "It may be cut off, or not a model from `gesture-early export`."
        ) from error
    backend.clear()
    return backend
