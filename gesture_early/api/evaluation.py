"""The public `evaluate` function."""

from __future__ import annotations  # or inspect.signature would fail on the names imported for typing

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from gesture_early.api.reading import AnyPath, DataSource, read
from gesture_early.errors import InputError, require_extra
from gesture_early.evaluation import evaluator as evaluation
from gesture_early.evaluation.evaluator import Evaluation, Model
from gesture_early.evaluation.html import check_report_path
from gesture_early.evaluation.scoring import Protocol

if TYPE_CHECKING:
    from gesture_early.sparse import Dictionary


def evaluate(
    model: Model,
    data: DataSource,
    *,
    delta: float = 0.0,
    can_correct: bool = False,
    final: bool = False,
    measure: Literal["ink", "frames"] = "ink",
    scale: float | None = None,
    caution: float | None = None,
    dictionary: Dictionary | AnyPath | None = None,
    compiled: bool = False,
    report: AnyPath | None = None,
    progress: str | None = "bar",
) -> Evaluation:
    """Measures the accuracy and earliness of `model` on `data`.

    `model` is a model directory, the result of `train`, an exported file, "bundled", or any object with feed,
    tick and reset. The options are those of `gesture-early evaluate`. `report` is an HTML file to write.
    `progress=None` hides the progress bar.
    """
    protocol = Protocol(delta, can_correct, final, measure)
    if report is not None:
        check_report_path(Path(report))
        require_extra("plots", "Writing a report")
    options = {"scale": scale, "caution": caution, "dictionary": dictionary, "compiled": compiled or None}
    recognizer_options = {name: value for name, value in options.items() if value is not None}
    recordings, hidden = read(data), not (progress and sys.stderr.isatty())
    transcribed = next((recording for recording in recordings if recording.transcript is not None), None)
    if report is not None and transcribed:
        raise InputError(
            f"{transcribed.source}: a transcript has no gesture bounds, which a report needs. "
            "`gesture-early data align` finds them."
        )
    with click.progressbar(length=len(recordings), label="Replaying", file=sys.stderr, hidden=hidden) as bar:
        result = evaluation.evaluate(model, recordings, protocol, bar.update, **recognizer_options)
    if report is not None:
        from gesture_early.evaluation.html.page import write_report

        write_report(Path(report), result)
    return result
