"""The public data sets of the results page, and their validation split."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording
from gesture_early.data.splits import Split, Splitter

VALIDATION_FRACTION = 0.3


@dataclass(frozen=True)
class DataSet:
    join: str
    """The `--join` mode of its test streams."""
    contents: str
    credit: str


DATA_SETS = {
    "dollar1": DataSet("unbroken", "16 classes, one pen stroke", "Wobbrock, Wilson and Li, 2007"),
    "sign": DataSet(
        "unbroken",
        "17 classes, one pen stroke",
        "IRISA and Synchromedia, converted by Magrofuoco, Vanderdonckt and Roselli",
    ),
    "mmg": DataSet("lifted", "16 classes, 1 to 5 strokes", "Anthony and Wobbrock, 2012"),
    "touchpad": DataSet(
        "lifted", "26 classes, 1 to 3 fingers", "the QuantumLeap project (Neuville, Sluÿters)"
    ),
}


@lru_cache(maxsize=12)
def read_cached_recordings(path: Path) -> list[Recording]:
    return read_recordings([path])


def make_validation_split(training_samples: list[Recording]) -> Split:
    """Splits by writer into training and validation samples, for hyperparameter selection."""
    return Splitter(training_samples, seed=0).split_by_fraction(VALIDATION_FRACTION)
