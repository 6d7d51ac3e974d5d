import json
from pathlib import Path

import click

from gesture_early_cli import shared


@click.command("bench")
@click.argument("model", required=False, type=shared.PATH)
@shared.json_option
@shared.option_with_default(
    "--strokes", type=click.IntRange(1, 10_000), default=200, help="How much ink to time."
)
@shared.compiled_option
def command(model: Path | None, as_json: bool, strokes: int, compiled: bool) -> None:
    """Measure a model's latency, memory and size on this machine.

    MODEL is an .onnx or .tflite file, or a model directory, for both. The default is the bundled model.
    """
    from gesture_early.evaluation.profiling.report import find_model_files, format_report, measure_models

    paths, warnings = find_model_files(model, compiled)
    for warning in warnings:
        click.echo(warning, err=True)
    report = measure_models(paths, strokes, compiled)
    click.echo(json.dumps(report, indent=2) if as_json else format_report(report))
