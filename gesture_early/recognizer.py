"""The streaming recognizer: pointer events in, commit and end events out."""

from __future__ import annotations  # or inspect.signature would fail on the names imported for typing

import math
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, SupportsFloat

from numpy.typing import ArrayLike

from gesture_early.data.pointer_events import PHASES
from gesture_early.data.readers.source import normalize_name
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.errors import InputError
from gesture_early.runtime.backends import open_backend
from gesture_early.runtime.events import Candidate, Event
from gesture_early.runtime.host import Host
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.session import Session
from gesture_early.runtime.unit_check import UnitChecker

if TYPE_CHECKING:
    from gesture_early.sparse.dictionary import Dictionary
    from gesture_early.teaching.taught_stream import TaughtStream


class Recognizer:
    """Classifies each gesture in one stream of pointer events once, before the gesture ends.

    `model` is an .onnx or .tflite file or a model directory; the default is the bundled model.
    `scale` multiplies x and y, to convert them to the model's training units.
    `caution`, from 0 (earliest) to 1 (fewest errors), overrides the model's value.
    `dictionary`, a sparse Dictionary or its path, verifies finished gestures and stores enrolled samples.
    `compiled` runs the model as the C that `export` writes, which needs the `c` extra and a C compiler.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        scale: float = 1.0,
        caution: float | None = None,
        dictionary: Dictionary | str | PathLike[str] | None = None,
        compiled: bool = False,
    ) -> None:
        if not 0 < scale < math.inf:
            raise InputError(f"scale must be a positive number, got {scale}")
        backend = open_backend(model)
        manifest = backend.manifest
        self.manifest: Manifest = manifest if caution is None else manifest.with_caution(caution)
        self.host: Host = (
            _create_compiled_host(model, self.manifest, scale)
            if compiled
            else Session(backend, self.manifest, scale)
        )
        """Exposes the model's steps for inspection. Send input to `Recognizer.feed`, not to the host."""
        self._scale = scale
        self._unit_check = UnitChecker(manifest.step_length / scale, manifest.idle_ms)
        self._taught = None if dictionary is None else self._create_dictionary_stream(dictionary)

    @property
    def labels(self) -> tuple[str, ...]:
        """The model's classes, and then those that only the dictionary has."""
        enrolled = self._taught.opinion.dictionary.labels if self._taught else ()
        return tuple(dict.fromkeys(self.manifest.labels + enrolled))

    @property
    def idle_ms(self) -> float:
        """The time without input after which `tick` flushes pending events and clears the state."""
        return (self._taught or self.manifest).idle_ms

    @property
    def candidates(self) -> list[Candidate]:
        """Labels for the current ink, by descending probability. The remainder to 1 is background."""
        return self.host.candidates

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int = 0) -> list[Event]:
        """Processes a "down", "move", "up" or "cancel" at time `t` in ms, and returns the emitted events."""
        if phase not in PHASES:
            raise ValueError(f"phase must be down, move, up or cancel, got {phase!r}")
        try:  # convert to float64: a float32 time is too coarse to add idle_ms to
            x, y, t = float(x), float(y), float(t)
            is_finite = math.isfinite(x) and math.isfinite(y) and math.isfinite(t)
        except TypeError, ValueError, OverflowError:
            is_finite = False
        if not is_finite:
            raise ValueError(f"x, y and t must be finite numbers, got {x!r}, {y!r} and {t!r}")
        if self._unit_check.is_active:
            self._unit_check.record_event(phase, x, y, t, pointer)
        return (self._taught or self.host).feed(phase, x, y, t, pointer)

    def tick(self, t: float) -> list[Event]:
        """Advances the clock to `t` in ms without input, and returns the emitted events."""
        if not (isinstance(t, SupportsFloat) and math.isfinite(t)):
            raise ValueError(f"t must be a finite number, got {t!r}")
        return (self._taught or self.host).tick(float(t))

    def reset(self) -> list[Event]:
        """Clears the stream state. Returns the end event of an open commit, if any."""
        return (self._taught or self.host).reset()

    def learn(self, label: str, strokes: Iterable[ArrayLike] | Recording) -> None:
        """Adds one sample of a known or a new class to the dictionary, in the units that `feed` takes.

        A stroke is a list of [x, y] or [x, y, t]. Raises ValueError on a bad label or ink.
        """
        sample_strokes = make_strokes(strokes.strokes if isinstance(strokes, Recording) else strokes)
        if (name := normalize_name(label, "label")) is None:
            raise ValueError(f"the label is empty, got {label!r}")
        stream = self._taught or self._create_dictionary_stream(None)
        stream.opinion.learn(name, sample_strokes)
        self._taught = stream

    def save_dictionary(self, path: str | PathLike[str]) -> None:
        """Writes the dictionary, with all that `learn` has added, for `dictionary=` to load.

        Raises InputError, and leaves `path` unchanged, if it has samples that this dictionary lacks.
        """
        (self._taught or self._create_dictionary_stream(None)).opinion.dictionary.save(Path(path))

    def _create_dictionary_stream(self, dictionary: Dictionary | str | PathLike[str] | None) -> TaughtStream:
        # Imported lazily: the sparse classifier is optional.
        from gesture_early.teaching.second_opinion import SecondOpinion
        from gesture_early.teaching.taught_stream import TaughtStream

        classifier = SecondOpinion(dictionary, self.manifest, self._scale)
        return TaughtStream(self.host, classifier, self.manifest.step_length / self._scale)


def _create_compiled_host(model: str | PathLike[str] | None, manifest: Manifest, scale: float) -> Host:
    from gesture_early.codegen.compiler import compile_model
    from gesture_early.codegen.host import CompiledHost

    return CompiledHost(compile_model(model), manifest, scale)
