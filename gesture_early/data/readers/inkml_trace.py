"""Reads the traces of an InkML file, converted to a common length unit and to milliseconds."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gesture_early.data.readers.inkml_context import Context, Document, read_number
from gesture_early.data.readers.source import MM_PER_UNIT, MS_PER_UNIT, Points, check_size, locate_errors
from gesture_early.data.readers.time_units import infer_time_unit, report_unused_time_unit
from gesture_early.data.readers.xml_tree import Element, get_location, get_text, make_error

MAX_CHANNELS = 100

_NUMBER = r"[-+]?\s?(?:\#[0-9A-Fa-f]{1,16}|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_VALUE = re.compile(rf"""([!'"]?)\s?({_NUMBER}|[TF*?])|(\S)""", re.ASCII)
_SYMBOLS = {"T": 1.0, "F": 0.0}


@dataclass(frozen=True, eq=False)
class Trace:
    element: Element
    points: Points
    """(n, 2) of x, y; or (n, 3) with ms since `start_ms`, if the trace has a time channel."""
    is_down: NDArray[np.bool_]
    """(n,) pen-down mask. The indices of a view include pen-up points."""
    start_ms: float
    has_start_time: bool
    """The trace declares its start time; otherwise `start_ms` is only the context's time origin."""
    duration_ms: float | None
    prior: Element | None
    """The trace that this one continues without a pointer-up."""


def read_traces(document: Document, root: Element) -> dict[Element, Trace]:
    """Returns all non-empty traces, including those in <definitions>, in the unit of the first X channel."""
    source, traces = document.source, {}
    unitless_points = []
    for element, context in document.iter_traces(root, Context()):
        if not (trace := _read_trace(document, element, context)):
            continue
        traces[element] = trace
        if trace.points.shape[1] == 2:
            continue
        unit, per_unit = context.get_resolution("T")
        if unit in MS_PER_UNIT:
            trace.points[:, 2] *= MS_PER_UNIT[unit] / per_unit
            report_unused_time_unit(source)
        elif unit in ("dev", ""):
            unitless_points.append(trace.points)
        else:
            message = f"the unit of T must be one of {', '.join(MS_PER_UNIT)}, got {unit[:40]!r}"
            raise make_error(context.channels["T"], message)
    if unitless_points:
        with locate_errors(f"{source.path}, channel T"):
            unit = infer_time_unit(source, unitless_points)
        for points in unitless_points:
            points[:, 2] *= MS_PER_UNIT[unit]
    return traces


def _read_trace(document: Document, element: Element, context: Context) -> Trace | None:
    """Returns a <trace> with its lengths scaled but its T values unconverted; None if it is empty."""
    names = list(context.channels) or ["X", "Y"]
    with locate_errors(get_location(element)):
        values = parse_trace(get_text(element))
    if not len(values):
        return None
    width = values.shape[1]
    channels = dict(zip(names, values.T, strict=False))
    if not {"X", "Y"} <= channels.keys() or (context.channels and width > len(names)):
        raise make_error(element, f"points have {width} values, but the channels are {' '.join(names)}")
    points = np.column_stack([channels[name] for name in "XYT" if name in channels])
    if not (is_finite := np.isfinite(points).all(axis=1)).all():
        raise make_error(element, f"point {np.argmin(is_finite) + 1} lacks a finite number for X, Y or T")
    if width > len(names):
        document.source.warnings.append("no channels are declared, so values after X and Y were not read")
    if not (is_down := _get_down_mask(element, channels)).all():
        document.source.warnings.append("skipped pen-up (hover) points")
    points[:, :2] *= _compute_scales(document, context)

    offset_ms = read_number(element, "timeOffset")
    start_ms = context.origin_ms + (offset_ms or 0.0)
    if timestamp := "T" in channels and document.resolve_reference(context.channels["T"], "respectTo"):
        start_ms = document.resolve_timestamp_ms(timestamp)
    has_start_time = offset_ms is not None or bool(timestamp)
    prior = document.resolve_reference(element, "priorRef")
    return Trace(element, points, is_down, start_ms, has_start_time, read_number(element, "duration"), prior)


def _compute_scales(document: Document, context: Context) -> list[float]:
    """Returns the x and y factors for the file's unit and orientation, and records both on the source."""
    source = document.source
    resolutions = [context.get_resolution(name) for name in "XY"]
    x_size, y_size = (MM_PER_UNIT.get(unit, 1.0) / per_unit for unit, per_unit in resolutions)
    x_is_mm, y_is_mm = (unit in MM_PER_UNIT for unit, _ in resolutions)
    unit_size = x_size
    if x_is_mm and y_is_mm:
        unit_size = source.mm_per_unit = source.mm_per_unit or x_size
    scales = [x_size / unit_size, y_size / unit_size] if x_is_mm == y_is_mm else [1.0, 1.0]
    for axis, name in enumerate("XY"):
        if context.channels and context.channels[name].get("orientation") == "-ve":
            scales[axis] *= -1
    source.has_y_direction |= scales[1] < 0
    return scales


def _get_down_mask(trace: Element, channels: dict[str, NDArray[np.floating]]) -> NDArray[np.bool_]:
    """Returns the pen-down mask from the tip switch S or, in an "indeterminate" trace, from the force F."""
    kind = trace.get("type")
    state = channels.get("S", channels.get("F") if kind == "indeterminate" else None)
    if kind == "penUp" or state is None:
        return np.full(len(channels["X"]), kind != "penUp")
    # Forward-fill: an intermittent channel has values only where it changes.
    last_valid_indices = np.maximum.accumulate(np.where(np.isnan(state), 0, np.arange(len(state))))
    return state[last_valid_indices] != 0


def parse_trace(text: str) -> NDArray[np.float64]:
    """Returns a (points, channels) array, with NaN for missing values.

    A prefix applies to its channel until the next prefix: ! explicit, ' first and " second difference.
    `10 0, '2 '1, "1 "0, 0 0` is x = 10, 12, 15, 18 and y = 0, 1, 2, 3. Raises ValueError.
    """
    check_size(text.count(",") + 1, 1)
    text = text.replace("\n", " ").replace("\r", " ").strip().removesuffix(",")
    if not text:
        return np.empty((0, 0))
    points = text.split(",")
    if max(map(len, points)) > 100 * MAX_CHANNELS:
        raise ValueError(f"a point exceeds the limit of {MAX_CHANNELS} values; separate points by commas")
    if all(map(str.strip, points)):
        with suppress(ValueError):  # prefixes, symbols or ragged rows require the full grammar
            return np.loadtxt(points, ndmin=2, comments=None)
    channels: list[_Channel] = []
    for index, point in enumerate(points):
        values = _VALUE.findall(" ".join(point.split()))
        if not 1 <= len(values) <= MAX_CHANNELS:
            raise ValueError(f"point {index + 1} must have 1 to {MAX_CHANNELS} values, got {len(values)}")
        channels += [_Channel(len(points)) for _ in range(len(channels), len(values))]
        for channel, (prefix, value, invalid) in zip(channels, values, strict=False):
            if invalid:
                raise ValueError(f"point {index + 1} contains the invalid character {invalid!r}")
            channel.decode_value(index, prefix, value.replace(" ", ""))
    return np.column_stack([channel.values for channel in channels])


class _Channel:
    """Decoder for one channel, which integrates first and second differences."""

    def __init__(self, point_count: int) -> None:
        self.values = np.full(point_count, np.nan)
        self._prefix = "!"
        self._position = math.nan
        self._velocity = self._acceleration = 0.0

    def decode_value(self, index: int, prefix: str, text: str) -> None:
        """Decodes `text` into `values[index]`. An empty `prefix` reuses the previous one."""
        self._prefix = prefix = prefix or self._prefix
        if text == "?":
            return
        is_first = math.isnan(self._position)
        if is_first and (prefix != "!" or text == "*"):
            raise ValueError(f"point {index + 1} is relative, but has no previous value")
        if text == "*":  # repeats the previous position or difference
            value = {"!": self._position, "'": self._velocity, '"': self._acceleration}[prefix]
        elif "#" in text:
            value = float(int(text.replace("#", ""), 16))
        else:
            value = _SYMBOLS[text] if text in _SYMBOLS else float(text)
        if prefix == "!":
            velocity = 0.0 if is_first else value - self._position
            self._position = value
        else:
            velocity = value if prefix == "'" else self._velocity + value
            self._position += velocity
        self._velocity, self._acceleration = velocity, velocity - self._velocity
        self.values[index] = self._position
