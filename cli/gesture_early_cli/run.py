import json
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gesture_early_cli import shared
from gesture_early_cli.shared import DataArgument

if TYPE_CHECKING:
    from gesture_early.runtime.events import Event


def _print_event(recording_index: int, event: Event) -> None:
    click.echo(json.dumps({"recording": recording_index, **event.to_dict()}))  # echo flushes


@click.command("run")
@click.argument("model", type=shared.PATH)
@shared.add_data_argument
@shared.add_recognizer_options
def command(model: Path, data: DataArgument, **options: Any) -> None:
    """Stream recordings through a model and print its events.

    MODEL is a model directory, an .onnx or .tflite file, or "bundled". With "-" as DATA, pointer events
    are read live from standard input, one a line:

    {"phase": "move", "x": 1, "y": 2, "t": 16, "pointer": 0}
    """
    from gesture_early.recognizer import Recognizer
    from gesture_early.runtime.live_input import run_live_input
    from gesture_early.runtime.replay import replay_recording
    from gesture_early.utils.output_capture import capture_output

    is_live = Path("-") in data.paths
    if is_live and len(data.paths) > 1:
        raise click.UsageError('"-" reads standard input, and can\'t be mixed with other DATA.')
    if is_live and any(data.options.values()):
        raise click.UsageError("The options for reading files don't apply to standard input.")
    with capture_output():
        recognizer = Recognizer(model, **options)
    if is_live:
        # Not sys.stdin itself: Python can't exit while another thread is blocked reading it.
        stream = open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False)  # noqa: SIM115
        run_live_input(recognizer, stream, partial(_print_event, 0))
        return
    for index, recording in enumerate(data.read()):
        for event in replay_recording(recognizer, recording):
            _print_event(index, event)
