"""Measures training from transcripts: `python -m benchmarks.accuracy.transcripts [PART...]`.

Gesture bounds are removed from labelled streams, leaving only the labels. Models are cached with those of
benchmarks.accuracy.defaults.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

import gesture_early as ge
from benchmarks.accuracy.defaults import ModelStore, format_scores
from benchmarks.accuracy.options import cache_option, data_option
from gesture_early.data.recording import Recording, crop_strokes, measure_path_length
from gesture_early.data.streams import make_streams

_OVERLAP_THRESHOLD = 0.8


def to_transcripts(streams: Sequence[Recording]) -> list[Recording]:
    return [replace(s, gestures=None, transcript=tuple(g.label for g in s.gestures or ())) for s in streams]


def compute_overlaps(aligned: Recording, ground_truth: Recording) -> Iterator[float]:
    """Yields each gesture's intersection over union, by path length, of its aligned and true bounds."""

    def measure_length(start: float, end: float) -> float:
        return sum(map(measure_path_length, crop_strokes(ground_truth.strokes, start, end)))

    for a, b in zip(aligned.gestures or (), ground_truth.gestures or (), strict=True):
        span_length = measure_length(min(a.start, b.start), max(a.end, b.end))
        yield (
            measure_length(max(a.start, b.start), min(a.end, b.end)) / span_length
            if span_length
            else float(a == b)
        )


def _score_alignment(streams: Sequence[Recording], samples: Sequence[Recording] = ()) -> str:
    """Aligns the transcripts of `streams`, and formats the overlap with the true bounds as one line."""
    start_time = time.process_time()
    aligned = ge.align([*samples, *to_transcripts(streams)], progress=None)
    seconds = time.process_time() - start_time
    ious = np.array([iou for pair in zip(aligned, streams, strict=True) for iou in compute_overlaps(*pair)])
    return (
        f"{len(ious):,} gestures, mean overlap {ious.mean():.1%}, "
        f"{(ious > _OVERLAP_THRESHOLD).mean():.1%} over {_OVERLAP_THRESHOLD:.0%}, {seconds:.0f} s of CPU"
    )


def run_bounds(store: ModelStore) -> Iterator[str]:
    """Scores alignment on the test writers, who were not used to choose the aligner's settings."""
    for name in ("dollar1", "sign", "mmg", "touchpad"):
        yield f"{name}: {_score_alignment(store.load_recordings(name, 'test-streams'))}"
    streams = store.load_recordings("machete", "test-streams")
    yield f"machete, beside samples: {_score_alignment(streams, store.load_recordings('machete', 'test'))}"
    yield f"machete, alone: {_score_alignment(streams)}"


def run_chains(store: ModelStore) -> Iterator[str]:
    """Scores dollar1 models trained on transcripts of unbroken streams."""
    samples, test = (store.load_recordings("dollar1", part) for part in ("train", "test-streams"))
    streams = to_transcripts(make_streams(samples, "unbroken", 0))
    results_options = ("--join", "unbroken", "--background", "none")
    yield "with no background: " + format_scores(
        store.get_or_train("dollar1-chained", streams, *results_options), test
    )
    yield f"with no options: {format_scores(store.get_or_train('dollar1-transcripts', streams), test)}"


def run_sessions(store: ModelStore) -> Iterator[str]:
    """Scores machete models trained with transcripts and with true bounds."""
    samples, streams, test = (
        store.load_recordings("machete", p) for p in ("train", "train-streams", "test-streams")
    )
    model = store.get_or_train("machete-transcripts", samples + to_transcripts(streams))
    yield f"with transcripts: {format_scores(model, test)}"
    yield f"with bounds: {format_scores(store.get_or_train('machete-sessions', samples + streams), test)}"


_PARTS = {"bounds": run_bounds, "sessions": run_sessions, "chains": run_chains}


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
