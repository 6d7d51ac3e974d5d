from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import gesture_early
from gesture_early.errors import InputError
from gesture_early.runtime.presets import DEFAULT_PRESET, PRESETS
from gesture_early_cli import shared
from gesture_early_cli.shared import DataArgument

if TYPE_CHECKING:
    from gesture_early.data.recording import Recording


@click.command("train")
@partial(shared.add_data_argument, required=False)
@shared.option_with_default("--out", type=shared.DIRECTORY, default="gesture-model")
@shared.option_with_default("--preset", type=click.Choice(list(PRESETS)), default=DEFAULT_PRESET)
@shared.join_option
@click.option(
    "--background",
    metavar="auto|none|FILE",
    multiple=True,
    help="Ink to stay silent on. auto synthesises it, and FILE adds real ink to that. "
    "[default: auto; none for the paper preset]",
)
@shared.seed_option
@shared.max_false_option
@shared.settings_option
@click.option(
    "--progress", type=click.Choice(["bar", "json"]), default="bar", help="How to show it on standard error."
)
def command(
    data: DataArgument, background: tuple[str, ...], overrides: tuple[str, ...], **options: Any
) -> None:
    """Train a model on DATA, or on the built-in gestures.

    Writes model.keras and model.onnx to the --out directory. Run it again to resume after an interruption.
    """
    samples, settings = data.read() if data.paths else None, shared.parse_assignments(overrides)
    background_data = read_background(data, background)
    click.echo(gesture_early.train(samples, background=background_data, settings=settings, **options))


def read_background(data: DataArgument, names: tuple[str, ...]) -> list[Recording] | str | None:
    """Converts the --background values to `train`'s argument: recordings, "auto", "none" or None."""
    if "none" in names and len(names) > 1:
        raise InputError("--background none can't be combined with another --background")
    files = [Path(name) for name in names if name not in ("auto", "none")]
    return data.read(*files) if files else next(iter(names), None)
