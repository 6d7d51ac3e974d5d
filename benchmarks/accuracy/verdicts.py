"""Checks the quality report on data sets with injected defects: `python -m benchmarks.accuracy.verdicts`.

Each is a subset of a training file. Accuracy for unseen writers is measured on that file's other writers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click
import numpy as np

from benchmarks.accuracy.defaults import ModelStore
from benchmarks.accuracy.options import cache_option, data_option
from gesture_early import Recognizer
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.evaluation.quality_report import QualityReport
from gesture_early.runtime.replay import replay_recording

_SHAPES = ("check", "circle", "pigtail", "star", "x")
_MAX_TESTS_PER_CLASS = 60


class Scenario(NamedTuple):
    name: str
    expected_kind: str | None
    """The kind of diagnostic that should report the defect, or None if there is no defect."""
    samples: list[Recording]
    test_samples: list[Recording]


def split_by_writer(
    samples: Sequence[Recording], labels: Sequence[str], writer_count: int, per_class: int
) -> tuple[list[Recording], list[Recording]]:
    """`per_class` samples per label from each of the first `writer_count` writers, and all the others'."""
    training_writers = sorted({str(sample.writer) for sample in samples})[:writer_count]
    groups = (
        [s for s in samples if (s.writer, s.label) == (writer, label)]
        for writer in training_writers
        for label in labels
    )
    training = [
        sample for group in groups for sample in group[:: max(len(group) // per_class, 1)][:per_class]
    ]
    return training, [
        sample for sample in samples if sample.writer not in training_writers and sample.label in labels
    ]


def split_class(samples: Sequence[Recording], label: str) -> list[Recording]:
    """Relabels the samples of `label` at odd indices as a second class."""
    return [
        replace(s, label=f"{label} 2") if s.label == label and i % 2 else s for i, s in enumerate(samples)
    ]


def generate_scenarios(store: ModelStore) -> Iterator[Scenario]:
    dollar1, mmg, touchpad = (store.load_recordings(name, "train") for name in ("dollar1", "mmg", "touchpad"))
    clean, test = split_by_writer(dollar1, _SHAPES, 4, 4)
    yield Scenario("good", None, clean, test)
    yield Scenario("several-strokes", None, *split_by_writer(mmg, ("D", "H", "N", "half_note", "null"), 5, 3))
    touchpad_labels = sorted({str(sample.label) for sample in touchpad})[::5]
    yield Scenario("several-fingers", None, *split_by_writer(touchpad, touchpad_labels, 4, 2))
    yield Scenario("one-writer", "few_writers", *split_by_writer(dollar1, _SHAPES, 1, 10))
    yield Scenario(
        "three-samples",
        "few_samples",
        *split_by_writer(dollar1, ("arrow", "left_curly_brace", "question_mark", "v"), 1, 3),
    )
    yield Scenario("one-shape-twice", "same_shape", split_class(clean, "circle"), split_class(test, "circle"))
    circles = split_by_writer(dollar1, ("circle",), 4, 6)
    yield Scenario("only-one-shape", "same_shape", *(split_class(part, "circle") for part in circles))
    dot = replace(clean[0], strokes=make_strokes([[[100, 100, 0], [101, 100, 60]]]))
    yield Scenario("a-dot", "stray_samples", [*clean, dot], test)
    yield Scenario("begin-alike", "begin_alike", *split_by_writer(mmg, ("X", "asterisk", "T", "I"), 5, 3))

    def scale_pigtails(samples: Sequence[Recording]) -> list[Recording]:
        """Scales the pigtails to handwriting size, where they resemble a looped letter."""
        return [
            replace(s, strokes=tuple(stroke * (0.25, 0.25, 1) for stroke in s.strokes))
            if s.label == "pigtail"
            else s
            for s in samples
        ]

    yield Scenario("like-writing", "like_other_ink", scale_pigtails(clean), scale_pigtails(test))


def measure_accuracy(model: Path, samples: Sequence[Recording]) -> float:
    """The class-balanced fraction of samples whose only final label is the true label."""
    recognizer, rng = Recognizer(model), np.random.default_rng(0)

    def is_correct(sample: Recording) -> bool:
        ends = [
            event
            for event in replay_recording(recognizer, sample)
            if event.outcome in ("confirmed", "revised")
        ]
        return [event.label for event in ends] == [sample.label]

    classes = [[s for s in samples if s.label == label] for label in recognizer.labels]
    return mean(
        mean(is_correct(members[i]) for i in rng.permutation(len(members))[:_MAX_TESTS_PER_CLASS])
        for members in classes
    )


@click.command()
@click.argument("names", nargs=-1)
@data_option
@cache_option
def main(names: tuple[str, ...], data: Path, cache: Path) -> None:
    store = ModelStore(data, cache)
    click.echo("| set | verdict | names the fault | right, by the verdict | right, for new writers |")
    click.echo("|---" * 5 + "|")
    for scenario in (
        candidate for candidate in generate_scenarios(store) if candidate.name in names or not names
    ):
        model = store.get_or_train(scenario.name, scenario.samples)
        report = QualityReport.load(model)
        assert report is not None
        is_reported = scenario.expected_kind in {diagnostic.kind for diagnostic in report.findings}
        reported = "" if scenario.expected_kind is None else "yes" if is_reported else "no"
        test_accuracy = measure_accuracy(model, scenario.test_samples)
        click.echo(
            f"| {scenario.name} | {report.grade} | {reported} "
            f"| {report.share_right:.0%} | {test_accuracy:.0%} |"
        )


if __name__ == "__main__":
    main()
