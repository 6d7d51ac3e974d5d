"""Cross-validation by writer."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from gesture_early.api.evaluation import evaluate
from gesture_early.api.reading import AnyPath, DataSource, read
from gesture_early.api.training import train
from gesture_early.data.splits import Splitter
from gesture_early.evaluation.cross_validation import CrossValidation, Fold

logger = logging.getLogger(__name__)


def cross_validate(
    data: DataSource,
    folds: int | None = None,
    *,
    out: AnyPath | None = None,
    seed: int = 0,
    progress: str | None = "bar",
    **train_options: Any,
) -> CrossValidation:
    """Trains once for each fold, and evaluates each model on its held-out writers.

    `folds` defaults to 5, or the number of writers if that is less. The models are saved only if `out` names
    a directory. `seed`, `progress` and the other options are those of `train`.
    """
    splits = Splitter(read(data), seed).make_folds(folds)
    if not any(split.test_writers for split in splits):
        logger.warning("No writer can be held out, so the folds are of samples. New people may fare worse.")
    rows = []
    with TemporaryDirectory(prefix="gesture-early-") as temporary_directory:
        for number, (train_set, test_set) in enumerate(splits, 1):
            if progress == "bar":
                click.echo(f"Fold {number} of {len(splits)}", err=True)
            model_directory = Path(out or temporary_directory, f"fold-{number}")
            model = train(train_set, model_directory, seed=seed, progress=progress, **train_options)
            rows.append(Fold(number, train_set, test_set, evaluate(model, test_set, progress=progress)))
    return CrossValidation(rows)
