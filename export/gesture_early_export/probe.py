"""Short synthetic streams that exercise every kind of step in a model and its host."""

from typing import Any, NamedTuple

import numpy as np

from gesture_early.runtime.manifest import Manifest
from gesture_early.runtime.replay import PointerEvent

LOW_THRESHOLD = 0.001
"""Low enough for any model to commit on random strokes, so that the commit rule is verified too."""

TOLERANCE = 1e-3
"""The maximum rounding difference of an output between runtimes."""

_EVENT_INTERVAL_MS = 8.0
type _Sample = tuple[str, complex, int]  # phase, position in step lengths, pointer


class ProbeScript(NamedTuple):
    """Calls to make on a newly reset host: ("feed", "tick" or "reset", arguments) pairs."""

    name: str
    threshold: float
    calls: list[tuple[str, list[Any]]]


def make_probe_streams(manifest: Manifest, seed: int = 0) -> dict[str, list[PointerEvent]]:
    """Returns random pointer event streams in the model's units, keyed by the case that each exercises."""
    rng = np.random.default_rng(seed)

    def make_stroke(finger_count: int = 1, last_phase: str = "up", point_count: int = 16) -> list[_Sample]:
        """Returns a random walk."""
        headings = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.5, point_count))
        path = np.cumsum(rng.uniform(0.2, 2, point_count) * np.exp(1j * headings))
        phases = ["down", *["move"] * (point_count - 2), last_phase]
        return [
            (phase, point + finger * (3 + rng.uniform(0, 0.1)), finger)
            for phase, point in zip(phases, path, strict=True)
            for finger in range(finger_count)
        ]

    palm = [(phase, 20 + 0.01j * i, 9) for i, phase in enumerate(["down", "move", "move", "cancel"])]
    stroke_with_palm = make_stroke()
    for i, event in enumerate(palm):
        stroke_with_palm.insert(4 * i, event)
    streams = {
        "one finger, two strokes": make_stroke(point_count=30) + make_stroke(),
        "two fingers, then three": make_stroke(2) + make_stroke(3),
        "a cancelled stroke, then a tap": [*make_stroke(last_phase="cancel"), ("down", 0j, 0), ("up", 0j, 0)],
        "a resting palm that the system cancels": stroke_with_palm,
    }
    hover, stroke_without_up = ("move", 5j, 7), make_stroke(last_phase="move")
    streams["hover, a lost up, and six fingers"] = [hover, *stroke_without_up, *make_stroke(6, point_count=5)]
    scale = manifest.step_length
    return {
        name: [
            (phase, float(point.real * scale), float(point.imag * scale), i * _EVENT_INTERVAL_MS, pointer)
            for i, (phase, point, pointer) in enumerate(events)
        ]
        for name, events in streams.items()
    }


def make_probe_scripts(manifest: Manifest, seed: int = 0) -> list[ProbeScript]:
    """Returns a script for each probe stream, and scripts that exercise the idle timeout and `reset`."""
    streams = make_probe_streams(manifest, seed)
    scripts = {
        name: [*_to_feed_calls(stream), ("tick", [stream[-1][3] + manifest.idle_ms])]
        for name, stream in streams.items()
    }
    unfinished = next(iter(streams.values()))[:12]
    _, x, y, t, pointer = unfinished[-1]
    prefix, deadline = _to_feed_calls(unfinished), t + manifest.idle_ms
    jump = _to_feed_calls([("move", x + 300 * manifest.step_length, y, deadline, pointer)])
    palm = _to_feed_calls([("down", 0.0, 0.0, t, 9), ("move", 0.0, 0.0, deadline - 1, 9)])
    scripts["a reset in mid-stroke"] = [*prefix, ("reset", []), *prefix]
    scripts["an early tick, then a jump after the idle time"] = [*prefix, ("tick", [t + 1]), *jump]
    scripts["a palm that lands last doesn't put off the idle time"] = [*prefix, *palm, ("tick", [deadline])]
    thresholds = [manifest.threshold] + [LOW_THRESHOLD] * (len(scripts) - 1)
    return list(map(ProbeScript, scripts.keys(), thresholds, scripts.values(), strict=True))


def _to_feed_calls(stream: list[PointerEvent]) -> list[tuple[str, list[Any]]]:
    return [("feed", list(event)) for event in stream]
