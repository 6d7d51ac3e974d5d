"""The report's two charts. They are SVG data URLs, and contain no user-supplied text."""

import base64
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gesture_early.evaluation.metrics import DetectionCounts

_GREEN, _RED, _GREY, _BLUE = "#17795e", "#c8401e", "#8b94a3", "#2757c4"
_LABEL_STYLE: dict[str, Any] = {"ha": "center", "color": _BLUE, "bbox": {"color": "white", "pad": 0.5}}


def plot_caution_curve(curve: dict[float, DetectionCounts], current_caution: float) -> str:
    """Plots F-measure against NDToD for each caution, and highlights `current_caution`."""
    points = {}
    for caution, counts in curve.items():
        if counts.ndtod is not None:
            points[caution] = counts.ndtod, counts.f_measure
    axes = _create_axes("NDToD: share drawn at a right commit (%)", "F-measure (%)")
    axes.plot(*zip(*points.values(), strict=True), "o-", color=_BLUE, markerfacecolor="white")
    for caution, point in points.items():
        axes.annotate(f"{caution:g}", point, (0, 10), textcoords="offset points", **_LABEL_STYLE)
    if current_caution in points:
        axes.plot(*points[current_caution], "o", color=_BLUE, markersize=9)
    axes.margins(0.15)
    return _encode_data_url(axes)


def plot_completion_rates(rates: np.ndarray) -> str:
    """Plots TAR, FAR and RR, given in percent with shape (101, 3), against completion."""
    tar, far, rr = rates.T
    axes = _create_axes("Share of the gesture drawn (%)", "Share of gestures (%)")
    axes.plot(tar, color=_GREEN, label="TAR: named rightly")
    axes.plot(far, color=_RED, label="FAR: named wrongly", linestyle="-.")
    axes.plot(rr, color=_GREY, label="RR: not yet named", linestyle="--")
    axes.set(xlim=(0, 100), ylim=(-2, 102))
    axes.legend(frameon=False, loc="best")
    return _encode_data_url(axes)


def _create_axes(x_title: str, y_title: str) -> Axes:
    axes = Figure((5.4, 3.5), layout="constrained").subplots()
    axes.set(xlabel=x_title, ylabel=y_title)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, colors="#596273")
    axes.grid(color="#e6e9ef")
    return axes


def _encode_data_url(axes: Axes) -> str:
    svg = BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "same page every time"}):
        axes.figure.figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
