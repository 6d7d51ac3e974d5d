"""An image of a few examples per class, for checking labels and orientation."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gesture_early.data.geometry import measure_box_size
from gesture_early.data.recording import Recording, Stroke
from gesture_early.data.summary import group_examples_by_class
from gesture_early.errors import require_extra
from gesture_early.utils.formatting import escape_label
from gesture_early.utils.images import check_image_path, write_figure
from gesture_early.utils.sequences import select_evenly

MAX_CLASSES = 400

_logger = logging.getLogger(__name__)
_EXAMPLES_PER_CLASS = 8
_CLASSES_PER_COLUMN = 25
_INCHES_PER_CELL = 0.7
_UNLABELLED_CELLS = 8  # side length for an unlabelled recording, which is often a whole page
_TITLE_HEIGHT = 0.3
_Layout = tuple[list[tuple[float, float, str]], list[list[Stroke]], tuple[float, float]]


def write_contact_sheet(path: Path, recordings: Sequence[Recording]) -> None:
    """Draws one row of evenly selected examples per class. A dot marks each pointer-down."""
    check_image_path(path)
    require_extra("plots", "A contact sheet")
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    titles, drawings, (width, height) = _compute_layout(recordings)
    figure = Figure(figsize=(width * _INCHES_PER_CELL, height * _INCHES_PER_CELL))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for x, y, title in titles:
        axes.text(x + 0.1, y + _TITLE_HEIGHT, title, size=9, parse_math=False)
    strokes = [stroke for drawing in drawings for stroke in drawing]
    colors = [f"C{index % 10}" for drawing in drawings for index in range(len(drawing))]
    axes.add_collection(LineCollection(strokes, colors=colors, linewidths=1))
    axes.scatter([stroke[0, 0] for stroke in strokes], [stroke[0, 1] for stroke in strokes], s=6, c=colors)
    write_figure(path, figure, dpi=100)
    _logger.info("Wrote a contact sheet to %s", path)


def _compute_layout(recordings: Sequence[Recording]) -> _Layout:
    """Returns the (x, y, title) tuples, each drawing's strokes, and (width, height), all in cells."""
    classes = list(group_examples_by_class(recordings).items())
    if len(classes) > MAX_CLASSES:
        _logger.warning("The contact sheet shows the first %d of %d classes", MAX_CLASSES, len(classes))
        del classes[MAX_CLASSES:]
    titles, drawings = [], []
    fits_one_column = len(classes) <= _CLASSES_PER_COLUMN
    columns = 1 if fits_one_column else math.ceil(math.sqrt(len(classes) / _CLASSES_PER_COLUMN * 2))
    rows = math.ceil(len(classes) / columns)
    for index, (label, examples) in enumerate(classes):
        x, y = index // rows * (_EXAMPLES_PER_CLASS + 0.5), index % rows * (1 + _TITLE_HEIGHT)
        titles.append((x, y, f"{escape_label(label)} ({len(examples):,})"))
        for cell, example in enumerate(select_evenly(examples, _EXAMPLES_PER_CLASS)):
            drawings.append(_fit_to_square(example, x + cell, y + _TITLE_HEIGHT, 1))
    width = columns * (_EXAMPLES_PER_CLASS + 0.5)
    height = top = rows * (1 + _TITLE_HEIGHT)

    unlabelled = [recording for recording in recordings if recording.label is None and not recording.gestures]
    for index, recording in enumerate(select_evenly(unlabelled, _EXAMPLES_PER_CLASS)):
        x, y = index % 2 * (_UNLABELLED_CELLS + 0.5), top + index // 2 * (_UNLABELLED_CELLS + _TITLE_HEIGHT)
        titles.append((x, y, f"unlabelled: {escape_label(Path(recording.source).name, 60)}"))
        drawings.append(_fit_to_square(recording, x, y + _TITLE_HEIGHT, _UNLABELLED_CELLS))
        width, height = max(width, x + _UNLABELLED_CELLS), y + _TITLE_HEIGHT + _UNLABELLED_CELLS
    return titles, drawings, (width, height + 0.1)


def _fit_to_square(recording: Recording, left: float, top: float, side: float) -> list[Stroke]:
    """Returns the strokes scaled uniformly and centered in the square, as (point, 2) arrays."""
    if not recording.strokes:
        return []
    points = np.concatenate(recording.strokes)[:, :2]
    box_center = (points.min(axis=0) + points.max(axis=0)) / 2
    box_size = measure_box_size(recording.strokes) or 1.0
    center = np.array([left, top]) + side / 2
    return [(stroke[:, :2] - box_center) / box_size * (side - 0.2) + center for stroke in recording.strokes]
