import numpy as np
import pytest

from gesture_early.data.recording import Recording, make_strokes

_ANGLES = np.linspace(0, 2 * np.pi, 13)
SHAPES = {
    "clockwise": [np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])],
    "anticlockwise": [np.column_stack([np.cos(_ANGLES), -np.sin(_ANGLES)])],
    "check": [[[-1, 0], [-0.4, 1], [1, -1]]],
    "zed": [[[-1, -1], [1, -1], [-1, 1], [1, 1]]],
    "cross": [[[-1, -1], [1, 1]], [[1, -1], [-1, 1]]],
}


@pytest.fixture(scope="session")
def make_samples():
    """A factory of `count` synthetic samples per label, with random vertex noise, size and position."""

    def make_samples(count, seed=0, labels=tuple(SHAPES), noise=0.08):
        rng = np.random.default_rng(seed)
        samples = []
        for index in range(count):
            for label in labels:
                size, offset = rng.uniform(50, 200), rng.uniform(0, 500, 2)
                strokes = [rng.normal(stroke, noise) * size + offset for stroke in SHAPES[label]]
                samples.append(Recording(make_strokes(strokes), label, f"writer {index % 7}"))
        return samples

    return make_samples


@pytest.fixture(scope="session")
def outliers():
    rng = np.random.default_rng(5)
    return [make_strokes([rng.uniform(0, 100, (12, 2))]) for _ in range(40)]
