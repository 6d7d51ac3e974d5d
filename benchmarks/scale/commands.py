"""Times each command and public function at two sizes: `python -m benchmarks.scale.commands`.

The ink is synthetic. Commands are whole processes, so their times include starting Python.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.accuracy.runs import COMMAND, run_measured
from gesture_early import Recognizer
from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Gesture, Recording
from gesture_early.data.streams import make_streams
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.data.writer import write_recordings
from gesture_early.runtime.replay import replay_recording
from gesture_early.sparse import Dictionary

_SAMPLE_COUNT, _CLASS_COUNT, _STREAM_GESTURE_COUNT = 400, 20, 60
_SHORT_TRAINING = "--set frames=100000"

# (scaled input, command). Placeholders are the paths that `write_inputs` returns.
_COMMANDS = (
    ("samples", "convert {samples} --out {out}.jsonl"),
    ("samples", "data show {samples}"),
    ("samples", "data split {samples} --train {out}-a.jsonl --test {out}-b.jsonl"),
    ("samples", "data streams {samples} --out {out}-streams.jsonl"),
    ("stream", "run bundled {stream}"),
    ("stream", "evaluate bundled {stream}"),
    ("stream", "evaluate bundled {stream} --report {out}.html"),
    ("samples", "evaluate bundled {samples}"),
    ("samples", "sparse fit {samples} --out {out}.dict"),
    ("classes", "sparse fit {classes} --out {out}-classes.dict"),
    ("dictionary", "sparse predict {out}.dict {baseline}"),
    ("dictionary", "sparse evaluate {out}.dict {baseline}"),
    ("dictionary", "sparse add {out}-classes.dict {baseline}"),
    ("samples", f"train {{samples}} {_SHORT_TRAINING} --out {{out}}-samples"),
    ("classes", f"train {{classes}} {_SHORT_TRAINING} --out {{out}}-classes"),
    ("classes", "export {out}-classes --format tflite"),
    ("classes", "export {out}-classes --format web"),
    ("classes", "bench {out}-classes/model.onnx"),
)


def make_long_stream(samples: Sequence[Recording]) -> Recording:
    strokes, gestures, start_ms = [], [], 0.0
    for stream in make_streams(samples, "lifted", 0):
        shift = start_ms - stream.strokes[0][0, 2]
        strokes += [stroke + np.array([0, 0, shift]) for stroke in stream.strokes]
        gestures += [Gesture(g.label, g.start + shift, g.end + shift) for g in stream.gestures or ()]
        start_ms = gestures[-1].end + 300
    return Recording(tuple(strokes), gestures=tuple(gestures))


def write_inputs(directory: Path, scale: int) -> dict[str, Path]:
    """Writes synthetic inputs at `scale` times the baseline size. Returns their paths by placeholder."""
    samples = (generate_builtin_samples(0) + generate_builtin_samples(1))[: _SAMPLE_COUNT * scale]
    classes = [
        replace(sample, label=f"{sample.label}-{k // _SAMPLE_COUNT}") for k, sample in enumerate(samples)
    ]
    contents = {
        "samples": samples,
        "classes": classes,
        "stream": [make_long_stream(samples[: _STREAM_GESTURE_COUNT * scale])],
        "baseline": generate_builtin_samples(2)[:_SAMPLE_COUNT],
    }
    files = {name: directory / f"{name}-{scale}.jsonl" for name in contents}
    for name, recordings in contents.items():
        write_recordings(files[name], recordings)
    return {**files, "out": directory / f"out-{scale}"}


def time_functions(files: dict[str, Path]) -> Iterator[tuple[str, str, float]]:
    """Yields (call name, scaled input, CPU ms) for each timed public function."""

    def measure_ms(call: Callable[[], object], repeat_count: int = 1) -> float:
        start_time = time.process_time()
        for _ in range(repeat_count):
            call()
        return 1000 * (time.process_time() - start_time) / repeat_count

    path, (stream,) = f"{files['out']}.dict", read_recordings([files["stream"]])
    default, enrolled, dictionary = Recognizer(), Recognizer(dictionary=path), Dictionary.load(path)
    ink = read_recordings([files["baseline"]])[15].strokes
    yield "Recognizer.feed, the whole stream", "stream", measure_ms(lambda: replay_recording(default, stream))
    yield "Recognizer(dictionary=...)", "dictionary", measure_ms(lambda: Recognizer(dictionary=path))
    yield "Recognizer.learn", "dictionary", measure_ms(lambda: enrolled.learn("new", ink), 5)
    yield "Recognizer.save_dictionary", "dictionary", measure_ms(lambda: enrolled.save_dictionary(f"{path}2"))
    yield "Dictionary.classify", "dictionary", measure_ms(lambda: dictionary.classify(ink), 50)


@click.command()
def main() -> None:
    click.echo(
        f"Usual: {_SAMPLE_COUNT} samples, {_CLASS_COUNT} classes, "
        f"a stream of {_STREAM_GESTURE_COUNT} gestures.\n"
    )
    click.echo("| call | what grows | usual | ten times |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        input_sets = [write_inputs(Path(name), scale) for scale in (1, 10)]
        for scaled_input, command in _COMMANDS:
            arguments = command.split()
            usages = [
                run_measured([*COMMAND, *(w.format(**files) for w in arguments)], Path(name, "log"))
                for files in input_sets
            ]
            title = " ".join(
                w for w in arguments if "{" not in w and w not in ("--out", "--train", "--test", "bundled")
            )
            cells = [f"{usage['cpu_s']:.1f} s, {usage['peak_bytes'] / 1e6:.0f} MB" for usage in usages]
            click.echo(f"| `{title}` | {scaled_input} | {' | '.join(cells)} |")
        for (call, scaled_input, baseline_ms), (*_, scaled_ms) in zip(
            *map(time_functions, input_sets), strict=True
        ):
            click.echo(f"| `{call}` | {scaled_input} | {baseline_ms:.1f} ms | {scaled_ms:.1f} ms |")


if __name__ == "__main__":
    main()
