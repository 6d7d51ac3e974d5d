"""A nearest-neighbour baseline recogniser with dynamic time warping. See docs/python.md."""

from collections.abc import Sequence

import numpy as np

from gesture_early import Event, Recording

POINT_COUNT = 32


class DtwRecognizer:
    """Buffers points until an idle tick, then emits the label of the nearest template."""

    def __init__(self, samples: Sequence[Recording]) -> None:
        self.labels = [str(sample.label) for sample in samples]
        self._templates = np.array([_normalize_path(np.concatenate(sample.strokes)) for sample in samples])
        self._strokes: dict[int, list[tuple[float, float, float]]] = {}

    def feed(self, phase: str, x: float, y: float, t: float, pointer: int) -> list[Event]:
        self._strokes.setdefault(pointer, []).append((x, y, t))
        return []

    def tick(self, t: float) -> list[Event]:
        if not self._strokes:
            return []
        points = np.concatenate(list(self._strokes.values()))
        self.reset()
        label, start = (
            self.labels[_compute_dtw_distances(_normalize_path(points), self._templates).argmin()],
            points[0, 2],
        )
        return [Event("commit", label, 1.0, t, start), Event("end", label, 1.0, t, start, "confirmed")]

    def reset(self) -> list[Event]:
        self._strokes = {}
        return []


def _normalize_path(points: np.ndarray) -> np.ndarray:
    """Resamples to POINT_COUNT equidistant points, as x + iy, with zero mean and unit variance."""
    path = points[:, 0] + 1j * points[:, 1]
    cumulative_length = np.cumsum(np.abs(np.diff(path, prepend=path[0])))
    path = np.interp(np.linspace(0, cumulative_length[-1], POINT_COUNT), cumulative_length, path)
    return (path - path.mean()) / (path.std() or 1)


def _compute_dtw_distances(path: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Returns the DTW distance from `path` to each row of `templates`, (template_count, POINT_COUNT)."""
    costs = np.full((POINT_COUNT + 1, POINT_COUNT + 1, len(templates)), np.inf)
    costs[0, 0] = 0
    for i, j in np.ndindex(POINT_COUNT, POINT_COUNT):
        min_cost = np.minimum(costs[i, j], np.minimum(costs[i, j + 1], costs[i + 1, j]))
        costs[i + 1, j + 1] = min_cost + np.abs(path[i] - templates[:, j])
    return costs[-1, -1]
