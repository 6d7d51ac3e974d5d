"""The `bench` report. Each file is measured in a fresh process, to isolate load time and memory."""

import platform
import textwrap
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gesture_early.errors import MissingExtraError, require_extra
from gesture_early.evaluation.profiling import operators, timing
from gesture_early.recognizer import Recognizer
from gesture_early.runtime import backends
from gesture_early.utils.output_capture import capture_output
from gesture_early.utils.process_pool import start_process_pool

Result = dict[str, Any]

_FRAME_US = 1e6 / 120
_ROWS = {
    "runtime": ("Runtime", "{}"),
    "size_kb": ("File size", "{:,.0f} KB"),
    "load_ms": ("Load, with the runtime's import", "{:,.0f} ms"),
    "step_median_us": ("Step, median", "{:,.1f} us"),
    "step_p99_us": ("Step, 99th percentile", "{:,.0f} us"),
    "event_p99_us": ("Pointer event, 99th percentile", "{:,.0f} us"),
    "frame_percent": ("  as a share of a 120 Hz frame", "{:.1f}%"),
    "memory_mb": ("Process memory, peak", "{:,.0f} MB"),
    "state_kb": ("State", "{:,.1f} KB"),
    "nodes": ("Operators run", "{}"),
}


def find_model_files(model: Path | None, compiled: bool = False) -> tuple[list[Path], list[str]]:
    """Returns (files to measure, notes on skipped files). A model directory has one file per runtime."""
    primary = backends.find_model(model)
    tflite_path = primary.with_suffix(".tflite")
    if compiled or primary == model or not tflite_path.exists():
        return [primary], []
    try:
        require_extra("tflite", f"Measuring {tflite_path}")
    except MissingExtraError as error:
        return [primary], [str(error)]
    return [primary, tflite_path], []


def measure_models(paths: Sequence[Path], stroke_count: int, compiled: bool = False) -> dict[str, Any]:
    """Measures each model file on `stroke_count` synthetic strokes, and returns the report as a dict."""
    if compiled:
        Recognizer(paths[0], compiled=True)  # compile now, to exclude the build from the load time
    results = []
    for path in paths:
        with start_process_pool(1) as pool:
            results.append(pool.submit(_measure_model, path, stroke_count, compiled).result())
    machine = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    return {"machine": machine, "models": results}


def _measure_model(path: Path, stroke_count: int, compiled: bool) -> Result:
    with capture_output():
        start_time = time.perf_counter()
        recognizer = Recognizer(path, compiled=compiled)
        load_ms = 1000 * (time.perf_counter() - start_time)
        inputs = list(timing.generate_pointer_events(recognizer.manifest.step_length, stroke_count))
        times_us = timing.time_feed(recognizer, inputs)
        memory_mb = timing.get_peak_memory_mb()
        latency = timing.summarize_latency(times_us, timing.count_steps(path, inputs))
        content = backends.read_model(path)
        state_size = backends.load_backend(content, path).state_size
        is_tflite = backends.detect_model_format(content) == "tflite"
        inspect = operators.inspect_tflite_operators if is_tflite else operators.inspect_onnx_operators
        profile = inspect(content)
    if compiled:  # the runtime's limitations don't apply to compiled C
        profile = operators.OperatorProfile("compiled C", profile.counts, [], ["C99 with no heap"])
    is_too_slow = latency.step_median_us > _FRAME_US
    blockers = profile.unsupported_features + ["steps that outlast a 120 Hz frame here"] * is_too_slow
    notes = ["fixed shapes", *profile.notes]
    return {
        "file": str(path),
        "runtime": profile.runtime,
        "size_kb": round(len(content) / 1000, 1),
        "load_ms": round(load_ms, 1),
        **asdict(latency),
        "frame_percent": round(100 * latency.event_p99_us / _FRAME_US, 2),
        "memory_mb": memory_mb,
        "state_kb": round(4 * state_size / 1000, 1),
        "nodes": sum(profile.counts.values()),
        "operators": profile.counts,
        "mobile": {"suitable": not blockers, "obstacles": blockers, "notes": notes},
    }


def format_report(report: dict[str, Any]) -> str:
    results = report["models"]
    table = [("", [Path(result["file"]).name for result in results])] + [
        (title, ["unknown" if result[key] is None else template.format(result[key]) for result in results])
        for key, (title, template) in _ROWS.items()
    ]
    lines = [f"{title:<32}" + "".join(f"{cell:>22}" for cell in cells) for title, cells in table]
    for result in results:
        mobile = result["mobile"]
        obstacles = " and ".join(mobile["obstacles"])
        suitability = "suitable" if mobile["suitable"] else f"not suitable, for its {obstacles}"
        lines += ["", result["file"]]
        for text in (
            "Operators: " + ", ".join(f"{name} {count}" for name, count in result["operators"].items()),
            f"Mobile: {'; '.join([suitability, *mobile['notes']])}",
        ):
            lines += textwrap.wrap(text, 100, initial_indent="  ", subsequent_indent="    ")
    lines += ["", f"One thread, through Recognizer.feed, on synthetic ink. {report['machine']}."]
    return "\n".join(lines)
