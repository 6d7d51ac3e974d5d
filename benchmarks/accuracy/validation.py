"""Compares settings on writers split off a training file: `python -m benchmarks.accuracy.validation`."""

import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

import click

import gesture_early as ge
from benchmarks.accuracy.data_sets import DATA_SETS, make_validation_split
from benchmarks.accuracy.options import cache_option, data_option
from benchmarks.accuracy.runs import Scores, Store, hash_inputs, load_or_compute
from gesture_early.data.recording import Recording
from gesture_early.data.streams import JOINS, make_streams
from gesture_early.runtime.presets import DEFAULT_PRESET, PRESETS

_MAX_STREAMS, _MAX_SAMPLES = 130, 200  # replaying all of them would cost more than a short training


def expand_grid(assignments: Sequence[str]) -> list[dict[str, str]]:
    """The Cartesian product of NAME=VALUE assignments: a=1, a=2, b=3 gives {a: 1, b: 3} and {a: 2, b: 3}."""
    values: dict[str, list[str]] = {}
    for assignment in assignments:
        name, is_assignment, value = assignment.partition("=")
        if not is_assignment:
            raise click.BadParameter(f"expected NAME=VALUE, got {assignment!r}.", param_hint="--set")
        values.setdefault(name, []).append(value)
    return [dict(zip(values, combination, strict=True)) for combination in product(*values.values())]


def _select_evenly(recordings: list[Recording], max_count: int) -> list[Recording]:
    count = min(max_count, len(recordings))
    return [recordings[index * len(recordings) // count] for index in range(count)]


def run_trial(samples: list[Recording], preset: str, join: str, settings: dict[str, str]) -> Scores:
    """Trains on the training writers of `samples`, and scores the validation writers' streams and samples."""
    training, validation = make_validation_split(samples)
    streams = make_streams(validation, join, seed=0)
    recordings = [*_select_evenly(streams, _MAX_STREAMS), *_select_evenly(validation, _MAX_SAMPLES)]
    with tempfile.TemporaryDirectory() as directory:
        model = ge.train(
            training, directory, preset=preset, join=join, background="none", settings=settings, progress=None
        )
        return ge.evaluate(model, recordings, progress=None).to_dict()


@click.command()
@click.argument("data_set", type=click.Choice(list(DATA_SETS)))
@click.option("--preset", type=click.Choice(list(PRESETS)), default=DEFAULT_PRESET)
@click.option("--join", type=click.Choice(JOINS), help="In place of the data set's own.")
@click.option(
    "--set",
    "assignments",
    metavar="NAME=VALUE",
    multiple=True,
    help="As for `train`. Give a name more than once to try each of its values.",
)
@click.option("--retrain", is_flag=True, help="Repeat finished trials, as is needed after a change of code.")
@data_option
@cache_option
def main(
    data_set: str,
    preset: str,
    join: str | None,
    assignments: tuple[str, ...],
    retrain: bool,
    data: Path,
    cache: Path,
) -> None:
    """Train with each combination of settings, and print how it does on the validation writers.

    The test files are never read. Run it again to resume.
    """
    store, join = Store(data, cache), join or DATA_SETS[data_set].join
    for settings in expand_grid(assignments):
        setting_args = [f"{name}={value}" for name, value in settings.items()]
        key = hash_inputs(store.get_data_path(data_set, "train"), preset, join, *sorted(setting_args))
        path = cache / "trials" / f"{data_set}-{preset}-{key}.json.gz"
        if retrain:
            path.unlink(missing_ok=True)
        scores = load_or_compute(
            path, partial(run_trial, store.load_recordings(data_set, "train"), preset, join, settings)
        )
        streams, samples = scores["streams"], scores["samples"]
        click.echo(
            f"{' '.join([data_set, *setting_args])}: F {streams['f_measure']} at NDToD {streams['ndtod']}, "
            f"last frame {samples['last_frame_accuracy']}"
        )


if __name__ == "__main__":
    main()
