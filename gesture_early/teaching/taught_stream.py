"""A host whose events pass a dictionary on their way to the app."""

from gesture_early.data.pointer_events import PHASES
from gesture_early.runtime.events import Event
from gesture_early.runtime.host import Host
from gesture_early.teaching.checker import Checker, Progress
from gesture_early.teaching.second_opinion import SecondOpinion


class TaughtStream:
    """`step_length` is in the units that `feed` takes."""

    def __init__(self, host: Host, opinion: SecondOpinion, step_length: float) -> None:
        self.opinion = opinion
        self._host, self._step_length = host, step_length
        self._checker = Checker(opinion, step_length, host.open_commit)
        self._now = self._last_step_at = host.open_commit.t if host.open_commit else 0.0
        self._is_waiting = False
        """Whether the model's idle time is over, but not yet the longer one of a slowly taught gesture."""

    @property
    def idle_ms(self) -> float:
        return self.opinion.idle_ms

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int) -> list[Event]:
        events = self._pass_time(t, phase)
        self._now, steps_before = t, self._host.step_count
        found, progress = self._host.feed(phase, x, y, t, pointer), None
        if self._host.step_count > steps_before:
            progress, self._last_step_at, self._is_waiting = self._progress(found), t, False
        return events + self._checker.follow((PHASES.index(phase), pointer, x, y, t), found, progress)

    def tick(self, t: float) -> list[Event]:
        return self._pass_time(t, None)

    def reset(self) -> list[Event]:
        events = []
        if self._checker.has_open_commit:
            events = self._checker.settle(self._now, self._host.run_idle_step(self._now), may_wait=False)[:1]
        self._host.reset()
        self._checker, self._is_waiting = Checker(self.opinion, self._step_length, None), False
        return events

    def _pass_time(self, t: float, phase: str | None) -> list[Event]:
        is_paused = self._host.is_idle_due(t, phase)
        if not (is_paused or self._is_waiting):
            return []
        self._is_waiting = t < self._last_step_at + self.idle_ms
        if self._is_waiting and not is_paused:
            return []
        self._now = t
        return self._checker.settle(t, self._host.run_idle_step(t) if is_paused else [], self._is_waiting)

    def _progress(self, found: list[Event]) -> Progress:
        step = self._host.last_step
        assert step is not None
        has_ended = bool(found) and found[-1].type == "end"
        return Progress(step.start, bool(step.probabilities.sum() >= 0.5) and not has_ended)
