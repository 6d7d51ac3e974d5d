import json

import numpy as np
import pytest

from gesture_early.data.pointer_events import IDLE, MOVE
from gesture_early.runtime import layout
from gesture_early.runtime.manifest import Manifest, OperatingPoint


class DirectionBackend:
    """A hand-computable fake backend: the step length is 10, and a step's class is right, left or down.

    It commits to the current step's class after `10 * threshold` steps of a stroke. At pointer-up it
    confirms, or revises to the last step's class. An idle step repeats the previous probabilities.
    """

    def __init__(self, labels):
        curve = OperatingPoint(0, 0.1, 0, None, 0), OperatingPoint(1, 0.7, 0, None, 0)
        self.manifest = Manifest("fast", labels, 10.0, 500.0, threshold=0.4, curve=curve)
        self.clear()

    def clear(self):
        self.move_count, self.committed, self.direction = 0, None, 0

    def step(self, step):
        output = np.zeros(layout.PROBABILITIES + 3, np.float32)
        if step[MOVE]:
            dx, dy = step[layout.HEADER_SIZE + 2 : layout.HEADER_SIZE + 4]
            self.move_count, self.direction = self.move_count + 1, int(np.argmax([dx, -dx, dy]))
            if self.move_count == round(10 * step[layout.THRESHOLD]):
                self.committed = self.direction
                output[layout.COMMIT : layout.PROBABILITIES] = (
                    layout.OPEN_COMMIT,
                    self.direction,
                    0.9,
                    self.move_count,
                )
        elif self.committed is not None:
            outcome = layout.CONFIRMED if self.direction == self.committed else layout.REVISED
            output[: layout.COMMIT] = outcome, self.direction, 0.95
        output[layout.PROBABILITIES + self.direction] = 0.9 if self.move_count else 0
        if step[IDLE]:
            output[layout.PROBABILITIES :] = self.last_probabilities
        self.last_probabilities = output[layout.PROBABILITIES :]
        if not step[MOVE]:
            self.clear()
        return output


@pytest.fixture
def mock_backend(monkeypatch):
    """A function that replaces every loaded backend with a DirectionBackend with the given labels."""

    def install_backend(labels=("right", "left", "down")):
        monkeypatch.setattr("gesture_early.recognizer.open_backend", lambda model: DirectionBackend(labels))

    return install_backend


@pytest.fixture
def stroke():
    def make_stroke(moves, start=0):
        """Returns a point every 10 ms. Each of r, l and d in `moves` is one step of length 10."""
        path = np.cumsum([0, *({"r": 10, "l": -10, "d": 10j}[move] for move in moves)])
        return [
            [float(point.real), float(point.imag), start + 10 * index] for index, point in enumerate(path)
        ]

    return make_stroke


@pytest.fixture
def evaluate(tmp_path):
    from click.testing import CliRunner

    from gesture_early_cli.main import main

    def run_evaluate(recordings, *options):
        path = tmp_path / "ink.jsonl"
        path.write_text("".join(json.dumps(recording) + "\n" for recording in recordings))
        return CliRunner().invoke(main, ["evaluate", "model", str(path), *options], catch_exceptions=False)

    return run_evaluate
