"""Reads JSON pointer events (one object per line, or one array of objects) into a Table."""

import json

from gesture_early.data.readers.source import MAX_TEXT_BYTES, Source, check_limit, locate_errors
from gesture_early.data.readers.table import PREVIEW_ROW_COUNT, Table, make_table
from gesture_early.data.readers.time_units import is_too_fast_for_ms
from gesture_early.errors import InputError


def read_json_events(source: Source) -> Table:
    """Returns a table with one row per event. Keys are column titles, and a missing key is a blank cell."""
    check_limit(source.path, len(source.content), MAX_TEXT_BYTES, "MB for JSON events")
    lines = {number: line for number, line in enumerate(source.read_lines(), 1) if line.strip()}
    events = {}
    if is_array := "".join(lines.values()).lstrip().startswith("["):
        with locate_errors(str(source.path)):
            events = dict(enumerate(json.loads("".join(lines.values())), 1))
    for number, line in () if is_array else lines.items():
        with locate_errors(source.get_location(number)):
            events[number] = json.loads(line)
    rows = [event if isinstance(event, dict) else {} for event in events.values()]
    header = list(dict.fromkeys(key for row in rows for key in row))
    table = make_table(source, header)
    if not {"x", "y"} <= table.titles.keys():
        raise InputError(f'{source.path}: an object needs "strokes", or "x" and "y" if it is an event')
    table.lines, table.row_kind = list(events), "event" if is_array else "line"
    for role, title in table.titles.items():
        default = "0" if role == "pointer" else ""
        table.columns[role] = [default if row.get(title) is None else str(row[title]).strip() for row in rows]
    table.first_rows = rows[:PREVIEW_ROW_COUNT]
    is_live_input = (table.titles.get("phase"), table.titles.get("time")) == (
        "phase",
        "t",
    )  # of `run MODEL -`
    times = [row["t"] for row in table.first_rows if isinstance(row.get("t"), float)]
    if is_live_input and not is_too_fast_for_ms(times):
        table.time_unit = source.options.time_unit or "ms"
    return table
