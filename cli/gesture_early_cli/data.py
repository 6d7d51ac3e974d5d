import json
from dataclasses import asdict
from pathlib import Path

import click

import gesture_early
from gesture_early.errors import InputError
from gesture_early_cli import shared
from gesture_early_cli.shared import DataArgument


@click.group("data")
def command() -> None:
    """Inspect recordings, split them, join them into streams, or align transcripts."""


@command.command()
@shared.add_data_argument
@click.option("--sheet", type=shared.FILE, help="Also draw a contact sheet: a .png, .svg or .pdf file.")
@shared.json_option
def show(data: DataArgument, sheet: Path | None, as_json: bool) -> None:
    """Summarise recordings, and draw a few of each class."""
    from gesture_early.data.contact_sheet import write_contact_sheet
    from gesture_early.data.summary import format_summary, summarize_recordings

    recordings = data.read()
    if sheet:
        write_contact_sheet(sheet, recordings)
    summary = summarize_recordings(recordings)
    click.echo(json.dumps(asdict(summary)) if as_json else format_summary(summary))


@command.command()
@shared.add_data_argument
@click.option("--train", type=shared.FILE, required=True, help="The training file.")
@click.option("--test", type=shared.FILE, required=True, help="The test file.")
@shared.option_with_default(
    "--test-share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.3,
    help="The fraction of the data to hold out.",
)
@click.option("--keep-duplicates", is_flag=True, help="Keep exact copies, which may fall on both sides.")
@shared.seed_option
def split(
    data: DataArgument, train: Path, test: Path, test_share: float, keep_duplicates: bool, seed: int
) -> None:
    """Split by writer, and by sample within each class that the held-out writers don't cover."""
    from gesture_early.data.splits import Splitter
    from gesture_early.data.writer import check_destination, write_recordings

    if train.resolve() == test.resolve():
        raise click.UsageError(f"--train and --test must be different files, got {train} for both")
    data.check_outputs(train, test)
    for path in (train, test):  # a new training file beside an old test file would overlap it
        check_destination(path)
    parts = Splitter(data.read(), seed, keep_duplicates=keep_duplicates).split_by_fraction(test_share)
    if not parts.test:
        raise InputError("too few recordings to split: no class has more than one")
    click.echo(f"Held out {parts.describe_test()}", err=True)
    for path, part in zip((train, test), parts, strict=True):
        write_recordings(path, part)


@command.command()
@shared.add_data_argument
@shared.jsonl_out_option
@shared.join_option
@shared.seed_option
def streams(data: DataArgument, out: Path, join: str, seed: int) -> None:
    """Join samples into labelled streams."""
    from gesture_early.data.streams import make_streams
    from gesture_early.data.writer import write_recordings

    data.check_outputs(out)
    write_recordings(out, make_streams(data.read(), join, seed))


@command.command()
@shared.add_data_argument
@shared.jsonl_out_option
def align(data: DataArgument, out: Path) -> None:
    """Find the bounds of the gestures in transcripts, and write labelled streams.

    Samples in DATA guide the search, and are not written.
    """
    from gesture_early.data.writer import check_destination, write_recordings

    data.check_outputs(out)
    check_destination(out)
    write_recordings(out, gesture_early.align(data.read()))
