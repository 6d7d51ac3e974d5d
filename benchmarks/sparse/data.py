"""The handwriting sets of the sparse benchmarks, their splits, and a cache of results."""

import json
import tarfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording
from gesture_early.data.splits import Split, Splitter
from gesture_early.utils.atomic_write import write_atomically

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
CACHE = Path(__file__).resolve().parents[1] / "cache" / "sparse"
HELD_OUT_WORD_WRITERS = ("corrie", "johan", "miep", "willem")

_ARCHIVE_MEMBERS = {
    "1a": ("unipen", "unipen-train-r01-v07/data/1a"),
    "1b": ("unipen", "unipen-train-r01-v07/data/1b"),
    "1c": ("unipen", "unipen-train-r01-v07/data/1c"),
    "words": ("unipen", "unipen-train-r01-v07/data/6/nic"),
    "pendigits-train": ("uci-pen", "pendigits-orig/pendigits-orig.tra"),
    "pendigits-test": ("uci-pen", "pendigits-orig/pendigits-orig.tes"),
}


@cache
def load_samples(name: str) -> list[Recording]:
    """A data set's samples, without exact duplicates."""
    if name == "assamese-digits":
        return [sample for sample in load_samples("assamese") if int(str(sample.label)) >= 174]
    if name == "assamese":
        path = DATA / "handwriting" / "assamese.jsonl.gz"
    else:
        archive, member = _ARCHIVE_MEMBERS[name]
        if not (CACHE / archive).exists():
            with tarfile.open(DATA / "originals" / f"{archive}.tar.xz") as files:
                files.extractall(CACHE / f"{archive}.part", filter="data")
            (CACHE / f"{archive}.part").rename(CACHE / archive)
        path = CACHE / archive / member
    distinct: dict[bytes, Recording] = {}
    for sample in read_recordings([path]):
        distinct.setdefault(b"".join(stroke[:, :2].tobytes() for stroke in sample.strokes), sample)
    return list(distinct.values())


def split_samples(name: str, split_mode: str, fold: int = 0) -> Split:
    """Splits a data set 2:1 into training and test samples. `split_mode` is "random" or "writer".

    `fold` (0, 1 or 2) selects the third of the writers to test.
    Pendigits and the words each have one fixed split, by writer.
    """
    if name == "pendigits":
        return Split(load_samples("pendigits-train"), load_samples("pendigits-test"))
    samples = load_samples(name)
    if name == "words":
        test_mask = [str(sample.writer).lower() in HELD_OUT_WORD_WRITERS for sample in samples]
    elif split_mode == "random":
        test_mask = list(np.random.default_rng(0).permutation(len(samples)) < len(samples) / 3)
    else:
        return Splitter(samples, seed=0).make_folds(3)[fold]
    return Split(
        [sample for sample, is_test in zip(samples, test_mask, strict=True) if not is_test],
        [sample for sample, is_test in zip(samples, test_mask, strict=True) if is_test],
    )


def make_validation_split(name: str) -> Split:
    """Splits the random split's training samples by writer, for hyperparameter selection."""
    return Splitter(split_samples(name, "random")[0], seed=0).split_by_fraction(1 / 3)


def select_subset(samples: list[Recording], count: int) -> list[Recording]:
    """A seeded random subset of at most `count` samples."""
    return [samples[index] for index in np.random.default_rng(0).permutation(len(samples))[:count]]


def load_or_measure(key: str, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Caches the result of `measure`, so that a benchmark resumes. Delete the file to measure again."""
    path = CACHE / "results" / f"{key}.json"
    if not path.exists():
        write_atomically(path, json.dumps(measure()).encode())
    result: dict[str, Any] = json.loads(path.read_text())
    return result


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Prints a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
