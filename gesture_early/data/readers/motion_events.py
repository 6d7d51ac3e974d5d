"""Support for Android MotionEvent logs: numeric action codes and multi-pointer events."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gesture_early.data.readers.source import Points, Source
from gesture_early.data.readers.table import Table

MOTION_EVENT_PREFIX = "MotionEvent { action="

_ACTIONS = (
    *("DOWN", "UP", "MOVE", "CANCEL", "OUTSIDE", "POINTER_DOWN", "POINTER_UP"),
    *("HOVER_MOVE", "SCROLL", "HOVER_ENTER", "HOVER_EXIT", "BUTTON_PRESS", "BUTTON_RELEASE"),
)
# Actions that imply a pressed pointer after, and before, the event.
_DOWN_AFTER = {"DOWN", "MOVE", "POINTER_DOWN", "POINTER_UP"}
_DOWN_BEFORE = {"UP", "MOVE", "POINTER_DOWN", "POINTER_UP"}
_SECONDARY_ACTION = re.compile(r"(?:.*action_)?pointer_(?:\d_)?(down|up)(?: ?\((\d{1,2})\))?", re.IGNORECASE)
_PRINTED_FIELD = re.compile(r" ([\w\[\]]+)=([^\s,]+)")


def read_logcat_events(source: Source) -> Table:
    """Parses MotionEvent.toString() lines into a table with one row per pointer. Ignores other lines."""
    titles = {"phase": "action", "pointer": "id", "x": "x", "y": "y", "time": "eventTime"}
    table = Table(source, titles, "ms")
    for line_number, line in enumerate(source.read_lines(), 1):
        if MOTION_EVENT_PREFIX not in line:
            continue
        fields = dict(_PRINTED_FIELD.findall(line.partition("MotionEvent {")[2]))
        if not {"action", "x[0]", "eventTime"} <= fields.keys():
            raise source.make_error(line_number, "MotionEvent lacks x[0] or eventTime")
        for index in range(sum(name.startswith("x[") for name in fields)):
            pointer = fields.get(f"id[{index}]", str(index))
            x, y = (fields.get(f"{axis}[{index}]", "") for axis in "xy")
            cells = (fields["action"], pointer, x, y, fields["eventTime"])
            for column, cell in zip(table.columns.values(), cells, strict=True):
                column.append(cell)
            table.lines.append(line_number)
    return table


def decode_action_codes(cells: list[str]) -> list[str]:
    """Replaces numeric codes by action names if their order is valid on Android; else returns `cells`."""
    codes = {cell: int(cell) for cell in set(cells) if cell.isdecimal() and len(cell) < 6}
    # The low byte is the action, and the second byte is the index of the affected pointer.
    actions = {cell: _ACTIONS[code % 256] for cell, code in codes.items() if code % 256 < len(_ACTIONS)}
    if actions.keys() != set(cells) or not {"DOWN", "MOVE", "UP"} <= set(actions.values()):
        return cells
    touch_actions = [actions[cell] for cell in cells if actions[cell] in {"DOWN", "CANCEL", *_DOWN_BEFORE}]
    for action, next_action in pairwise(["UP", *touch_actions]):
        if next_action != "CANCEL" and (action in _DOWN_AFTER) != (next_action in _DOWN_BEFORE):
            return cells
    has_indices = max(codes.values()) >= 256  # getAction() has them, unlike getActionMasked()
    suffixes = {cell: f"({code // 256})" if has_indices else "" for cell, code in codes.items()}
    names = {cell: f"ACTION_{action}{suffixes[cell]}" for cell, action in actions.items()}
    return [names[cell] for cell in cells]


def find_unchanged_pointer_rows(table: Table, points: Points) -> list[int]:
    """Returns the rows of POINTER_DOWN and POINTER_UP events whose own pointer stays down."""
    if not {"phase", "pointer"} <= table.columns.keys():
        return []
    actions, pointers = table.columns["phase"], table.columns["pointer"]
    secondary = {action: match for action in set(actions) if (match := _SECONDARY_ACTION.fullmatch(action))}
    if not secondary or not any("down" in action.lower() for action in set(actions) - secondary.keys()):
        return []  # without an ACTION_DOWN, each row's action applies to its own pointer
    by_pointer = sorted(range(len(pointers)), key=pointers.__getitem__)
    next_rows = {row: other for row, other in pairwise(by_pointer) if pointers[row] == pointers[other]}

    def rank_pointer_up(row: int) -> tuple[bool, float, int]:
        """Sort key, highest for the released pointer: its next row is absent, a DOWN, or the most distant."""
        if (successor := next_rows.get(row)) is None:
            return True, math.inf, row
        return "down" in actions[successor].lower(), math.dist(points[row, :2], points[successor, :2]), row

    unchanged_rows = []
    active_pointers: set[str] = set()
    for rows in _iter_events(table):
        action, event_pointers = actions[rows[0]].lower(), {pointers[row] for row in rows}
        if not (match := secondary.get(actions[rows[0]])):
            is_touching = re.search("down|move", action) and "hover" not in action
            active_pointers = active_pointers | event_pointers if is_touching else set()
        elif match[1].lower() == "down":
            unchanged_rows += [row for row in rows if len(rows) > 1 and pointers[row] in active_pointers]
            active_pointers |= event_pointers
        elif len(rows) > 1 and event_pointers >= active_pointers:  # the last pointer would have ACTION_UP
            has_index = match[2] and int(match[2]) < len(rows)
            up_row = rows[int(match[2])] if has_index else max(rows, key=rank_pointer_up)
            if "index" in table.titles["pointer"].lower() and _has_shifted(points, rows, up_row, next_rows):
                message = "is reassigned to another pointer; log getPointerId(index)"
                raise table.make_error(up_row, "pointer", message)
            unchanged_rows += [row for row in rows if row != up_row]
            active_pointers = event_pointers - {pointers[up_row]}
        else:
            active_pointers -= event_pointers
    return unchanged_rows


def _iter_events(table: Table) -> Iterator[list[int]]:
    """Yields each event's rows: consecutive, with the same action and time, and distinct pointers."""
    actions, pointers = table.columns["phase"], table.columns["pointer"]
    times = table.columns.get("time") or [""] * len(actions)
    rows = {pointers[0]: 0}
    for row in range(1, len(actions)):
        if (actions[row], times[row]) != (actions[row - 1], times[row - 1]) or pointers[row] in rows:
            yield list(rows.values())
            rows = {}
        rows[pointers[row]] = row
    yield list(rows.values())


def _has_shifted(points: Points, rows: list[int], up_row: int, next_rows: dict[int, int]) -> bool:
    """Returns whether pointer indices shift after the pointer-up in `rows`, merging two pointers."""
    return up_row != rows[-1] or any(
        np.argmin(np.hypot(*(points[rows, :2] - points[next_rows[row], :2]).T)) != index
        for index, row in enumerate(rows[:-1])
        if row in next_rows
    )
