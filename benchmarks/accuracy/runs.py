"""Trains, scores and caches the runs of docs/results.md."""

import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from benchmarks.accuracy.data_sets import DATA_SETS, read_cached_recordings
from benchmarks.accuracy.paper_settings import PAPER_SETTINGS
from gesture_early.data.recording import Recording
from gesture_early.evaluation.replay import RecognizerSpec, ReplayResult
from gesture_early.evaluation.scoring import Protocol, score_recording
from gesture_early.evaluation.summary import summarize_scores
from gesture_early.runtime.events import Event
from gesture_early.utils.atomic_write import write_atomically

COMMAND = (sys.executable, "-m", "gesture_early_cli")
_BISECTION_STEPS = 4

Scores = dict[str, Any]
"""The metrics that `evaluate --json` prints for streams or for samples."""


@dataclass(frozen=True)
class Run:
    data_set: str
    preset: str
    seed: int = 0

    @property
    def name(self) -> str:
        return f"{self.data_set}-{self.preset}-{self.seed}"

    @property
    def settings(self) -> list[str]:
        """NAME=VALUE strings for `--set`."""
        values = PAPER_SETTINGS[self.data_set] if self.preset == "paper" else {}
        return [f"{name}={value}" for name, value in values.items()]

    @property
    def options(self) -> list[str]:
        """The arguments of `gesture-early train`."""
        options = ["--preset", self.preset, "--background", "none", "--join", DATA_SETS[self.data_set].join]
        return [*options, "--seed", str(self.seed), *(f"--set={setting}" for setting in self.settings)]


def load_or_compute(path: Path, compute: Callable[[], Any]) -> Any:
    """Returns the gzipped JSON at `path`, after writing the result of `compute` there if it is missing."""
    if not path.exists():
        write_atomically(path, gzip.compress(json.dumps(compute()).encode(), 1))
    return json.loads(gzip.decompress(path.read_bytes()))


def hash_inputs(*inputs: Path | str) -> str:
    """A 12-digit hex digest of the strings and of the files' contents."""
    parts = (item.read_bytes() if isinstance(item, Path) else item.encode() for item in inputs)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


@dataclass(frozen=True)
class Store:
    """Access to the data sets and the cache.

    A run's cache key is its data and options, so a code change doesn't invalidate it.
    The key of events and scores is the model file and the recordings.
    """

    data: Path
    cache: Path

    def get_data_path(self, data_set: str, part: str) -> Path:
        return self.data / f"{data_set}.{part}.jsonl.gz"

    def load_recordings(self, data_set: str, part: str) -> list[Recording]:
        return read_cached_recordings(self.get_data_path(data_set, part))

    def get_run_directory(self, run: Run) -> Path:
        return (
            self.cache
            / "runs"
            / f"{run.name}-{hash_inputs(self.get_data_path(run.data_set, 'train'), *run.options)}"
        )

    def get_model_path(self, run: Run) -> Path:
        return self.get_run_directory(run) / "model" / "model.onnx"

    def is_trained(self, run: Run) -> bool:
        return self.get_model_path(run).exists()

    def list_trained_runs(self, data_set: str, preset: str) -> list[Run]:
        """The runs from seed 0 up to the first that is missing."""
        return list(takewhile(self.is_trained, (Run(data_set, preset, seed) for seed in count())))

    def train_run(self, run: Run) -> None:
        """Trains `run`, resuming if it was interrupted. Records resource usage only if it was not."""
        output = self.get_model_path(run).parent
        was_resumed = output.exists()
        command = [
            *COMMAND,
            "train",
            str(self.get_data_path(run.data_set, "train")),
            *run.options,
            "--out",
            str(output),
        ]
        usage = run_measured(command, self.get_run_directory(run) / "train.log")
        if not was_resumed:
            write_atomically(self.get_run_directory(run) / "usage.json", json.dumps(usage).encode())

    def discard_run(self, run: Run) -> None:
        shutil.rmtree(self.get_run_directory(run), ignore_errors=True)

    def load_usage(self, run: Run) -> dict[str, float] | None:
        """The training's resource usage, or None if the training was resumed."""
        path = self.get_run_directory(run) / "usage.json"
        return json.loads(path.read_text()) if path.exists() else None

    def replay_recordings(self, run: Run, part: str, caution: float | None = None) -> list[ReplayResult]:
        """The cached replay result of each recording in `part` of the run's data set."""

        def compute_rows() -> list[Any]:
            spec = RecognizerSpec(self.get_model_path(run), caution=caution)
            results = map(spec.run_replay, self.load_recordings(run.data_set, part))
            return [[list(map(asdict, result.events)), result.last_label] for result in results]

        rows = load_or_compute(self._get_result_path(run, part, caution), compute_rows)
        return [ReplayResult([Event(**event) for event in events], last_label) for events, last_label in rows]

    def score_run(
        self, run: Run, part: str = "test-streams", caution: float | None = None, **settings: Any
    ) -> Scores:
        """The cached metrics of `run` on `part`. `settings` are the arguments of the scoring protocol."""
        protocol = Protocol(**settings)

        def compute_scores() -> Scores:
            pairs = zip(
                self.load_recordings(run.data_set, part),
                self.replay_recordings(run, part, caution),
                strict=True,
            )
            return summarize_scores([score_recording(*pair, protocol) for pair in pairs]).to_dict()

        return load_or_compute(self._get_result_path(run, part, caution, protocol), compute_scores)

    def find_caution(self, run: Run, ndtod: float) -> tuple[float, Scores]:
        """The highest caution, up to the model's default, with NDToD <= `ndtod` (else 0), and its scores."""

        def is_early(scores: Scores) -> bool:
            return scores["ndtod"] is not None and scores["ndtod"] <= ndtod

        low, high = 0.0, RecognizerSpec(self.get_model_path(run)).manifest.caution
        if is_early(self.score_run(run)):
            return high, self.score_run(run)
        for _ in range(_BISECTION_STEPS):
            middle = (low + high) / 2
            low, high = (middle, high) if is_early(self.score_run(run, caution=middle)) else (low, middle)
        return low, self.score_run(run, caution=low)

    def _get_result_path(self, run: Run, part: str, *parameters: object) -> Path:
        key = hash_inputs(self.get_model_path(run), self.get_data_path(run.data_set, part), repr(parameters))
        return self.get_run_directory(run) / "results" / f"{part}-{key}.json.gz"


def run_measured(command: list[str], log: Path) -> dict[str, float]:
    """Runs `command`, appending its output to `log`. Returns wall time, CPU time and peak memory."""
    log.parent.mkdir(parents=True, exist_ok=True)
    start_time = time.monotonic()
    with log.open("ab") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise ChildProcessError(f"`{command[len(COMMAND)]}` failed; see {log}")
    return {
        "wall_s": time.monotonic() - start_time,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_bytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }
