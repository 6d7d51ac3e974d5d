"""Golden input and output, for verifying a port of the host. See docs/model-file.md."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from gesture_early.runtime.backends import Backend
from gesture_early.runtime.session import Session
from gesture_early.utils.atomic_write import FileKind, write_atomically
from gesture_early_export.probe import TOLERANCE, make_probe_scripts

GOLDEN_VERSION = 1
GOLDEN_FILE = FileKind("a golden file", rb'\{"format_version":\d+,"tolerance"')


class _RecordingBackend:
    """Wraps a `Backend`, and records each step and its output, rounded to 6 decimals."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.manifest = backend, backend.manifest
        self.step_size, self.state_size = backend.step_size, backend.state_size
        self.steps: list[list[float]] = []
        self.outputs: list[list[float]] = []

    def step(self, step: np.ndarray) -> np.ndarray:
        output = self._backend.step(step)
        for rows, row in ((self.steps, step), (self.outputs, output)):
            rows.append([round(value, 6) for value in row.tolist()])
        return output

    def clear(self) -> None:
        self._backend.clear()


def write_golden(backend: Backend, path: Path) -> None:
    """Runs the probe scripts on `backend`, and writes every call's trace to `path` as JSON."""
    recorder, cases = _RecordingBackend(backend), []
    for script in make_probe_scripts(backend.manifest):
        session, calls = Session(recorder, replace(backend.manifest, threshold=script.threshold)), []
        for call, arguments in script.calls:
            recorder.steps, recorder.outputs = [], []
            events = [event.to_dict() for event in getattr(session, call)(*arguments)]
            trace = {"steps": recorder.steps, "outputs": recorder.outputs, "events": events}
            calls.append({"call": call, "arguments": arguments, **trace})
        cases.append({"name": script.name, "threshold": script.threshold, "calls": calls})
    golden = {"format_version": GOLDEN_VERSION, "tolerance": TOLERANCE, "cases": cases}
    write_atomically(path, json.dumps(golden, separators=(",", ":")).encode(), GOLDEN_FILE)
