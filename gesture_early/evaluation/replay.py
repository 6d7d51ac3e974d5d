"""Replays a recording as the `run` command does, and captures the recogniser's per-step predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from gesture_early.data.recording import Recording
from gesture_early.recognizer import Recognizer
from gesture_early.runtime.events import Candidate, Event
from gesture_early.runtime.host import Stream
from gesture_early.runtime.replay import replay_recording

DEFAULT_IDLE_MS = 1000.0
"""The idle time before a tick, for a recogniser without an `idle_ms` attribute."""


@dataclass(frozen=True)
class ReplayResult:
    """The output of one replay. Fields other than `events` are filled only for a `Recognizer`."""

    events: Sequence[Event]
    last_label: str | None = None
    """The most probable class at the last frame, regardless of commits."""
    frame_times: Sequence[float] = ()
    """For each model step, the time (ms) of the input that completed it."""
    candidates: Sequence[tuple[float, list[Candidate]]] = ()
    """With `trace`, the time and the candidates after each input that produced a step."""


def run_replay(recognizer: Stream, recording: Recording, trace: bool = False) -> ReplayResult:
    if not isinstance(recognizer, Recognizer):
        return ReplayResult(replay_recording(_RecognizerAdapter(recognizer), recording))
    observer = _RecognizerObserver(recognizer, trace)
    events = replay_recording(observer, recording)
    return ReplayResult(events, observer.last_label, observer.frame_times, observer.candidates)


class RecognizerSpec:
    """A model and its `Recognizer` options, which suffice to reload it, in any process."""

    def __init__(self, model: str | PathLike[str] | None = None, **options: Any) -> None:
        self.model, self.options = model, options
        self.recognizer = Recognizer(model, **options)
        self.manifest = self.recognizer.manifest

    def with_options(self, **changes: Any) -> RecognizerSpec:
        return RecognizerSpec(self.model, **self.options | changes)

    def run_replay(self, recording: Recording) -> ReplayResult:
        return run_replay(self.recognizer, recording)


class _RecognizerObserver:
    """Wraps a `Recognizer` to record the fields of ReplayResult during a replay."""

    def __init__(self, recognizer: Recognizer, trace: bool) -> None:
        self._recognizer, self._host, self._trace = recognizer, recognizer.host, trace
        self._step_count = self._host.step_count
        self.idle_ms, self.reset = recognizer.idle_ms, recognizer.reset
        self.last_label: str | None = None
        self.frame_times: list[float] = []
        self.candidates: list[tuple[float, list[Candidate]]] = []

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int) -> list[Event]:
        events = self._recognizer.feed(phase, x, y, t, pointer)
        if new_step_count := self._host.step_count - self._step_count:
            self._step_count += new_step_count
            self.frame_times += [t] * new_step_count
            if self._trace:
                self.candidates.append((t, self._recognizer.candidates))
        return events

    def tick(self, t: float) -> list[Event]:
        manifest, step = self._recognizer.manifest, self._host.last_step
        events = self._recognizer.tick(t)
        # The final idle step is then the last frame: only it rules out a longer gesture (X or asterisk).
        if manifest.traits.tracks_gestures:
            step = self._host.last_step
        if step is not None:
            self.last_label = manifest.labels[int(step.probabilities.argmax())]
        return events


class _RecognizerAdapter:
    """Adapts a third-party recogniser, whose events may be any objects with the fields of `Event`."""

    def __init__(self, recognizer: Stream) -> None:
        self._recognizer = recognizer
        self.idle_ms: float = getattr(recognizer, "idle_ms", DEFAULT_IDLE_MS)

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int) -> list[Event]:
        return [*map(_convert_event, self._recognizer.feed(phase, x, y, t, pointer))]

    def tick(self, t: float) -> list[Event]:
        return [*map(_convert_event, self._recognizer.tick(t))]

    def reset(self) -> list[Event]:
        return [*map(_convert_event, self._recognizer.reset())]


def _convert_event(event: Any) -> Event:
    defaults = {"confidence": 1.0, "start": event.t, "outcome": None, "late": False, "stop": None}
    optional = {name: getattr(event, name, default) for name, default in defaults.items()}
    return Event(type=event.type, label=event.label, t=event.t, **optional)
