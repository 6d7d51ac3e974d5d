"""Converts a table with one pointer event per row to recordings."""

import logging
import unicodedata
from itertools import chain, groupby, pairwise

import numpy as np

from gesture_early.data.readers.motion_events import find_unchanged_pointer_rows
from gesture_early.data.readers.source import Points, convert_to_ms, locate_errors, make_sequential
from gesture_early.data.readers.table import RowKey, Table
from gesture_early.data.readers.table_numbers import read_points
from gesture_early.data.readers.table_phases import Phase, read_phases, resolve_moves
from gesture_early.data.readers.time_units import infer_time_unit, report_unused_time_unit
from gesture_early.errors import InputError
from gesture_early.utils.formatting import format_count
from gesture_early.utils.sequences import group_by

_logger = logging.getLogger(__name__)
_CLOCK_JITTER_MS = 100.0

_Rows = list[int]


def read_pointer_log(table: Table) -> None:
    """Adds one recording per sample id or, without that column, per run of equal label and writer."""
    if not table.lines:
        return
    for role, cells in table.columns.items():
        if cells[-1].casefold() in ("total", "totals", "grand total", "sum") and cells.count(cells[-1]) == 1:
            raise table.make_error(-1, role, "marks a row of totals, not a point; delete the row")
    _fill_blanks(table)
    points = read_points(table)
    phases = read_phases(table)
    if not phases and "-1" in (pointers := table.columns.get("pointer", [])):
        message = f"is not a pointer id; for pointer-up, use --column contact={table.titles['pointer']}"
        raise table.make_error(pointers.index("-1"), "pointer", message)
    contacts = table.get_keys("pointer", "stroke")
    for row in find_unchanged_pointer_rows(table, points):
        phases[row] = Phase.MOVE
    resolve_moves(table, phases, contacts)
    samples = [_split_strokes(table, rows, contacts, phases, points) for rows in _split_samples(table)]
    strokes = [stroke for sample in samples for stroke in sample]
    if not strokes:
        role = "phase" if "phase" in table.columns else "contact"
        raise table.make_error(0, role, f"and all later rows start no contact; use --column {role}=TITLE")
    ink_rows = list(chain(*strokes))
    is_hover = np.array([phase not in (Phase.DOWN, Phase.UP) for phase in phases])
    if len(hover_rows := np.setdiff1d(np.flatnonzero(is_hover), ink_rows)):
        message = "%s: hover, cancel, wheel and other non-ink events were skipped (%s in total)"
        _logger.warning(message, table.get_location(hover_rows[0]), format_count(len(hover_rows), "row"))
    for index, column in np.argwhere(np.isnan(points[ink_rows]))[:1]:
        raise table.make_error(ink_rows[index], ("x", "y", "time")[column], "is blank; expected a number")
    if points.shape[1] == 3:
        points = _convert_times(table, points, strokes)

    for sample in filter(None, samples):
        first_row = sample[0][0]
        label, writer = (table.get_cell(first_row, role) for role in ("label", "writer"))
        sample_strokes = [points[rows] for rows in sample]
        if points.shape[1] == 3 and _detect_clock_reset(table, sample, points):
            sample_strokes = make_sequential(sample_strokes)
        table.source.add_recording(table.get_location(first_row), sample_strokes, label, writer)


def _fill_blanks(table: Table) -> None:
    """Fills blank sample, stroke, writer and label cells in place; spreadsheets often write a value once."""
    columns = table.columns
    for role in ("sample", "stroke", "writer", "label"):
        cells = columns.get(role, [])
        if all(cells):
            continue
        if role in ("writer", "label") and "sample" in columns:
            for _, run in groupby(range(len(cells)), key=columns["sample"].__getitem__):
                rows = list(run)
                if len(names := {cells[row] for row in rows} - {""}) == 1:
                    cells[rows[0] : rows[-1] + 1] = [names.pop()] * len(rows)
        is_written_once = not any(cell and cell == following for cell, following in pairwise(cells))
        if is_written_once or role in ("sample", "stroke", "writer"):
            for row in range(1, len(cells)):
                cells[row] = cells[row] or cells[row - 1]


def _split_samples(table: Table) -> list[_Rows]:
    """Groups row indices by writer, label and sample id."""
    keys = table.get_keys("writer", "label", "sample")
    _check_for_typos(table, keys)
    if "sample" not in table.columns:
        if "label" in table.columns:
            warning = "with no sample column, each run of rows with one label is one sample"
            table.source.warnings.append(warning)
        return [list(run) for _, run in groupby(range(len(keys)), key=keys.__getitem__)]
    samples = group_by(range(len(keys)), keys.__getitem__)
    if len(samples) == len(keys) > 5:
        raise table.make_error(1, "sample", "numbers the rows, not samples; disable with --column sample=")
    if any(rows[-1] - rows[0] >= len(rows) for rows in samples.values()):
        table.source.warnings.append("non-adjacent rows with the same sample, label and writer were joined")
    return list(samples.values())


def _check_for_typos(table: Table, keys: list[RowKey]) -> None:
    """Raises InputError if one row's key is a spelling variant of its neighbour's, splitting a sample."""

    def normalize_key(key: RowKey) -> list[str]:
        return [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in key]

    bounds = [0, *(row for row in range(1, len(keys)) if keys[row] != keys[row - 1]), len(keys)]
    for row, stop in pairwise(bounds):
        for other in (row - 1, stop) if stop - row == 1 else ():
            if 0 <= other < len(keys) and normalize_key(keys[other]) == normalize_key(keys[row]):
                variant, expected = (", ".join(keys[index]) for index in (row, other))
                message = f"only this row has {variant!r:.80}, not {expected!r:.80}; use one spelling"
                raise InputError(f"{table.get_location(row)}: {message}")


def _split_strokes(
    table: Table, rows: _Rows, contacts: list[RowKey], phases: list[Phase], points: Points
) -> list[_Rows]:
    """Groups one sample's `rows` into strokes by contact and phase. Without phases, every row is ink."""
    strokes: list[_Rows] = []
    open_strokes: dict[RowKey, _Rows] = {}
    second_down = None  # row of a DOWN that follows a missing UP or another pointer's DOWN
    for row in rows:
        phase, stroke = phases[row] if phases else Phase.DRAG, open_strokes.get(contact := contacts[row])
        if phase is Phase.DOWN and stroke and np.array_equal(points[stroke, :2], points[[row], :2]):
            continue  # one press reported twice, such as pointerdown and mousedown
        if phase is Phase.DOWN or (phase is Phase.DRAG and not stroke):
            is_second = stroke and table.get_cell(row, "button") == table.get_cell(stroke[0], "button")
            second_down = row if is_second and not contact else None
            open_strokes[contact] = [row]
            strokes.append(open_strokes[contact])
        elif phase is Phase.DRAG and stroke:
            stroke.append(row)
        elif phase is not Phase.OTHER and stroke:
            del open_strokes[contact]
            is_new_point = not np.isnan(points[row, 0]) and (points[row] != points[stroke[-1]]).any()
            if phase is Phase.UP and is_new_point:
                stroke.append(row)
        # A missing UP explains neither a second UP nor two consecutive DOWNs.
        if second_down and (len(strokes[-2]) == 1 or (phase is Phase.UP and not stroke)):
            message = "starts a second contact while one is down, and there is no pointer column"
            raise table.make_error(second_down, "phase", f"{message}; select one with --column pointer=TITLE")
    return strokes


def _convert_times(table: Table, points: Points, strokes: list[_Rows]) -> Points:
    """Returns `points` with times in ms, or without times if the clock's resolution is whole seconds."""
    source = table.source
    if unit := table.time_unit:
        report_unused_time_unit(source, unit)
    with locate_errors(f"{table.get_location(strokes[0][0])}, column {table.titles['time']!r}"):
        unit = unit or infer_time_unit(source, [points[stroke] for stroke in strokes])
    times = points[:, 2] = convert_to_ms(points[:, 2], unit)
    rows = [row for stroke in strokes for row in stroke[1:]]
    intervals_ms = times[rows] - times[[row for stroke in strokes for row in stroke[:-1]]]
    if len(intervals_ms) > 5 and not intervals_ms.any():
        raise table.make_error(rows[0], "time", "never advances; if rounded, disable with --column time=")
    # Rows in reverse order, or a column of intervals: unlike a clock with jitter, it doesn't mostly advance.
    backward_count, forward_count = (intervals_ms < 0).sum(), (intervals_ms > 0).sum()
    is_reversed = backward_count > max(forward_count / 2, 2) and np.median(intervals_ms) <= 0
    tolerance_ms = np.where(is_reversed | (times[rows] == 0), 0, _CLOCK_JITTER_MS)
    for index in np.flatnonzero(intervals_ms < -tolerance_ms)[:1]:
        message = "decreases within a stroke; sort by time, or select a stroke or sample column with --column"
        raise table.make_error(rows[index], "time", message)
    is_sequential = all(stroke[-1] < following[0] for stroke, following in pairwise(strokes))
    if is_sequential and (intervals_ms == 0).any() and not (times[rows] % 1000).any():
        source.warnings.append("times in whole seconds are too coarse, so the strokes were read as untimed")
        return points[:, :2]
    return points


def _detect_clock_reset(table: Table, sample: list[_Rows], points: Points) -> bool:
    """Returns whether consecutive strokes overlap in time because one pointer's clock restarted."""
    times = points[:, 2]
    overlaps = [b[0] for a, b in pairwise(sample) if a[-1] < b[0] and times[b[0]] < times[a[-1]]]
    if not overlaps:
        return False
    if "pointer" not in table.columns and any(times[rows[0]] for rows in sample):
        options = "--column pointer=TITLE for multi-touch, or --column time= for sequential strokes"
        raise table.make_error(overlaps[0], "time", f"precedes the previous stroke's end; use {options}")
    is_restarting = len({table.get_cell(rows[0], "pointer") for rows in sample}) == 1
    mode = "sequential strokes" if is_restarting else "simultaneous pointers"
    warning = f"strokes overlap in time and were read as {mode}; see --column pointer=TITLE"
    table.source.warnings.append(warning)
    return is_restarting
