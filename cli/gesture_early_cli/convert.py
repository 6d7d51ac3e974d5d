from pathlib import Path

import click

from gesture_early_cli import shared
from gesture_early_cli.shared import DataArgument


@click.command("convert")
@shared.add_data_argument
@shared.jsonl_out_option
def command(data: DataArgument, out: Path) -> None:
    """Convert recordings of any readable format to JSON Lines."""
    from gesture_early.data.writer import write_recordings

    data.check_outputs(out)
    write_recordings(out, data.read())
