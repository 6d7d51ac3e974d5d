"""Reads JSON Lines in the native or the Quick, Draw! format: one recording per line."""

import json
import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from gesture_early.data.readers import source as common
from gesture_early.data.readers.source import MAX_POINTS, MAX_STROKES, Source, check_size, convert_to_ms
from gesture_early.data.readers.time_units import is_too_fast_for_ms
from gesture_early.data.recording import Gesture, Recording

_ROW_LAYOUT_HINT = 'if they are rows of xs and ys, as in Quick, Draw!, rename "strokes" to "drawing"'


def read_json_lines(source: Source) -> None:
    """Adds one recording per non-blank line."""
    ambiguous_line, has_unambiguous_points = 0, False
    for number, line in enumerate(source.read_lines(), 1):
        if not line.strip():
            continue
        with common.locate_errors(location := source.get_location(number)):
            row = _parse_line(line)
            source.recordings.append(_make_recording(row, location, source.options.time_unit))
            strokes = row["strokes" if "strokes" in row else "drawing"]
            # numpy converts a boolean to 0 or 1 without an error.
            values = chain.from_iterable(chain(*strokes))
            if ("true" in line or "false" in line) and bool in map(type, values):
                raise ValueError("a point's values must be numbers, got true or false")
            if "strokes" in row and not has_unambiguous_points:
                has_unambiguous_points = not _can_be_rows(strokes)
                if not (has_unambiguous_points or ambiguous_line) and _has_decreasing_time(strokes):
                    ambiguous_line = number
    first_strokes = [recording.strokes[0] for recording in source.recordings[:20] if recording.strokes]
    if first_strokes and all(is_too_fast_for_ms(stroke[:, 2]) for stroke in first_strokes):
        source.warnings.append("points are under 0.1 ms apart; if the times are seconds, give --time-unit s")
    if ambiguous_line and not has_unambiguous_points:
        message = "the strokes are ambiguous, as they could be either points or rows. If they are points"
        raise source.make_error(ambiguous_line, f"{message}, a time decreases; {_ROW_LAYOUT_HINT}")


def _parse_line(line: str) -> dict[str, Any]:
    if len(line) > MAX_POINTS:  # check before parsing, which allocates many times the line's size
        check_size(max(line.count(",") // 3, line.count("[") - MAX_STROKES, line.count("{") - MAX_STROKES), 0)
    if line.lstrip().startswith("["):
        raise ValueError("a JSON array is not JSON Lines; write one recording per line (`jq -c '.[]'`)")
    row = json.loads(line)
    if not isinstance(row, dict) or not isinstance(row.get("strokes", row.get("drawing")), list):
        raise ValueError('a recording must be an object with a list of "strokes", one per line')
    return row


def _make_recording(row: dict[str, Any], location: str, time_unit: str | None) -> Recording:
    if "strokes" in row:
        strokes, label = row["strokes"], row.get("label")
        if _can_be_rows(strokes) and any(len(point) > 3 for stroke in strokes for point in stroke):
            raise ValueError(f"the strokes are not lists of [x, y] or [x, y, t] points; {_ROW_LAYOUT_HINT}")
    else:
        strokes, label = _parse_drawing(row["drawing"], time_unit), row.get("label", row.get("word"))
    recording = common.make_recording(location, strokes, label, row.get("writer"))
    time_unit = time_unit if recording.timed else None  # generated times are already in ms
    for stroke in recording.strokes if "strokes" in row else ():
        stroke[:, 2] = convert_to_ms(stroke[:, 2], time_unit)
    return annotate_stream(recording, row.get("gestures"), row.get("transcript"), time_unit)


def annotate_stream(base: Recording, gestures: Any, transcript: Any, unit: str | None = None) -> Recording:
    """Returns `base` with validated `gestures` (dicts or Gestures, with times in `unit`) and `transcript`.

    Either may be None. Raises ValueError if one is invalid, or contradicts the other or `base.label`.
    """
    if gestures is not None:
        items = _enumerate_list(gestures, '"gestures" must be a list of objects')
        gestures = tuple(_parse_gesture(item, number, unit) for number, item in items)
    if transcript is not None:
        items = _enumerate_list(transcript, '"transcript" must be a list of labels in order')
        transcript = tuple(_parse_label(item, number) for number, item in items)
    if base.label is not None and (gestures, transcript) != (None, None):
        key = "transcript" if gestures is None else "gestures"
        raise ValueError(f'the recording has both "label" (a sample) and "{key}" (a stream); keep one')
    if gestures is not None and transcript is not None:
        if transcript != tuple(item.label for item in sorted(gestures, key=lambda item: item.start)):
            raise ValueError('"transcript" and "gestures" list different gestures; keep one')
        transcript = None  # redundant with the gestures
    if transcript and not base.strokes:
        raise ValueError('the recording has a "transcript", but no points')
    return replace(base, gestures=gestures, transcript=transcript)


def _enumerate_list(items: object, requirement: str) -> Iterable[tuple[int, object]]:
    if isinstance(items, str | dict) or not isinstance(items, Iterable):
        raise ValueError(f"{requirement}, got {items!r:.40}")
    return enumerate(items, 1)


def _parse_label(value: object, number: int) -> str:
    kind = f'label at position {number} of "transcript"'
    if (label := common.normalize_name(value, kind)) is None:
        raise ValueError(f"the {kind} is empty")
    return label


def _parse_gesture(gesture: object, number: int, time_unit: str | None) -> Gesture:
    fields = vars(gesture) if isinstance(gesture, Gesture) else gesture if isinstance(gesture, dict) else {}
    label = common.normalize_name(fields.get("label"), f"label of gesture {number}")
    try:
        start, end = (float(f"{fields.get(bound)}") for bound in ("start", "end"))
    except ValueError:
        start = end = math.nan
    if label is None or not math.isfinite(start + end):
        raise ValueError(f'gesture {number} needs a "label", and finite numbers as "start" and "end"')
    if end < start:
        raise ValueError(f"gesture {number} ends at {end:.15g}, before its start at {start:.15g}")
    return Gesture(label, float(convert_to_ms(start, time_unit)), float(convert_to_ms(end, time_unit)))


def _parse_drawing(drawing: list[Any], time_unit: str | None) -> list[np.ndarray]:
    """Transposes the strokes of a "drawing" to (n, 2) or (n, 3) arrays. Raises ValueError."""
    check_size(0, len(drawing))
    strokes = []
    for number, rows in enumerate(drawing, 1):
        try:
            points = np.array(rows, dtype=np.float64).T
        except TypeError, ValueError:
            points = np.empty(1)
        if not points.size:
            continue
        if points.ndim != 2 or points.shape[1] not in (2, 3):
            raise ValueError(f'"drawing" stroke {number} must be equal-length rows of xs, ys and times')
        strokes.append(points)
    return common.make_sequential(strokes, time_unit)


def _can_be_rows(strokes: list[Any]) -> bool:
    """Returns whether every stroke is 2 or 3 lists, and so could be in the row layout."""
    has_row_count = all(isinstance(stroke, list) and len(stroke) in (2, 3) for stroke in strokes)
    return has_row_count and all(isinstance(row, list) for stroke in strokes for row in stroke)


def _has_decreasing_time(strokes: list[list[list[float]]]) -> bool:
    """Returns whether time decreases within any stroke, assuming the point layout."""
    pairs = chain.from_iterable(map(pairwise, strokes))
    return any(len(point) == 3 and float(next_point[2]) < float(point[2]) for point, next_point in pairs)
