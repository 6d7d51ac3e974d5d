"""Writes docs/results.md from the runs that have finished."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from benchmarks.accuracy import peers
from benchmarks.accuracy.data_sets import DATA_SETS
from benchmarks.accuracy.runs import Run, Scores, Store, hash_inputs, load_or_compute
from gesture_early.runtime.presets import PRESETS

NOT_RUN = "not run"

_BASELINE_DATA_SETS = ("dollar1", "mmg")
_PROTOCOLS: dict[str, dict[str, Any]] = {
    "Δ = 0": {},
    "Δ = 0.5": {"delta": 0.5},
    "Δ = 0.95": {"delta": 0.95},
    "canCorrect": {"can_correct": True},
    "`--final`": {"final": True},
}

Row = list[str]


def render_page(store: Store, hardware: str) -> str:
    return f"""# Results

This page compares the default preset, `fast`, with [the published method](paper-preset.md), `paper`, on four
public data sets. The test writers were never seen in training. Settings are compared on other writers, but
test figures have prompted changes to `fast`'s calibration, so they may flatter it a little. Both presets
are trained with `--background none`, as in the paper, so these figures say nothing about other ink;
[the defaults in use](defaults.md) covers that.

F falls with each wrong, repeated or missed gesture. NDToD is how much of a gesture has been drawn when it is
named, so lower is earlier. Both are percentages: see [concepts](concepts.md) and [evaluation](evaluation.md).
A figure with ± is the mean and standard deviation over seeds. Brackets hold a 95% interval over the test
recordings or writers, which leaves out the luck of the seed.

{_format_table(["set", "by", "contents", "gestures in its streams are"], _iter_data_set_rows())}

The paper's own data sets, MTGSetB and ILGDB, could not be obtained, so no figure here can be compared with
those in the paper.

## Streams of gestures

An error is a point of F short of 100. The last column divides `fast`'s errors by `paper`'s. `paper` has its
settings [searched for each set](paper-preset.md#what-was-searched-for-the-results) and its threshold set for
the best F. `fast` has its defaults, which give up some F to commit earlier.

{_format_table(["set", "`fast` F", "NDToD", "`paper` F", "NDToD", "errors, `fast` over `paper`"], _iter_summary_rows(store))}

A later decision is an easier one. So in the next table, wherever `fast` is later than `paper`, its caution is
lowered from the usual 0.5 until it is as early on these streams. Both use seed 0.

{_format_table(["set", "`paper` F", "NDToD", "`fast` caution", "F", "NDToD"], _iter_equal_latency_rows(store))}

## Stricter and kinder scoring

These are values of F. Δ is how far a detection must overlap the rest of its gesture. With canCorrect, a
gesture can still be named after a wrong commit. `--final` scores what an app is left with once ends have
revised or cancelled commits, which `paper` never does.

{_format_table(["set", "preset", *_PROTOCOLS], _iter_protocol_rows(store))}

## One gesture at a time

Each test sample is replayed alone, and only its first commit counts. That commit is right (TAR), wrong (FAR)
or missing (RR). "Last frame" is how often the likeliest class is right once the gesture is over. `paper` is
left out where its streams are unbroken, because it is then not trained for gestures that end in a lift;
[its page](paper-preset.md#accuracy-at-the-last-frame) explains.

{_format_table(["set", "preset", "TAR", "FAR", "RR", "NDToD", "last frame"], _iter_sample_rows(store))}

## Finished gestures, beside $P and DTW

$P and DTW answer only once the gesture is over, so they are set beside `fast`'s last frame (seed 0), on
{peers.TESTS_PER_CLASS} test samples of each class. $P (dollarpy) is slow and gets {peers.P_TEMPLATES_PER_CLASS} templates a class, so more would help it.
DTW (dtaidistance) gets {peers.DTW_TEMPLATES_PER_CLASS}, and `fast` learns from the whole training file.

{_format_table(["set", "samples", "`fast`", "$P", "DTW"], _iter_baseline_rows(store))}

## What was run

Each run is one `gesture-early train` with the set's `--join`. The costs are means over seeds for the whole
command, on one of {hardware}.

{_format_table(["set", "preset", "seeds", "given with `--set`", "CPU (min)", "peak memory (GB)"], _iter_training_rows(store))}

These commands make the runs and write this page. They need the `benchmarks` extra, and resume if they are
interrupted. After a change to a preset's code, add `--retrain`.

```sh
{_format_commands(store)}
```

To try a setting without touching the test files, train on some of a set's training writers and score the rest:

```sh
python -m benchmarks.accuracy.validation dollar1 --preset fast --set width=64 --set width=96
```
"""  # noqa: E501


def _format_table(headings: Row, rows: Iterable[Row]) -> str:
    padded = [headings, ["---"] * len(headings), *(row + [""] * (len(headings) - len(row)) for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _format_mean(values: Sequence[Any]) -> str:
    """Formats the mean, with ± the standard deviation if there are several values."""
    if not values:
        return NOT_RUN
    if None in values:  # NDToD is undefined without a correct detection
        return "none"
    return f"{mean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def _format_metrics(seed_scores: Sequence[Scores], *names: str) -> Row:
    return [_format_mean([scores[name] for scores in seed_scores]) for name in names]


def _format_f_and_ndtod(scores: Scores) -> Row:
    low, high = scores["intervals"]["f_measure"]
    return [f"{scores['f_measure']:.1f} ({low:.1f} to {high:.1f})", *_format_metrics([scores], "ndtod")]


def _iter_run_groups(store: Store) -> Iterator[tuple[str, str, list[Run]]]:
    """Yields (data set, preset, trained runs)."""
    for data_set in DATA_SETS:
        for preset in PRESETS:
            yield data_set, preset, store.list_trained_runs(data_set, preset)


def _iter_data_set_rows() -> Iterator[Row]:
    for name, data_set in DATA_SETS.items():
        yield [name, data_set.credit, data_set.contents, data_set.join]


def _iter_summary_rows(store: Store) -> Iterator[Row]:
    for data_set in DATA_SETS:
        fast, paper = (
            [*map(store.score_run, store.list_trained_runs(data_set, p))] for p in ("fast", "paper")
        )
        row = [
            data_set,
            *_format_metrics(fast, "f_measure", "ndtod"),
            *_format_metrics(paper, "f_measure", "ndtod"),
        ]
        if fast and paper:
            fast_error, paper_error = (
                100 - mean(scores["f_measure"] for scores in seed_scores) for seed_scores in (fast, paper)
            )
            row.append(f"{fast_error / paper_error:.2f}" if paper_error else "none")
        yield row


def _iter_equal_latency_rows(store: Store) -> Iterator[Row]:
    """Compares `paper` with `fast` at a caution whose NDToD is no higher than that of `paper`."""
    for data_set in DATA_SETS:
        fast, paper = Run(data_set, "fast"), Run(data_set, "paper")
        if not store.is_trained(paper):
            yield [data_set, NOT_RUN]
            continue
        paper_scores = store.score_run(paper)
        if not store.is_trained(fast) or paper_scores["ndtod"] is None:
            yield [data_set, *_format_f_and_ndtod(paper_scores), NOT_RUN]
            continue
        caution, fast_scores = store.find_caution(fast, paper_scores["ndtod"])
        yield [
            data_set,
            *_format_f_and_ndtod(paper_scores),
            f"{caution:.2f}",
            *_format_f_and_ndtod(fast_scores),
        ]


def _iter_protocol_rows(store: Store) -> Iterator[Row]:
    for data_set, preset, runs in _iter_run_groups(store):
        by_protocol = ([store.score_run(run, **settings) for run in runs] for settings in _PROTOCOLS.values())
        yield [
            data_set,
            f"`{preset}`",
            *(_format_metrics(seed_scores, "f_measure")[0] for seed_scores in by_protocol),
        ]


def _iter_sample_rows(store: Store) -> Iterator[Row]:
    for data_set, preset, runs in _iter_run_groups(store):
        if PRESETS[preset].tracks_gestures or DATA_SETS[data_set].join == "lifted":
            seed_scores = [store.score_run(run, "test") for run in runs]
            yield [
                data_set,
                f"`{preset}`",
                *_format_metrics(seed_scores, "tar", "far", "rr", "ndtod", "last_frame_accuracy"),
            ]


def _iter_baseline_rows(store: Store) -> Iterator[Row]:
    for data_set in _BASELINE_DATA_SETS:
        if store.is_trained(run := Run(data_set, "fast")):
            yield [data_set, *_compare_with_baselines(store, run)]
        else:
            yield [data_set, NOT_RUN]


def _compare_with_baselines(store: Store, run: Run) -> Row:
    """The test subset's size, and the accuracy in percent of `run`, $P and DTW on it."""
    parts = "train", "test"
    train, test = (store.load_recordings(run.data_set, part) for part in parts)
    subset, replays = peers.select_indices(test, peers.TESTS_PER_CLASS), store.replay_recordings(run, "test")
    key = hash_inputs(Path(peers.__file__), *(store.get_data_path(run.data_set, part) for part in parts))
    baseline_counts = load_or_compute(
        store.cache / "peers" / f"{key}.json.gz", lambda: peers.count_correct(train, test)
    )
    model_count = sum(replays[index].last_label == test[index].label for index in subset)
    return [
        str(len(subset)),
        *(f"{100 * count / len(subset):.1f}" for count in (model_count, *baseline_counts.values())),
    ]


def _iter_training_rows(store: Store) -> Iterator[Row]:
    for data_set, preset, runs in _iter_run_groups(store):
        settings = ", ".join(f"`{setting}`" for setting in Run(data_set, preset).settings)
        row = [data_set, f"`{preset}`", str(len(runs)), settings or "nothing"]
        if usages := [usage for run in runs if (usage := store.load_usage(run))]:
            row.append(f"{mean(usage['cpu_s'] for usage in usages) / 60:.1f}")
            row.append(f"{mean(usage['peak_bytes'] for usage in usages) / 1e9:.1f}")
        yield row


def _format_commands(store: Store) -> str:
    """The command lines that reproduce the trained runs: one per preset and seed count."""
    names: dict[tuple[str, int], list[str]] = {}
    for data_set, preset, runs in _iter_run_groups(store):
        if runs:
            names.setdefault((preset, len(runs)), []).append(data_set)
    return "\n".join(
        f"python -m benchmarks.accuracy.results {' '.join(data_sets)} --preset {preset} --seeds {seed_count}"
        for (preset, seed_count), data_sets in names.items()
    )
