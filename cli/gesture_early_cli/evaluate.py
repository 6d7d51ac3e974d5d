import json
from pathlib import Path
from typing import Any

import click

import gesture_early
from gesture_early_cli import shared
from gesture_early_cli.shared import DataArgument


@click.command("evaluate")
@click.argument("model", type=shared.PATH)
@shared.add_data_argument
@shared.json_option
@click.option(
    "--report", type=shared.FILE, help="Also write an HTML page here, with a verdict and its reasons."
)
@click.option("--delta", default=0.0, help="The overlap, from 0 to 1, that a true detection must exceed.")
@click.option("--can-correct", is_flag=True, help="A correct commit still counts after an incorrect one.")
@click.option("--final", is_flag=True, help="Score the final labels, after revisions and cancellations.")
@click.option(
    "--measure",
    type=click.Choice(["ink", "frames"]),
    default="ink",
    help="Measure overlap and earliness in ink (the default) or in the model's steps.",
)
@shared.add_recognizer_options
def command(model: Path, data: DataArgument, as_json: bool, report: Path | None, **options: Any) -> None:
    """Measure a model's accuracy and earliness.

    Labelled streams get F-measure, precision, recall and NDToD; samples get TAR, FAR, RR, NDToD and
    last-frame accuracy; transcripts get F-measure and label errors; unlabelled ink gets false
    commits a minute.
    """
    evaluation = gesture_early.evaluate(model, data.read(), report=report, **options)
    click.echo(json.dumps(evaluation.to_dict()) if as_json else evaluation)
    if report:
        click.echo(f"Wrote {report}", err=True)
