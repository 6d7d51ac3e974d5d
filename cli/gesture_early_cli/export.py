from functools import partial
from pathlib import Path
from typing import Any

import click

import gesture_early
from gesture_early.utils.locks import find_descriptor
from gesture_early_cli import shared


@click.command("export")
@click.argument("model", type=shared.PATH, default="gesture-model")
@click.option("--format", required=True, type=click.Choice(["onnx", "tflite", "web", "c", "android"]))
@click.option(
    "--out",
    type=shared.PATH,
    help="By default model.onnx, model.tflite, web/, c/ or android/ in MODEL's directory. "
    "--caution and --quantize extend a file's name, as in model-caution-0.9-int8.onnx.",
)
@click.option(
    "--quantize",
    type=click.Choice(["int8"]),
    help="Store the weights in a quarter of the space, as web always does.",
)
@click.option(
    "--data", type=shared.PATH, multiple=True, help="Recordings on which to measure what --quantize costs."
)
@click.option("--caution", type=float, help="From 0 (earliest) to 1 (fewest errors); stored in the file.")
@click.option("--golden", type=shared.FILE, help="Also write input and output, as JSON, for checking a port.")
def command(model: Path, data: tuple[Path, ...], **options: Any) -> None:
    """Write a model as an ONNX or TFLite file, an npm package, C or an Android library.

    MODEL is a model directory, ./gesture-model by default. An exported file, or "bundled", can be given
    another --caution in its own format, and ONNX can become web, c or android.
    """
    # With --out /dev/stdout, messages on stdout would corrupt the model.
    uses_stderr = bool(options["out"] and find_descriptor(options["out"]))
    gesture_early.export(model, **options, data=data or None, report=partial(click.echo, err=uses_stderr))
