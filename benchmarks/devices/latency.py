"""Latency, size and memory of a model on each runtime, beside dollarpy's $P and a dtaidistance DTW matcher.

python -m benchmarks.devices.latency MODEL_DIRECTORY TRAIN_SAMPLES TEST_SAMPLES [--cpu-time]

All get the same pointer events. To decide early, a template matcher must rematch the whole prefix;
here it does so once per model step, and is given the gesture's true start.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dollarpy
import numpy as np
from dtaidistance import dtw_ndim

from benchmarks.devices.hosts import build_c
from gesture_early import Recognizer, export
from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording, Stroke, crop_strokes
from gesture_early.evaluation.profiling import timing
from gesture_early.evaluation.profiling.report import find_model_files, measure_models
from gesture_early.runtime.replay import PointerEvent, iter_pointer_events

Matcher = Callable[[tuple[Stroke, ...]], object]
POINT_COUNT = 32


def make_dollar_p_matcher(templates: list[Recording]) -> Matcher:
    """Returns a $P point-cloud matcher over `templates`."""

    def to_point_cloud(strokes: tuple[Stroke, ...]) -> list[dollarpy.Point]:
        return [dollarpy.Point(x, y, i) for i, stroke in enumerate(strokes) for x, y, _ in stroke.tolist()]

    recognizer = dollarpy.Recognizer(
        [dollarpy.Template(template.label, to_point_cloud(template.strokes)) for template in templates]
    )
    return lambda strokes: recognizer.recognize(to_point_cloud(strokes), POINT_COUNT)


def make_dtw_matcher(templates: list[Recording]) -> Matcher:
    """Returns a nearest-template matcher that uses one call of dtaidistance's banded DTW in C."""

    def resample_path(strokes: tuple[Stroke, ...]) -> np.ndarray:
        points = np.concatenate(strokes) @ np.array([1, 1j, 0])
        cumulative_length = np.cumsum(np.abs(np.diff(points, prepend=points[0])))
        resampled = np.interp(np.linspace(0, cumulative_length[-1], POINT_COUNT), cumulative_length, points)
        return ((resampled - resampled.mean()) / cumulative_length[-1]).view(float).reshape(-1, 2)

    series = np.array([resample_path(template.strokes) for template in [templates[0], *templates]])

    def match_template(strokes: tuple[Stroke, ...]) -> object:
        series[0] = resample_path(strokes)
        block = ((0, 1), (1, len(series)))
        distances = dtw_ndim.distance_matrix(
            series, window=POINT_COUNT // 8, block=block, compact=True, use_c=True
        )
        return templates[np.argmin(distances)].label

    return match_template


def time_matcher(
    match: Matcher, prefixes: list[tuple[Stroke, ...]], clock_ns: Callable[[], int]
) -> np.ndarray:
    """Returns the duration of `match` on each prefix, in microseconds."""
    times = []
    for strokes in prefixes:
        start_time = clock_ns()
        match(strokes)
        times.append(clock_ns() - start_time)
    return np.array(times) / 1000


def time_c_step(model: Path) -> dict[str, float]:
    """Returns the CPU microseconds per `ge_feed` step on synthetic ink, by compiler configuration."""
    compilers = {
        "C, for any processor of this kind": ["cc"],
        "C, with -march=native": ["cc", "-march=native"],
    }
    with tempfile.TemporaryDirectory() as directory:
        library, program = export(model, "c", directory), Path(directory, "timing")
        return {
            name: float(subprocess.check_output([build_c(library, "timing.c", program, compiler)]))
            for name, compiler in compilers.items()
        }


def time_help_command(cpu_time: bool) -> float:
    """Returns the median seconds that `gesture-early --help` takes, as CPU time if `cpu_time`."""
    clock = (lambda: sum(os.times()[2:4])) if cpu_time else time.perf_counter
    times = []
    for _ in range(7):
        start_time = clock()
        subprocess.run([sys.executable, "-m", "gesture_early_cli", "--help"], capture_output=True, check=True)
        times.append(clock() - start_time)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "train", "test"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cpu-time", action="store_true", help="leave out time lost to other processes")
    arguments = parser.parse_args()
    clock_ns = time.thread_time_ns if arguments.cpu_time else time.perf_counter_ns
    train, test = read_recordings([arguments.train]), read_recordings([arguments.test])
    samples = [test[i] for i in np.random.default_rng(0).permutation(len(test))[:300]]
    inputs: list[PointerEvent] = []
    origins = []  # (sample, time within the sample) per input
    for sample in samples:
        events = list(iter_pointer_events(sample))
        time_offset = (inputs[-1][3] + 100 if inputs else 0) - events[0][3]
        inputs += [(phase, x, y, t + time_offset, pointer) for phase, x, y, t, pointer in events]
        origins += [(sample, event[3]) for event in events]

    print(
        "| recogniser | step median, µs | step p99, µs | event p99, µs | ONNX or TFLite, KB | process, MB |"
    )
    print("|---|---|---|---|---|---|")
    paths = find_model_files(arguments.model)[0]
    steps = timing.count_steps(paths[0], inputs)
    for name, microseconds in time_c_step(paths[0]).items():
        print(f"| {name} | {microseconds:.1f} | | | | |")
    for path, compiled in [(paths[0], True), *((path, False) for path in paths)]:
        times = timing.time_feed(Recognizer(path, compiled=compiled), inputs, clock_ns)
        latency = timing.summarize_latency(times, steps)
        (profile,) = measure_models([path], 20, compiled)["models"]
        metrics = latency.step_median_us, latency.step_p99_us, latency.event_p99_us
        cells = [
            *(f"{metric:,.1f}" for metric in metrics),
            f"{profile['size_kb']:,.0f}",
            f"{profile['memory_mb']:.0f}",
        ]
        print(f"| {profile['runtime']}, from Python | {' | '.join(cells)} |")

    prefixes = [crop_strokes(origins[i][0].strokes, -np.inf, origins[i][1]) for i in np.flatnonzero(steps)]
    prefixes = [strokes for strokes in prefixes if np.ptp(np.concatenate(strokes)[:, :2], axis=0).all()]
    labels = sorted({str(sample.label) for sample in train})
    for name, make_matcher, templates_per_class, prefix_count in (
        ("$P", make_dollar_p_matcher, 1, 30),
        ("DTW", make_dtw_matcher, 1, 1000),
        ("DTW", make_dtw_matcher, 10, 1000),
    ):
        templates = [
            sample
            for label in labels
            for sample in [s for s in train if s.label == label][:templates_per_class]
        ]
        times = time_matcher(
            make_matcher(templates), prefixes[:: max(len(prefixes) // prefix_count, 1)], clock_ns
        )
        median, p99 = np.percentile(times, [50, 99])
        print(f"| {name}, {len(templates)} templates | {median:,.0f} | {p99:,.0f} | | | |")
    print(f"\n{len(inputs):,} events made {steps.sum():,} steps.")
    print(f"`--help` takes {time_help_command(arguments.cpu_time):.2f} s.")


if __name__ == "__main__":
    main()
