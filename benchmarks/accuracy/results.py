"""Rebuilds docs/results.md: `python -m benchmarks.accuracy.results`."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import click

from benchmarks.accuracy.data_sets import DATA_SETS
from benchmarks.accuracy.options import ROOT, cache_option, data_option
from benchmarks.accuracy.runs import Run, Store
from gesture_early.runtime.presets import PRESETS
from gesture_early.utils.atomic_write import write_atomically

_HARDWARE = "two cores of an AMD EPYC (Zen 5)"


def _train_and_score(store: Store, run: Run) -> bool:
    """Trains `run` if necessary, and scores it. Returns False if training fails, so other runs continue."""
    try:
        if not store.is_trained(run):
            click.echo(f"{run.name}: training", err=True)
            store.train_run(run)
    except ChildProcessError as error:
        click.echo(f"{run.name}: {error}", err=True)
        return False
    scores = store.score_run(run)
    click.echo(f"{run.name}: F {scores['f_measure']} at NDToD {scores['ndtod']}", err=True)
    return True


@click.command()
@click.argument("data_sets", nargs=-1, type=click.Choice(list(DATA_SETS)))
@click.option("--preset", type=click.Choice(list(PRESETS)), help="Train only this preset.")
@click.option("--seeds", type=click.IntRange(0), default=1, help="How many to train; 0 only writes the page.")
@click.option("--retrain", is_flag=True, help="First discard the cached runs of these sets and presets.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="How many runs to train at once.")
@click.option("--no-page", is_flag=True, help="Print each run's F and NDToD, and leave the page alone.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=ROOT / "docs/results.md")
@click.option("--hardware", default=_HARDWARE, help="This machine, in words, for the page.")
@data_option
@cache_option
def main(
    data_sets: tuple[str, ...],
    preset: str | None,
    seeds: int,
    retrain: bool,
    jobs: int,
    no_page: bool,
    out: Path,
    hardware: str,
    data: Path,
    cache: Path,
) -> None:
    """Train on the named data sets, or on all, and write the results page from every run in the cache.

    Run it again to resume. A code change doesn't invalidate the cache: use --retrain for that preset.
    """
    store = Store(data, cache)
    pairs = list(product(data_sets or DATA_SETS, [preset] if preset else PRESETS))
    requested = [Run(*pair, seed) for seed in range(seeds) for pair in pairs]
    if retrain:  # also discard higher seeds, or the page would mix old and new runs
        for run in [*requested, *(run for pair in pairs for run in store.list_trained_runs(*pair))]:
            store.discard_run(run)
    with ProcessPoolExecutor(jobs) as pool:
        failure_count = list(pool.map(partial(_train_and_score, store), requested)).count(False)
    if not no_page:
        from benchmarks.accuracy.results_page import render_page  # only the page needs the `benchmarks` extra

        write_atomically(out, render_page(store, hardware).encode())
        click.echo(f"Wrote {out}", err=True)
    if failure_count:
        raise click.ClickException(f"{failure_count} of {len(requested)} trainings failed")


if __name__ == "__main__":
    main()
