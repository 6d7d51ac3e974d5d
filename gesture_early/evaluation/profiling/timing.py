"""Measures a recogniser's latency through `feed`, as an app calls it."""

import cmath
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gesture_early.recognizer import Recognizer
from gesture_early.runtime.replay import PointerEvent


@dataclass(frozen=True)
class Latency:
    """Times in microseconds. A step's time is its `feed` call's, divided by that call's step count."""

    step_median_us: float
    step_p99_us: float
    event_mean_us: float
    event_p99_us: float
    steps: int
    events: int


def generate_pointer_events(step_length: float, stroke_count: int) -> Iterator[PointerEvent]:
    """Yields curves of 24 steps, sampled twice per step at 120 Hz. Every fourth has two pointers."""
    t = 0.0
    for stroke in range(stroke_count):
        point = 0j
        for index, phase in enumerate(["down", *["move"] * 48, "up"]):
            point += cmath.rect(step_length / 2, stroke + math.sin(stroke) * index / 8)
            t += 1000 / 120
            for pointer in range(1 + (stroke % 4 == 3)):
                yield phase, point.real + 4 * pointer * step_length, point.imag, t, pointer


def time_feed(
    recognizer: Recognizer, inputs: Iterable[PointerEvent], clock_ns: Callable[[], int] = time.perf_counter_ns
) -> np.ndarray:
    """Returns the duration of `feed` for each input, in microseconds."""
    times = []
    for pointer_event in inputs:
        start_ns = clock_ns()
        recognizer.feed(*pointer_event)
        times.append(clock_ns() - start_ns)
    recognizer.reset()
    return np.array(times) / 1000


def count_steps(model: Path, inputs: Iterable[PointerEvent]) -> np.ndarray:
    """Returns the step count of each input. This is a separate pass, so that counting isn't timed."""
    recognizer = Recognizer(model)
    totals = [0]
    for pointer_event in inputs:
        recognizer.feed(*pointer_event)
        totals.append(recognizer.host.step_count)
    return np.diff(totals)


def summarize_latency(times_us: np.ndarray, step_counts: np.ndarray) -> Latency:
    median, p99 = np.percentile(times_us[step_counts > 0] / step_counts[step_counts > 0], [50, 99])
    values = median, p99, times_us.mean(), np.percentile(times_us, 99)
    median, p99, mean, event_p99 = (round(float(value), 1) for value in values)
    return Latency(median, p99, mean, event_p99, int(step_counts.sum()), len(step_counts))


def get_peak_memory_mb() -> float | None:
    """Returns this process's peak resident set size in MB, or None on Windows."""
    if sys.platform == "win32":
        return None
    if sys.platform == "darwin":
        import resource

        return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 1)
    # On Linux, getrusage would count the parent's memory too.
    kilobytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return round(int(kilobytes) * 1024 / 1e6, 1)
