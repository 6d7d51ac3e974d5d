"""User errors. The command line prints them without a traceback."""

from importlib.util import find_spec
from textwrap import shorten

_ONNX_MODULES = ("onnx", "onnx_ir", "platformdirs")
_MODULES_BY_EXTRA = {
    "c": (*_ONNX_MODULES, "emx_onnx_cgen"),
    "web": (*_ONNX_MODULES, "emx_onnx_cgen", "wasmtime", "ziglang"),
    "tflite": ("ai_edge_litert",),
    "plots": ("matplotlib", "jinja2"),
    "sparse": ("scipy", "sklearn"),
    "studio": ("fastapi", "uvicorn"),
    "train": (
        *_ONNX_MODULES,
        "ai_edge_litert",
        "keras",
        "numba",
        "pydantic",
        "rich",
        "tensorflow",
        "tf2onnx",
    ),
}


class InputError(ValueError):
    """Invalid input. The message names the file, the location and the cause."""


class MissingExtraError(ImportError):
    """A dependency or an optional part of the product is not installed."""


def format_cause(error: Exception) -> str:
    """The type and message of another library's exception, as one line for an error message."""
    return shorten(f"{type(error).__name__}: {error}", width=400)


def require_extra(extra: str, purpose: str) -> None:
    """Raises MissingExtraError unless `extra` is installed. `purpose` names the feature in the message."""
    if not all(find_spec(module) for module in _MODULES_BY_EXTRA[extra]):
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra. "
            f'Install it from a clone of gesture-early with: pip install ".[{extra}]"'
        )
