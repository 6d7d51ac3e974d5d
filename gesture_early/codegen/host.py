"""The ctypes binding of the C host."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_double, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from itertools import batched
from typing import Any

import numpy as np

from gesture_early.data.pointer_events import PHASES
from gesture_early.runtime import layout
from gesture_early.runtime.events import Candidate, Event, Outcome
from gesture_early.runtime.host import StepResult
from gesture_early.runtime.manifest import Manifest

EVENT_FIELD_COUNT = 7
_PHASE_CODES = {name: code for code, name in enumerate(PHASES)}
_OUTCOMES: tuple[Outcome | None, ...] = (None, "confirmed", "revised", "cancelled")
# Each function's return type, and its argument types after the recognizer's address.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "ge_queue_init": (POINTER(c_double),),
    "ge_set_threshold": (c_bool, c_double),
    "ge_set_scale": (c_bool, c_double),
    "ge_feed": (c_bool, c_int, c_double, c_double, c_double, c_int64),
    "ge_tick": (c_bool, c_double),
    "ge_reset": (None,),
    "ge_candidates": (POINTER(c_float),),
    "ge_step_count": (c_uint64,),
    "ge_is_idle_due": (c_bool, c_double, c_bool),
    "ge_run_idle_step": (None, c_double),
    "ge_get_last_output": (POINTER(c_float),),
    "ge_is_last_step_idle": (c_bool,),
    "ge_get_last_step_start": (c_double,),
}


def decode_events(fields: Sequence[float], labels: Sequence[str]) -> list[Event]:
    """Decodes queued events, EVENT_FIELD_COUNT numbers each, in the layout of gesture_early_queue.h."""
    events = []
    for is_end, outcome, label, confidence, t, start, late in batched(fields, EVENT_FIELD_COUNT, strict=True):
        name, result = labels[int(label)], _OUTCOMES[int(outcome)]
        events.append(Event("end" if is_end else "commit", name, confidence, t, start, result, bool(late)))
    return events


class CompiledHost:
    """A `Host` on a `library` from `compile_model`. `manifest` is that model's, at any caution."""

    def __init__(self, library: ctypes.CDLL, manifest: Manifest, scale: float = 1.0) -> None:
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, [c_void_p, *arguments]
        library.ge_queue_size.restype = c_size_t
        self._library, self._labels = library, manifest.labels
        self._memory = (c_double * (library.ge_queue_size() // ctypes.sizeof(c_double)))()
        self._address = c_void_p(ctypes.addressof(self._memory))
        self._queue = library.ge_queue_init(self._address)
        self.set_threshold(manifest.threshold)
        if not library.ge_set_scale(self._address, scale):
            raise ValueError(f"scale must be positive and give a finite step length, got {scale}")
        self.open_commit: Event | None = None

    @property
    def step_count(self) -> int:
        return self._library.ge_step_count(self._address)

    @property
    def last_output(self) -> np.ndarray | None:
        """The model's `output` row. None at the start of a stream."""
        output = self._library.ge_get_last_output(self._address)
        return np.array(output[: layout.PROBABILITIES + len(self._labels)], np.float32) if output else None

    @property
    def last_step(self) -> StepResult | None:
        if (output := self.last_output) is None:
            return None
        start = self._library.ge_get_last_step_start(self._address)
        is_idle = self._library.ge_is_last_step_idle(self._address)
        return StepResult(start, output[layout.PROBABILITIES :], is_idle)

    @property
    def candidates(self) -> list[Candidate]:
        if not (probabilities := self._library.ge_candidates(self._address)):
            return []
        candidates = map(Candidate, self._labels, probabilities[: len(self._labels)], strict=True)
        return sorted(candidates, key=lambda candidate: -candidate.probability)

    def set_threshold(self, threshold: float) -> None:
        self._library.ge_set_threshold(self._address, threshold)

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int) -> list[Event]:
        self._library.ge_feed(self._address, _PHASE_CODES[phase], x, y, t, int(pointer))
        return self._pop_events()

    def tick(self, t: float) -> list[Event]:
        self._library.ge_tick(self._address, t)
        return self._pop_events()

    def reset(self) -> list[Event]:
        self._library.ge_reset(self._address)
        events, self.open_commit = self._pop_events(), None
        return events

    def is_idle_due(self, t: float, phase: str | None = None) -> bool:
        return self._library.ge_is_idle_due(self._address, t, phase == "down")

    def run_idle_step(self, t: float) -> list[Event]:
        self._library.ge_run_idle_step(self._address, t)
        return self._pop_events()

    def _pop_events(self) -> list[Event]:
        """Empties the C queue, updates `open_commit`, and returns the events."""
        if not (count := self._queue[0]):
            return []
        self._queue[0] = 0
        events = decode_events(self._queue[1 : 1 + int(count) * EVENT_FIELD_COUNT], self._labels)
        self.open_commit = events[-1] if events[-1].type == "commit" else None
        return events
