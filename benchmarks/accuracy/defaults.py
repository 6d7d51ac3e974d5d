"""Benchmarks the default settings: `python -m benchmarks.accuracy.defaults [PART...]`.

Models are cached, so a second run only scores. Delete the cache's `defaults` directory after a code change.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

import click
import numpy as np

import gesture_early as ge
from benchmarks.accuracy.options import cache_option, data_option
from benchmarks.accuracy.runs import COMMAND, Store, run_measured
from gesture_early.data.recording import Recording, Stroke
from gesture_early.data.streams import make_streams
from gesture_early.data.writer import write_recordings

_SEED_COUNT = 3


@dataclass(frozen=True)
class ModelStore(Store):
    def get_or_train(self, name: str, recordings: Sequence[Recording], *options: str) -> Path:
        """Returns the directory of the cached model `name`, training it with `options` if necessary."""
        directory = self.cache / "defaults" / name
        if not (directory / "usage.json").exists():
            write_recordings(directory / "train.jsonl", recordings)
            command = [*COMMAND, "train", str(directory / "train.jsonl"), "--out", str(directory), *options]
            (directory / "usage.json").write_text(json.dumps(run_measured(command, directory / "train.log")))
        usage = json.loads((directory / "usage.json").read_text())
        cost = f"{usage['wall_s']:.0f} s, {usage['cpu_s']:.0f} s of CPU, {usage['peak_bytes'] / 1e9:.1f} GB"
        click.echo(f"{name}: trained in {cost}", err=True)
        return directory


def format_scores(model: Path, streams: Sequence[Recording]) -> str:
    """Evaluates `model` on `streams`, by commits and by final labels, and formats the metrics as one line."""
    early, final = (
        ge.evaluate(model, streams, final=is_final, progress=None).to_dict()["streams"]
        for is_final in (False, True)
    )
    return (
        f"F {early['f_measure']:.1f} at NDToD {early['ndtod']:.1f}; final F {final['f_measure']:.1f}; "
        f"{early['false_per_minute']:.2f} false commits a minute"
    )


def map_strokes(recordings: Sequence[Recording], transform: Callable[[Stroke], Stroke]) -> list[Recording]:
    return [replace(recording, strokes=tuple(map(transform, recording.strokes))) for recording in recordings]


def resample_to_30_hz(stroke: Stroke) -> Stroke:
    indices = np.unique((stroke[:, 2] - stroke[0, 2]) // (1000 / 30), return_index=True)[1]
    return stroke[np.union1d(indices, [len(stroke) - 1])]


def run_real_life(store: ModelStore) -> Iterator[str]:
    """Runs tools/real_life.py (device noise, unknown shapes, background) and yields each metric by seed."""
    samples, background = store.load_recordings("app", "train"), store.data.parent / "ordinary"
    options = [
        *("--labels", ",".join(sorted({str(sample.label) for sample in samples}))),
        *(
            "--writing",
            background / "writing.test.jsonl.gz",
            "--ordinary",
            background / "mouse.test.jsonl.gz",
        ),
        *("--command", Path(sys.executable).with_name("gesture-early"), "--json"),
    ]
    script, scorecards = store.data.parents[1] / "tools/real_life.py", []
    for seed in range(_SEED_COUNT):
        model = store.get_or_train(f"app-{seed}", samples, "--seed", str(seed))
        command = [sys.executable, script, model, store.get_data_path("dollar1", "test"), *options]
        scorecards.append(
            dict(_flatten_metrics(json.loads(subprocess.check_output(list(map(str, command))))))
        )
    for name in scorecards[0]:
        values = [scorecard[name] for scorecard in scorecards]
        yield f"{name}: {mean(values):.2f}, from {values}"


def _flatten_metrics(metrics: dict, path: tuple[str, ...] = ()) -> Iterator[tuple[str, float]]:
    for name, value in metrics.items():
        yield from (
            _flatten_metrics(value, (*path, name))
            if isinstance(value, dict)
            else [(", ".join((*path, name)), value)]
        )


def run_sessions(store: ModelStore) -> Iterator[str]:
    """Scores machete models trained without and with recorded streams."""
    samples, streams, test = (
        store.load_recordings("machete", part) for part in ("train", "train-streams", "test-streams")
    )
    yield f"samples alone: {format_scores(store.get_or_train('machete', samples), test)}"
    yield "with real sessions: " + format_scores(
        store.get_or_train("machete-sessions", samples + streams), test
    )


def run_chains(store: ModelStore) -> Iterator[str]:
    """Scores a dollar1 model on unbroken, rescaled, downsampled and lifted streams."""
    model, streams = (
        store.get_or_train("dollar1", store.load_recordings("dollar1", "train")),
        store.load_recordings("dollar1", "test-streams"),
    )
    yield f"unbroken: {format_scores(model, streams)}"
    yield "at 0.6 of the size: " + format_scores(
        model, map_strokes(streams, lambda stroke: stroke * (0.6, 0.6, 1))
    )
    yield "at twice the size: " + format_scores(
        model, map_strokes(streams, lambda stroke: stroke * (2, 2, 1))
    )
    yield f"at 30 Hz: {format_scores(model, map_strokes(streams, resample_to_30_hz))}"
    yield "lifted: " + format_scores(
        model, make_streams(store.load_recordings("dollar1", "test"), "lifted", 0)
    )


def run_few_shot(store: ModelStore) -> Iterator[str]:
    """Trains on one writer's 3 samples of each of 16 classes, and tests on that writer's other samples."""
    samples = store.load_recordings("dollar1", "test")
    writer_samples, rng = (
        [sample for sample in samples if sample.writer == samples[0].writer],
        np.random.default_rng(0),
    )
    classes = [
        [s for s in writer_samples if s.label == label]
        for label in sorted({str(s.label) for s in writer_samples})
    ]
    training = [members[k] for members in classes for k in rng.choice(len(members), 3, replace=False)]
    test_streams = make_streams([sample for sample in writer_samples if sample not in training], "lifted", 0)
    yield format_scores(store.get_or_train("few", training), test_streams)


_PARTS = {"real_life": run_real_life, "sessions": run_sessions, "chains": run_chains, "few": run_few_shot}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(_PARTS)))
@data_option
@cache_option
def main(parts: tuple[str, ...], data: Path, cache: Path) -> None:
    for name in parts or _PARTS:
        for line in _PARTS[name](ModelStore(data, cache)):
            click.echo(f"{name}, {line}")


if __name__ == "__main__":
    main()
