"""The Python host: samples steps, runs the model file on each, and decodes events from its output."""

import math

import numpy as np

from gesture_early.data.pointer_events import CANCEL, IDLE, PHASES
from gesture_early.runtime import layout
from gesture_early.runtime.backends import Backend
from gesture_early.runtime.event_decoder import EventDecoder
from gesture_early.runtime.events import Candidate, Event
from gesture_early.runtime.host import StepResult
from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.samplers import make_sampler

_PHASE_CODES = {name: code for code, name in enumerate(PHASES)}


class Session:
    """Implements `Host`. docs/model-file.md specifies the same loop for other languages."""

    def __init__(self, backend: Backend, manifest: Manifest, scale: float = 1.0) -> None:
        self._backend, self._manifest, self._scale = backend, manifest, scale
        self.step_count = 0
        self._clear_state()

    @property
    def open_commit(self) -> Event | None:
        return self._decoder.open_commit

    @property
    def last_step(self) -> StepResult | None:
        if self._output is None:
            return None
        is_idle = not self._decoder.step_times
        start = self._now if is_idle else self._decoder.get_step_time(self._output[layout.AGE])
        return StepResult(start, self._output[layout.PROBABILITIES :].copy(), is_idle)

    @property
    def candidates(self) -> list[Candidate]:
        output = self._output
        if output is None or self._step[CANCEL] or self._step[IDLE]:
            return []
        if output[layout.END_OUTCOME] == layout.CANCELLED and not output[layout.COMMIT]:
            return []
        probabilities = output[layout.PROBABILITIES :].tolist()
        candidates = map(Candidate, self._manifest.labels, probabilities, strict=True)
        return sorted(candidates, key=lambda candidate: -candidate.probability)

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int) -> list[Event]:
        events = self.run_idle_step(t) if self.is_idle_due(t, phase) else []
        self._now = t
        sampler = self._sampler
        count = sampler.feed(_PHASE_CODES[phase], pointer, x, y, t)
        # A resting contact's jitter is not activity, or a palm would postpone the idle timeout forever.
        if count or (pointer == sampler.active_pointer and pointer in sampler.pointers):
            self._idle_deadline = t + self._manifest.idle_ms
        if count:
            self.step_count += count
            self._run_steps(count, events)
        return events

    def tick(self, t: float) -> list[Event]:
        return self.run_idle_step(t) if self.is_idle_due(t) else []

    def reset(self) -> list[Event]:
        events = self.run_idle_step(self._now)[:1] if self.open_commit else []
        self._clear_state()
        return events

    def is_idle_due(self, t: float, phase: str | None = None) -> bool:
        step_times = self._decoder.step_times
        if phase == "down" and step_times and t >= step_times[-1] + self._manifest.idle_ms:
            return True  # any contact that has been down for this long is resting
        return t >= self._idle_deadline

    def run_idle_step(self, t: float) -> list[Event]:
        self._now = t
        events: list[Event] = []
        self._run_steps(self._sampler.feed(IDLE, 0, 0.0, 0.0, t), events)
        self._decoder.step_times.clear()
        self._idle_deadline = math.inf
        return events

    def _clear_state(self) -> None:
        self._backend.clear()
        self._sampler = make_sampler(self._manifest, self._scale)
        self._decoder = EventDecoder(self._manifest)
        self._output: np.ndarray | None = None
        self._idle_deadline = math.inf
        self._now = 0.0

    def _run_steps(self, count: int, events: list[Event]) -> None:
        """Runs the model on the sampler's first `count` steps, and appends their events to `events`."""
        for index in range(count):
            self._step = step = self._sampler.steps[index]
            step[layout.THRESHOLD] = self._manifest.threshold
            self._output = self._backend.step(step)
            events += self._decoder.decode_step(self._output, self._now)
