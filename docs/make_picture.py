"""Makes docs/commit.svg, from the bundled model's real commits, and examples/stream.jsonl.

Run it from anywhere: python docs/make_picture.py
"""

from dataclasses import dataclass
from html import escape
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np

from gesture_early import Recognizer
from gesture_early.data.recording import Recording, Stroke, crop_strokes, measure_path_length
from gesture_early.data.streams import make_streams
from gesture_early.data.synthetic.gestures import generate_builtin_samples
from gesture_early.data.synthetic.shapes import SHAPES
from gesture_early.data.writer import write_recordings
from gesture_early.runtime.replay import replay_recording
from gesture_early.utils.atomic_write import write_atomically

ROOT = Path(__file__).resolve().parents[1]
PICTURE_LABELS = ("check", "star", "heart", "zigzag", "spread")
STREAM_LABELS = ("check", "circle", "swipe_left", "pinch")
TEST_SEED = 2026
"""Differs from the seed of the bundled model's training writers."""

PANEL_WIDTH, INK_SIZE, INK_CENTRE_Y, HEIGHT, MARGIN = 176, 124, 104, 304, 20
STYLE = """
text { font: 13px system-ui, -apple-system, "Segoe UI", Arial, sans-serif; fill: #9aa3b8; }
.label { font-size: 19px; font-weight: 700; fill: #e9ecf4; text-anchor: middle; }
.share { text-anchor: middle; }
path { fill: none; stroke-width: 5; stroke-linecap: round; stroke-linejoin: round; }
.before { stroke: #e9ecf4; }
.after { stroke: #5f83f5; }
circle { fill: #ffb020; stroke: #151925; stroke-width: 2.5; }
"""


@dataclass(frozen=True)
class CommittedSample:
    """A correctly classified sample and the time of its commit."""

    sample: Recording
    commit_ms: float

    @property
    def completion(self) -> float:
        before = crop_strokes(self.sample.strokes, -np.inf, self.commit_ms)
        return sum(map(measure_path_length, before)) / sum(map(measure_path_length, self.sample.strokes))


def select_representative(recognizer: Recognizer, samples: list[Recording]) -> CommittedSample:
    """Of the samples with one correct commit, returns the least distorted of middling completion."""
    committed = []
    for sample in samples:
        events = replay_recording(recognizer, sample)
        if [(event.label, event.outcome) for event in events] == [
            (sample.label, None),
            (sample.label, "confirmed"),
        ]:
            committed.append(CommittedSample(sample, events[0].t))
    committed.sort(key=lambda result: result.completion)
    return min(
        committed[len(committed) // 3 : -(len(committed) // 3)],
        key=lambda result: measure_distortion(result.sample),
    )


def measure_distortion(sample: Recording) -> float:
    """Returns the Hausdorff distance between the sample and its ideal shape, both normalised."""
    ink = np.concatenate(sample.strokes)[:, :2] @ (1, 1j)
    ideal = np.concatenate([*chain(*SHAPES[str(sample.label)](Random(1)).strokes)])
    distances = np.abs(normalize_points(ink)[:, None] - normalize_points(ideal))
    return float(max(distances.min(axis=0).max(), distances.min(axis=1).max()))


def normalize_points(points: np.ndarray) -> np.ndarray:
    """Centres points, given as x + iy, and scales their longer side to 1."""
    low, high = (complex(bound(points.real), bound(points.imag)) for bound in (np.min, np.max))
    return (points - (low + high) / 2) / max((high - low).real, (high - low).imag)


def render_path(points: Stroke | list[tuple[float, float]], class_name: str) -> str:
    return (
        f'<path class="{class_name}" d="M{" ".join(f"{point[0]:.1f},{point[1]:.1f}" for point in points)}"/>'
    )


def render_dot(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="7.5"/>'


def render_panel(committed: CommittedSample, centre_x: float) -> list[str]:
    points = np.concatenate(committed.sample.strokes)[:, :2]
    centre, scale = (points.min(axis=0) + points.max(axis=0)) / 2, INK_SIZE / np.ptp(points, axis=0).max()
    strokes = [
        np.column_stack([(stroke[:, :2] - centre) * scale + (centre_x, INK_CENTRE_Y), stroke[:, 2]])
        for stroke in committed.sample.strokes
    ]
    before = crop_strokes(strokes, -np.inf, committed.commit_ms)
    return [
        *(render_path(stroke, "after") for stroke in strokes),
        *(render_path(stroke, "before") for stroke in before),
        *(
            render_dot(*prefix[-1, :2])
            for prefix, stroke in zip(before, strokes, strict=False)
            if len(prefix) < len(stroke)
        ),
        f'<text class="label" x="{centre_x}" y="206">{escape(str(committed.sample.label))}</text>',
        f'<text class="share" x="{centre_x}" y="227">named at {committed.completion:.0%}</text>',
    ]


def render_legend(centre_x: float, y: float) -> list[str]:
    return [
        render_path([(centre_x - 60, y), (centre_x, y)], "before"),
        render_path([(centre_x, y), (centre_x + 60, y)], "after"),
        render_dot(centre_x, y),
        f'<text x="{centre_x - 74}" y="{y + 4}" text-anchor="end">ink that the model had seen</text>',
        f'<text x="{centre_x + 74}" y="{y + 4}">ink still to come at the commit</text>',
    ]


def render_picture(gestures: list[CommittedSample]) -> str:
    width = PANEL_WIDTH * len(gestures) + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="0 0 {width} {HEIGHT}" role="img">',
        "<title>Synthetic gestures, each named by the bundled model before it ends</title>",
        f"<style>{STYLE}</style>",
        f'<rect width="{width}" height="{HEIGHT}" rx="16" fill="#151925"/>',
    ]
    for index, committed in enumerate(gestures):
        lines += render_panel(committed, MARGIN + PANEL_WIDTH * (index + 0.5))
    return "\n".join([*lines, *render_legend(width / 2, HEIGHT - 34), "</svg>\n"])


def main() -> None:
    recognizer, samples = Recognizer(), generate_builtin_samples(TEST_SEED)
    gestures = [
        select_representative(recognizer, [sample for sample in samples if sample.label == label])
        for label in PICTURE_LABELS
    ]
    write_atomically(ROOT / "docs" / "commit.svg", render_picture(gestures).encode())

    streamed = [next(sample for sample in samples if sample.label == label) for label in STREAM_LABELS]
    rounded = [
        Recording(tuple(map(np.rint, sample.strokes)), sample.label, sample.writer) for sample in streamed
    ]
    write_recordings(ROOT / "examples" / "stream.jsonl", make_streams(rounded, "lifted", seed=0))


if __name__ == "__main__":
    main()
