"""Feeds a recogniser from a live stream of pointer events in JSON Lines."""

import json
import math
import queue
import threading
import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import TextIO

from gesture_early.data.pointer_events import PHASES
from gesture_early.errors import InputError
from gesture_early.runtime.events import Event
from gesture_early.runtime.host import TimedStream
from gesture_early.runtime.replay import PointerEvent, feed_events

MAX_LINE_LENGTH = 65_536
_MAX_QUEUED_LINES = 1024
_EXAMPLE = '{"phase": "move", "x": 1, "y": 2, "t": 16, "pointer": 0}'


def run_live_input(recognizer: TimedStream, stream: TextIO, emit: Callable[[Event], None]) -> None:
    """Calls `emit` with each event until `stream` ends. An open commit is ended even on invalid input."""
    try:
        for event in feed_events(recognizer, _iter_live_events(recognizer, stream, emit)):
            emit(event)
    except InputError, KeyboardInterrupt:
        for event in recognizer.reset():
            emit(event)
        raise


def _iter_live_events(
    recognizer: TimedStream, stream: TextIO, emit: Callable[[Event], None]
) -> Iterator[PointerEvent]:
    """Yields the stream's pointer events, and emits a tick's events when none has arrived for `idle_ms`.

    If timestamps run ahead of the wall clock, as in a piped file, the timeout waits for the clock.
    """
    lines, idle_ms = _start_line_reader(stream), recognizer.idle_ms
    last_t, deadline = math.inf, None
    for line_number in count(1):
        try:
            line = lines.get(timeout=None if deadline is None else max(deadline - time.monotonic(), 0))
        except queue.Empty:
            for tick_event in recognizer.tick(last_t + idle_ms):
                emit(tick_event)
            line, deadline = lines.get(), None
        if isinstance(line, OSError):
            raise line
        if not line:
            return
        if line.isspace():
            continue
        event = _parse_event(line, f"standard input, line {line_number}")
        gap_ms, last_t = min(max(event[3] - last_t, 0), idle_ms), event[3]
        deadline = max(time.monotonic() + idle_ms / 1000, (deadline or 0) + gap_ms / 1000)
        yield event


def _start_line_reader(stream: TextIO) -> queue.Queue[str | OSError]:
    """Returns a queue of lines, ending with "". Only a thread can portably time out on a pipe."""
    lines: queue.Queue[str | OSError] = queue.Queue(_MAX_QUEUED_LINES)

    def read_lines() -> None:
        try:
            while line := stream.readline(MAX_LINE_LENGTH + 1):
                lines.put(line)
            lines.put("")
        except OSError as error:
            lines.put(error)

    threading.Thread(target=read_lines, daemon=True).start()
    return lines


def _parse_event(line: str, location: str) -> PointerEvent:
    """Parses one JSON line. Raises InputError, prefixed with `location`, if it is invalid."""
    if len(line) > MAX_LINE_LENGTH:
        raise InputError(f"{location}: longer than the limit of {MAX_LINE_LENGTH:,} characters")
    try:
        fields = json.loads(line, parse_int=float)
    except ValueError, RecursionError:
        raise InputError(f"{location}: not valid JSON; each line must be like {_EXAMPLE}") from None
    if not isinstance(fields, dict) or fields.get("phase") not in PHASES:
        raise InputError(f'{location}: "phase" must be down, move, up or cancel, as in {_EXAMPLE}')
    optional = ("x", "y", "pointer") if fields["phase"] == "cancel" else ("pointer",)
    for name in optional:
        fields.setdefault(name, 0.0)
    for name in ("x", "y", "t", "pointer"):
        if not (isinstance(fields.get(name), float) and math.isfinite(fields[name])):
            raise InputError(f'{location}: "{name}" must be a finite number, got {fields.get(name)!r:.40}')
    return fields["phase"], fields["x"], fields["y"], fields["t"], fields["pointer"]
