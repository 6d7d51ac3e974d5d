import json
from typing import Any

import click

import gesture_early
from gesture_early_cli import shared, train
from gesture_early_cli.shared import DataArgument


@click.command("cross-validate")
@shared.add_data_argument
@click.option(
    "--folds",
    type=click.IntRange(2),
    help="The number of groups of writers.  [default: 5, or the number of writers if less]",
)
@shared.json_option
@click.option("--out", type=shared.DIRECTORY, help="Save each fold's model here.")
def command(
    data: DataArgument, as_json: bool, background: tuple[str, ...], overrides: tuple[str, ...], **options: Any
) -> None:
    """Measure how models trained on DATA generalize to new writers.

    Trains once for each fold, and evaluates on the writers that the fold holds out.
    """
    background_data, settings = train.read_background(data, background), shared.parse_assignments(overrides)
    result = gesture_early.cross_validate(
        data.read(), background=background_data, settings=settings, **options
    )
    click.echo(json.dumps(result.to_dict()) if as_json else result)


# Inherit every option of `train` that this command doesn't define.
_defined_names = {parameter.name for parameter in command.params}
command.params += [parameter for parameter in train.command.params if parameter.name not in _defined_names]
