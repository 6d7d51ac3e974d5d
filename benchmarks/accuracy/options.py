"""The options that the accuracy benchmarks share."""

from pathlib import Path

import click

ROOT = Path(__file__).resolve().parents[2]

data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=ROOT.parent / "shared/data/gestures",
    help="The directory with SET.train.jsonl.gz, SET.test.jsonl.gz and SET.test-streams.jsonl.gz.",
)
cache_option = click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default=ROOT / "benchmarks/cache",
    help="The directory of cached models and results.",
)
