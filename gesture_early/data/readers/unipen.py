"""Reads UNIPEN 1.0: numbered components of pen data, and segments that label ranges of them."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gesture_early.data.readers import source as common
from gesture_early.data.readers.source import MAX_POINTS, NotInkError, Points, Source, make_recording
from gesture_early.data.readers.unipen_statements import Statements
from gesture_early.errors import InputError

_POINTS_PER_COMPONENT = 10
"""Overhead of selecting a component, for the limit on ink reuse."""

_logger = logging.getLogger(__name__)
_POINT_ROW = re.compile(r"\n[ \t]*-?\d+[ \t]+-?\d+[ \t\d]*$", re.MULTILINE)
_SEGMENT = re.compile(r'\s*([^\s"]+)\s+([^\s"]+)(?:\s+[^\s"]+)?(?:\s+"(.*)")?\s*', re.DOTALL)
_RANGE = re.compile(r"(\d{1,9})(?::(\d{1,9}))?(?:-(\d{1,9})(?::(\d{1,9}))?)?")
_ESCAPE = re.compile(r'\\(["\\nt])')
_RESOLUTION = re.compile(r"([XY])_POINTS_PER_(INCH|MM)")


@dataclass
class _Component:
    location: str
    is_ink: bool
    text: str
    channels: list[str]
    scales: tuple[float, float]
    """Factors that convert x and y to the file's first x resolution, with y pointing down."""

    @cached_property
    def points(self) -> Points | None:
        """None if the text is malformed. Parsed only if a segment uses it."""
        common.check_limit(self.location, self.text.count("\n"), MAX_POINTS, "points")
        with suppress(ValueError):
            rows = np.loadtxt(self.text.replace(",", ".").split("\n"), ndmin=2, comments=None)
            if rows.shape[1] == len(self.channels):
                points = rows[:, [self.channels.index(name) for name in "XYT" if name in self.channels]]
                points[:, :2] *= self.scales
                return points
        return None


_Segment = tuple[str, str, str, list[_Component]]
"""(location, text, writer, the components of its set)."""


def read_unipen(source: Source) -> None:
    """Adds one sample per segment. An invalid segment is skipped with a warning."""
    source.has_y_direction = True
    segments, first_writer = _collect_segments(source)
    levels = set()
    for location, text, writer, components in segments:
        try:
            level, ranges, label = _parse_segment(text)
            strokes = []
            for is_ink, points in _select_points(ranges, components):
                source.count_reuse(location, len(points) + _POINTS_PER_COMPONENT)
                if is_ink:
                    strokes.append(points)
            if not strokes:
                raise ValueError("it has no pen-down points")
            strokes = common.make_sequential(strokes, source.options.time_unit)
            source.recordings.append(make_recording(location, strokes, label, writer or first_writer))
            levels.add(level)
        except InputError:
            raise
        except ValueError as error:
            _logger.warning("%s: skipped the segment %.80r: %s", location, text.strip(), error)
    if len(levels) > 1:
        source.warnings.append(f"segments of several levels were all read: {', '.join(sorted(levels)):.200}")
    if not source.recordings and not source.directory:
        raise InputError(f"{source.path}: none of its segments can be read")


def _collect_segments(source: Source) -> tuple[list[_Segment], str]:
    """Returns the file's segments, and the writer for those that precede any .WRITER_ID."""
    statements = Statements(source)
    channels, y_sign = ["X", "Y"], 1.0 if source.options.unipen_y_down else -1.0
    scales, first_x_per_mm = (1.0, y_sign), 0.0
    per_mm: dict[str, float] = {}
    writer = first_writer = previous_keyword = ""
    sets: list[list[_Component]] = [[]]
    segments: list[_Segment] = []
    for location, keyword, text in statements:
        if keyword in ("PEN_DOWN", "PEN_UP"):
            if text and not text.isspace():
                sets[-1].append(_Component(location, keyword == "PEN_DOWN", text, channels, scales))
        elif keyword == "SEGMENT":
            segments.append((location, text, writer, sets[-1]))
        elif keyword == "WRITER_ID":
            writer = text.strip().strip('"') or writer
            first_writer = first_writer or writer
        elif keyword == "START_SET" and sets[-1]:
            sets.append([])
        elif keyword == "COORD":
            if not {"X", "Y"} <= set(channels := text.upper().split()):
                raise InputError(f"{location}: .COORD needs X and Y, got {text.strip()!r:.40}")
        elif (match := _RESOLUTION.fullmatch(keyword)) and text.strip() not in ("", "?"):
            per_mm[match[1]] = _parse_resolution(text, location) / (25.4 if match[2] == "INCH" else 1.0)
            if x_per_mm := per_mm.get("X"):
                first_x_per_mm = first_x_per_mm or x_per_mm
                source.mm_per_unit = 1 / first_x_per_mm
                scales = first_x_per_mm / x_per_mm, y_sign * first_x_per_mm / per_mm.get("Y", x_per_mm)
        elif previous_keyword == "PEN_DOWN" and _POINT_ROW.search(text):
            _logger.warning("%s: the points after .%s are in no component", location, keyword)
        previous_keyword = keyword

    if statements.missing_include_errors and segments and not any(sets):
        raise InputError(f"{statements.missing_include_errors[0]}, and the segments have no ink without it")
    if not segments and (source.directory or not any(sets)):
        raise NotInkError(f"{source.path}: a UNIPEN file with no .SEGMENT")
    for message in statements.missing_include_errors:
        _logger.warning("%s; continuing without it", message)
    segments = segments or [(str(source.path), f"INK 0-{len(ink) - 1}", writer, ink) for ink in sets if ink]
    return segments, first_writer or source.path.name.removesuffix(".gz").removesuffix(".dat")


def _parse_resolution(text: str, location: str) -> float:
    with suppress(ValueError):
        if 0 < (resolution := common.parse_number(text)) < np.inf:
            return resolution
    raise InputError(f"{location}: the resolution must be a positive number, got {text.strip()!r:.40}")


def _parse_segment(text: str) -> tuple[str, str, str]:
    """Returns (level, ranges, unescaped label) from the text of a .SEGMENT statement."""
    if not (match := _SEGMENT.fullmatch(text)):
        raise ValueError('expected LEVEL RANGES QUALITY "LABEL"')
    label = _ESCAPE.sub(lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), match[3] or "")
    return match[1], match[2], label


def _select_points(ranges: str, components: list[_Component]) -> Iterator[tuple[bool, Points]]:
    """Yields (is_ink, points) for each component in `ranges`, such as `3-5` or `67:106-67:129,69`."""
    for part in ranges.split(","):
        if not (match := _RANGE.fullmatch(part)):
            raise ValueError(f"{part[:40]!r} is not a range of components")
        first, start, last, stop = (None if number is None else int(number) for number in match.groups())
        assert first is not None
        if last is None:
            last, stop = first, start
        if last >= len(components):
            raise ValueError(f"it ends at component {last}, but there are only {len(components)}")
        if last < first or (last == first and stop is not None and stop < (start or 0)):
            raise ValueError(f"the range {part!r} ends before it starts")
        for number in range(first, last + 1):
            component = components[number]
            if (points := component.points) is None:
                row = " ".join(component.channels)
                raise ValueError(f"the points after {component.location} are not all rows of numbers {row}")
            begin = start if number == first and start is not None else 0
            end = stop if number == last and stop is not None else len(points) - 1
            if max(begin, end) >= len(points):
                raise ValueError(f"component {number} has {len(points)} points, got index {max(begin, end)}")
            yield component.is_ink, points[begin : end + 1]
