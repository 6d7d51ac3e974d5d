"""Protocols for the objects that run a model over one stream of pointer events."""

from typing import NamedTuple, Protocol

import numpy as np

from gesture_early.runtime.events import Candidate, Event


class Stream(Protocol):
    """Converts pointer events and ticks to gesture events. `Recognizer` documents the methods."""

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int, /) -> list[Event]: ...

    def tick(self, t: float, /) -> list[Event]: ...

    def reset(self) -> list[Event]: ...


class TimedStream(Stream, Protocol):
    @property
    def idle_ms(self) -> float:
        """The time without input after which the caller must call `tick`."""


class StepResult(NamedTuple):
    """The model's prediction for one step."""

    start: float
    """The start time of the step's segment, in ms."""
    probabilities: np.ndarray
    """Shape (labels,)."""
    is_idle: bool


class Host(Stream, Protocol):
    """A stream that exposes its steps, so that other code can wrap it. It does not validate input."""

    @property
    def step_count(self) -> int:
        """The number of steps since the model was loaded, excluding idle steps."""

    @property
    def last_step(self) -> StepResult | None:
        """None at the start of a stream."""

    @property
    def open_commit(self) -> Event | None: ...

    @property
    def candidates(self) -> list[Candidate]: ...

    def is_idle_due(self, t: float, phase: str | None = None) -> bool:
        """Whether the idle timeout expires before an event of `phase` at `t` ms. None means a tick."""

    def run_idle_step(self, t: float) -> list[Event]:
        """Runs an idle step at `t` ms, which flushes pending events and clears the model's state."""
