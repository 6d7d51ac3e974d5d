"""Counts the recordings on which each exported host gives the events that Python gives on ONNX Runtime.

python -m benchmarks.devices.parity MODEL STREAMS [--arm-recordings N] [--random-events N]

It needs a C compiler, CMake, a JDK, Chromium and qemu-user. It ends by fuzzing the C under the sanitisers.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from benchmarks.devices import debian, hosts
from benchmarks.devices.hosts import Call, Result
from benchmarks.devices.web_page import launch_chromium, open_package_page, run_in_page
from gesture_early import Event, Recognizer, export, read
from gesture_early.runtime.replay import PointerEvent, iter_pointer_events
from gesture_early_export.host_verification import has_same_events

HostRunner = Callable[[list[Call]], list[Result]]


def round_to_android_precision(pointer_event: PointerEvent) -> PointerEvent:
    """Rounds to Android's precision (float32 positions, whole milliseconds), so all hosts get equal input."""
    phase, x, y, t, pointer = pointer_event
    return phase, float(np.float32(x)), float(np.float32(y)), float(round(t)), pointer


def collect_events_by_recording(run: HostRunner, scripts: Sequence[list[Call]]) -> list[list[Event]]:
    """Runs all `scripts` (one list of calls per recording) in one batch, and regroups the events."""
    results = iter(run(list(chain(*scripts))))
    return [[event for result in islice(results, len(calls)) for event in result.events] for calls in scripts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("streams", type=Path)
    parser.add_argument("--arm-recordings", type=int, default=10, help="emulation is slow")
    parser.add_argument("--random-events", type=int, default=1_000_000)
    arguments = parser.parse_args()
    model, recognizer = arguments.model, Recognizer(arguments.model)
    scripts = [
        hosts.record_calls(
            map(round_to_android_precision, iter_pointer_events(recording)), recognizer.idle_ms
        )
        for recording in read(arguments.streams)
    ]
    expected = collect_events_by_recording(partial(hosts.run_in_python, model), scripts)
    if not any(expected):
        sys.exit(f"{model} gives no events on these streams, so there is nothing to compare")

    def compare_host(name: str, run: HostRunner, count: int = len(scripts)) -> None:
        """Prints on how many of the first `count` recordings `run` gives the expected events."""
        actual = collect_events_by_recording(run, scripts[:count])
        match_count = sum(map(has_same_events, actual, expected, strict=True))
        print(
            f"{name}: {match_count} of {len(actual)} recordings agree; {sum(map(len, actual)):,} events",
            flush=True,
        )

    def make_runner(*command: str | Path) -> HostRunner:
        return partial(hosts.run_program, command, labels=recognizer.labels)

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        library, module, package = (
            export(model, format_name, directory / format_name) for format_name in ("c", "android", "web")
        )
        compare_host("C", make_runner(hosts.build_c(library, "replay.c", directory / "replay")))
        arm_program = hosts.build_c(library, "replay.c", directory / "arm", hosts.ARM_CC)
        compare_host("C on 64-bit Arm", make_runner("qemu-aarch64", arm_program), arguments.arm_recordings)
        compare_host(
            "JVM", make_runner(*hosts.build_jvm(module, directory / "jvm", debian.fetch_android_jar()))
        )
        with launch_chromium() as browser, open_package_page(browser, package) as page:
            compare_host("wasm in Chromium", partial(run_in_page, page))
        if arguments.random_events:
            fuzz_program = hosts.build_c(library, "fuzz.c", directory / "fuzz", hosts.SANITISING_CC)
            print("Under the sanitisers:", end=" ", flush=True)
            subprocess.run([fuzz_program, str(arguments.random_events)], check=True)


if __name__ == "__main__":
    main()
