"""Plots a prediction's sparse coefficients, its top atoms and their reconstruction of the sample."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gesture_early.errors import InputError, require_extra
from gesture_early.sparse.atoms import decode_sketches
from gesture_early.sparse.dictionary import Dictionary
from gesture_early.sparse.features.traces import Floats, Ink
from gesture_early.utils.images import check_image_path, write_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_ROWS = 20
_TOP_ATOM_COUNT = 3
_PREDICTED_COLOUR, _OTHER_COLOUR = "tab:red", "tab:blue"
_START_MARKER: dict[str, Any] = {"marker": "o", "markevery": [0], "markersize": 4}

logger = logging.getLogger(__name__)


def save_explanation(dictionary: Dictionary, samples: Sequence[Ink], path: Path) -> None:
    """Writes an image with one row for each of the first MAX_ROWS samples."""
    check_image_path(path)
    if len(samples) > MAX_ROWS:
        logger.info("%s shows the first %d of %d samples.", path, MAX_ROWS, len(samples))
    write_figure(path, plot_explanation(dictionary, samples[:MAX_ROWS]))


def plot_explanation(dictionary: Dictionary, samples: Sequence[Ink]) -> Figure:
    require_extra("plots", "Drawing an explanation")
    from matplotlib.figure import Figure

    if not samples:
        raise InputError("an explanation requires at least 1 sample, got 0")
    figure = Figure(figsize=(13, 2.1 * len(samples)), layout="constrained")
    widths = [1, 2.2, *[1] * _TOP_ATOM_COUNT, 1]
    rows = figure.subplots(len(samples), len(widths), squeeze=False, width_ratios=widths)
    for row, strokes in zip(rows, samples, strict=True):
        _draw_row(row, dictionary, strokes)
    return figure


def _draw_row(panels: Sequence[Axes], dictionary: Dictionary, strokes: Ink) -> None:
    """Plots the sample, its coefficients, its top atoms and the weighted sum of all its atoms."""
    sample_panel, code_panel, *atom_panels, sum_panel = panels
    for panel in (sample_panel, *atom_panels, sum_panel):
        panel.set(aspect="equal", adjustable="datalim", xticks=[], yticks=[])
        panel.invert_yaxis()
    prediction = dictionary.classify(strokes)
    for stroke in strokes:
        sample_panel.plot(*stroke[:, :2].T, color="black", **_START_MARKER)
    detail = f"{prediction.confidence:.0%}" + ", rejected" * prediction.rejected
    _set_title(sample_panel, prediction.label, detail)

    codes = next(dictionary.match_samples([strokes])).codes
    slots = np.argsort(-np.abs(codes.weights[0]))[: np.count_nonzero(codes.weights[0])]
    atom_indices, weights = codes.atoms[0, slots], codes.weights[0, slots]
    atoms = dictionary.atoms[atom_indices]
    labels = [dictionary.labels[index] for index in atoms["class"]]
    colours = [_PREDICTED_COLOUR if label == prediction.label else _OTHER_COLOUR for label in labels]
    positions = dictionary.atoms["class"].argsort(kind="stable").argsort()[atom_indices]
    code_panel.vlines(positions, 0, weights, colors=colours)
    code_panel.scatter(positions, weights, c=colours, s=12)
    code_panel.hlines(0, 0, len(dictionary), color="grey", linewidth=0.5)
    code_panel.set_title("coefficients of the atoms, in class order", fontsize=9)

    sketches = decode_sketches(atoms)
    for rank, panel in enumerate(atom_panels[: len(atoms)]):
        _draw_sketch(panel, sketches[rank], colours[rank])
        _set_title(panel, labels[rank], f"weight {weights[rank]:.2f}")
    if len(weights):
        _draw_sketch(sum_panel, np.tensordot(weights / np.abs(weights).sum(), sketches, 1), "black")
    sum_panel.set_title(f"all {len(weights)} atoms", fontsize=9)


def _draw_sketch(panel: Axes, sketch: Floats, colour: str) -> None:
    """Plots a (3, point) sketch, with faint pen-up segments."""
    x, y, pen_down = sketch
    panel.plot(x, y, color=colour, alpha=0.2, linewidth=0.7)
    pen_up_indices = np.flatnonzero(pen_down[1:] < pen_down.max() / 2) + 1
    panel.plot(*np.insert([x, y], pen_up_indices, np.nan, axis=1), color=colour, **_START_MARKER)


def _set_title(panel: Axes, label: str, detail: str) -> None:
    panel.set_title(f"{label[:24]!r}\n{detail}", fontsize=9, parse_math=False)
