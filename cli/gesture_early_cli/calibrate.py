from pathlib import Path
from typing import Any

import click

import gesture_early
from gesture_early_cli import shared


@click.command("calibrate")
@click.argument("model", type=shared.PATH, default="gesture-model")
@click.option(
    "--background",
    metavar="FILE",
    type=shared.PATH,
    multiple=True,
    help="Real ink that is no gesture, on which to count false commits.",
)
@shared.max_false_option
def command(model: Path, background: tuple[Path, ...], **options: Any) -> None:
    """Recalibrate a trained model's threshold, without training.

    MODEL is a model directory. The previous model is kept in its earlier/ subdirectory.
    """
    click.echo(gesture_early.calibrate(model, background=background or None, **options))
