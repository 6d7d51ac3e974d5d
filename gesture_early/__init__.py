"""Recognizes pen, touch and mouse gestures before they are finished."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gesture_early.errors import InputError as InputError

if TYPE_CHECKING:
    from gesture_early.api.alignment import align as align
    from gesture_early.api.cross_validation import cross_validate as cross_validate
    from gesture_early.api.evaluation import evaluate as evaluate
    from gesture_early.api.export import export as export
    from gesture_early.api.reading import read as read
    from gesture_early.api.training import calibrate as calibrate
    from gesture_early.api.training import train as train
    from gesture_early.data.recording import Gesture as Gesture
    from gesture_early.data.recording import Recording as Recording
    from gesture_early.recognizer import Recognizer as Recognizer
    from gesture_early.runtime.events import Event as Event

# ONNX Runtime reads this once, on import. Child processes inherit it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# No submodule may have one of these names: once imported, it would shadow the function.
_MODULE_BY_NAME = {
    "Event": "runtime.events",
    "Gesture": "data.recording",
    "Recognizer": "recognizer",
    "Recording": "data.recording",
    "align": "api.alignment",
    "calibrate": "api.training",
    "cross_validate": "api.cross_validation",
    "evaluate": "api.evaluation",
    "export": "api.export",
    "read": "api.reading",
    "train": "api.training",
}
if not TYPE_CHECKING:  # type checkers read the imports above
    __all__ = ["InputError", *_MODULE_BY_NAME]


def __getattr__(name: str) -> Any:
    # Lazy, so that `gesture-early --help` doesn't import numpy.
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'gesture_early' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULE_BY_NAME})
