"""Feeds recorded or live pointer events to a recogniser, with the ticks that an app's timer would give."""

import math
from collections.abc import Iterable, Iterator

from gesture_early.data.pointer_events import PHASES, to_events
from gesture_early.data.recording import Recording
from gesture_early.runtime.events import Event
from gesture_early.runtime.host import TimedStream

PointerEvent = tuple[str, float, float, float, int]
"""The arguments of `Recognizer.feed`: phase, x, y, t and pointer."""

_CHUNK_ROWS = 4096


def iter_pointer_events(recording: Recording) -> Iterator[PointerEvent]:
    """Yields the arguments of a `feed` call for each pointer event of `recording`, in time order."""
    table = to_events(recording.strokes)
    for start in range(0, len(table), _CHUNK_ROWS):
        for x, y, t, phase, pointer in table[start : start + _CHUNK_ROWS].tolist():
            yield PHASES[int(phase)], x, y, t, int(pointer)


def feed_events(recognizer: TimedStream, inputs: Iterable[PointerEvent]) -> Iterator[Event]:
    """Feeds `inputs` and yields the events. Ticks at each idle timeout, and ends with a tick and a reset."""
    idle_deadline, idle_ms = math.inf, recognizer.idle_ms
    for phase, x, y, t, pointer in inputs:
        if t >= idle_deadline:
            yield from recognizer.tick(idle_deadline)
        yield from recognizer.feed(phase, x, y, t, pointer)
        idle_deadline = t + idle_ms
    if idle_deadline < math.inf:
        yield from recognizer.tick(idle_deadline)
    yield from recognizer.reset()


def replay_recording(recognizer: TimedStream, recording: Recording) -> list[Event]:
    """Resets `recognizer`, feeds it `recording`, and returns the events."""
    recognizer.reset()
    return list(feed_events(recognizer, iter_pointer_events(recording)))
