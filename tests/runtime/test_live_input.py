import io
import json
import os
import queue
import threading
import time

import pytest

from gesture_early import InputError
from gesture_early.runtime.live_input import MAX_LINE_LENGTH, run_live_input


class EchoRecognizer:
    """A fake recogniser that returns its calls as events."""

    idle_ms = 20.0

    def feed(self, *arguments):
        return [arguments]

    def tick(self, t):
        return [("tick", t)]

    def reset(self):
        return [("reset",)]


def format_line(phase, t):
    return json.dumps({"phase": phase, "x": 1, "y": 2, "t": t}) + "\n"


@pytest.fixture
def pipe():
    """Yields the input of a live run, and a function that waits for its next event."""
    read_descriptor, write_descriptor = os.pipe()
    events = queue.Queue()
    with os.fdopen(read_descriptor) as source, os.fdopen(write_descriptor, "w", buffering=1) as sink:
        threading.Thread(
            target=run_live_input, args=(EchoRecognizer(), source, events.put), daemon=True
        ).start()
        yield sink, lambda: events.get(timeout=30)


def test_idle_timeout_ticks_while_the_pipe_is_open(pipe):
    sink, next_event = pipe
    sink.write(format_line("down", 5))
    assert [next_event(), next_event()] == [("down", 1, 2, 5, 0), ("tick", 25)]


def test_a_stall_in_a_piped_recording_does_not_tick(pipe):
    sink, next_event = pipe
    sink.write("".join(format_line("move", 19 * i) for i in range(1000)))
    assert [next_event()[0] for _ in range(1000)] == ["move"] * 1000
    time.sleep(0.1)
    sink.write(format_line("up", 19_000))
    assert next_event()[0] == "up"


def test_a_cancel_needs_no_position():
    events = []
    run_live_input(EchoRecognizer(), io.StringIO('{"phase": "cancel", "t": 3, "pointer": 2}'), events.append)
    assert events == [("cancel", 0, 0, 3, 2), ("tick", 23), ("reset",)]


@pytest.mark.parametrize(
    ("invalid_line", "cause"),
    [
        ("{", "not valid JSON"),
        ("[" * 5000, "not valid JSON"),
        ("[]", '"phase" must be'),
        ('{"phase": ["up"]}', '"phase" must be'),
        ('{"phase": "up", "x": NaN, "y": 0, "t": 0}', '"x" must be'),
        ('{"phase": "up", "x": 0, "y": true, "t": 0}', '"y" must be'),
        ('{"phase": "up", "x": 0, "y": 0}', '"t" must be'),
        ("0" * 2 * MAX_LINE_LENGTH, "longer than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_an_invalid_line_reports_its_location_and_ends_the_open_commit(invalid_line, cause):
    events = []
    with pytest.raises(InputError, match=f"standard input, line 3: {cause}"):
        run_live_input(
            EchoRecognizer(), io.StringIO(f"{format_line('down', 0)}\n{invalid_line}\n"), events.append
        )
    assert events[-1] == ("reset",)
