"""Scores the final labels of a model of the 8 `app` gestures with each kind of dictionary.

The other 8 classes of dollar1 are enrolled.

python -m benchmarks.sparse.teaching [--model MODEL] [--validation]
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.sparse.data import CACHE, DATA, print_table, select_subset
from gesture_early import Recognizer, read, train
from gesture_early.data.recording import Recording
from gesture_early.runtime.replay import replay_recording
from gesture_early.sparse import fit_dictionary

_MAX_TEST_SAMPLES = 240


def select_per_class(pool: Sequence[Recording], count: int) -> list[Recording]:
    """A seeded random subset of `count` samples per class."""
    labels = sorted({str(sample.label) for sample in pool})
    rng = np.random.default_rng(0)
    classes = ([sample for sample in pool if sample.label == label] for label in labels)
    return [members[k] for members in classes for k in rng.permutation(len(members))[:count]]


def predict_final_labels(recognizer: Recognizer, recording: Recording) -> list[str]:
    """Replays `recording` and returns the labels of its confirmed and revised gestures."""
    events = replay_recording(recognizer, recording)
    return [event.label for event in events if event.outcome in ("confirmed", "revised")]


def format_accuracy(recognizer: Recognizer, samples: Sequence[Recording]) -> str:
    return (
        f"{np.mean([predict_final_labels(recognizer, sample) == [sample.label] for sample in samples]):.1%}"
    )


def load_background(part: str) -> dict[str, list[Recording]]:
    writing, mouse = (read(DATA / "ordinary" / f"{name}.{part}.jsonl.gz") for name in ("writing", "mouse"))
    scaled = [replace(line, strokes=tuple(s * (2, 2, 1) for s in line.strokes)) for line in writing[::3]]
    return {"writing": writing, "writing at twice the size": scaled, "mouse": mouse}


def measure_minutes(recordings: Sequence[Recording]) -> float:
    return sum(float(np.ptp(np.concatenate(recording.strokes)[:, 2])) for recording in recordings) / 60_000


@click.command(help=__doc__)
@click.option(
    "--model", type=click.Path(path_type=Path), help="A model of app.train, in place of training one."
)
@click.option("--validation", is_flag=True, help="Score on validation writers, to choose settings on.")
def main(model: Path | None, validation: bool) -> None:
    app, pool, test = (
        read(DATA / "gestures" / f"{name}.jsonl.gz")
        for name in ("app.train", "dollar1.train", "app.validation" if validation else "dollar1.test")
    )
    if model is None:
        model = CACHE / "app-model"
        if not (model / "model.onnx").exists():
            train(app, out=model)
    labels, test_writers = {sample.label for sample in app}, {sample.writer for sample in test}
    pool = [sample for sample in pool if sample.label not in labels and sample.writer not in test_writers]
    trained, new = (
        select_subset([s for s in test if (s.label in labels) == is_known], _MAX_TEST_SAMPLES)
        for is_known in (True, False)
    )
    background = load_background("train" if validation else "test")

    dictionaries: dict[str, tuple[list[Recording], list[Recording]]] = {
        "none": ([], []),
        "the training data": (app, []),
        "`learn`, 1 sample a new class": ([], select_per_class(pool, 1)),
        "`learn`, 3 samples a new class": ([], select_per_class(pool, 3)),
    }
    rows, learning_ms = [], []
    for name, (fitted, enrolled) in dictionaries.items():
        recognizer = Recognizer(model, dictionary=fit_dictionary(fitted) if fitted else None)
        for sample in enrolled:
            start_time = time.thread_time()
            recognizer.learn(str(sample.label), sample.strokes)
            learning_ms.append(1000 * (time.thread_time() - start_time))
        false_counts = (
            sum(len(predict_final_labels(recognizer, recording)) for recording in ink)
            for ink in background.values()
        )
        accuracies = (
            format_accuracy(recognizer, trained),
            format_accuracy(recognizer, new) if enrolled else "",
        )
        rows.append([name, *accuracies, *map(str, false_counts)])
        click.echo(", ".join(rows[-1]), err=True)  # progress
    headings = (f"false in {measure_minutes(ink):.0f} min of {name}" for name, ink in background.items())
    print_table(["dictionary", "trained classes right", "new classes right", *headings], rows)
    print(f"`learn` takes {np.median(learning_ms):.1f} ms")


if __name__ == "__main__":
    main()
