"""Parses the numbers and times in a table's cells, in any locale's number format."""

import re
import unicodedata
from contextlib import suppress

import numpy as np

from gesture_early.data.readers.source import Points, parse_iso_time
from gesture_early.data.readers.table import Table

_CLOCK_TIME = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):(\d\d(?:[.,]\d+)?)")
_SPECIAL_CHARACTER = re.compile(r"[^-\d.]", re.ASCII)
_NUMBER_PATTERNS = {
    mark: re.compile(rf"[-+]?(?:[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")
    for mark, other in (".,", ",.")
}
_ASCII_EQUIVALENTS = str.maketrans({"\u2212": "-", "\u2019": "'"})


def read_points(table: Table) -> Points:
    """Returns (rows, 2) of x, y or (rows, 3) with time; NaN if blank. All columns use one decimal mark."""
    first_time = next(filter(None, table.columns.get("time", ())), "")
    roles = ["x", "y", "time"] if first_time and ":" not in first_time else ["x", "y"]
    has_commas = table.delimiter == ";" or any("," in "".join(table.columns[role]) for role in roles)
    parsed_by_mark = {}
    for mark in ".," if has_commas else ".":
        parsed_by_mark[mark] = np.column_stack([_parse_column(table.columns[role], mark) for role in roles])
    points = min(parsed_by_mark.values(), key=lambda parsed: np.isinf(parsed).sum())
    for row, column in np.argwhere(np.isinf(points))[:1]:
        raise table.make_error(row, roles[column], "is not a finite number")
    if has_commas and not np.isinf(list(parsed_by_mark.values())).any():
        for column, row in np.argwhere(np.abs(parsed_by_mark["."] - parsed_by_mark[","]).T > 0)[:1]:
            points = parsed_by_mark[_resolve_decimal_mark(table, row, roles[column])]
    if ":" not in first_time:
        return points
    table.time_unit = "ms"
    return np.column_stack([points, _read_clock_times(table)])


def _read_clock_times(table: Table) -> np.ndarray:
    """Converts cells such as 2024-03-01T09:30:00.016Z or 09:30:00.016 to milliseconds."""
    times = np.full(len(table.lines), np.nan)
    for row, cell in enumerate(table.columns["time"]):
        if match := _CLOCK_TIME.fullmatch(cell):
            times[row] = int(match[1] or 0) * 3600 + int(match[2]) * 60 + float(match[3].replace(",", "."))
        elif cell:
            try:
                times[row] = parse_iso_time(cell)
            except ValueError:
                raise table.make_error(row, "time", "is not a number or a time like 09:30:00.016") from None
    return np.round(times * 1e3, 3)


def _parse_column(cells: list[str], mark: str) -> np.ndarray:
    """Parses `cells` with the decimal mark `mark`. Blank cells give NaN, and invalid ones infinity."""
    if mark == "." and not _SPECIAL_CHARACTER.search("".join(cells)):
        with suppress(ValueError):
            return np.array(cells, dtype=np.float64)
    numbers = {cell: _parse_cell(cell, mark) for cell in set(cells)}
    return np.array([numbers[cell] for cell in cells])


def _parse_cell(cell: str, mark: str) -> float:
    if not cell:
        return np.nan
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_ASCII_EQUIVALENTS)
    with suppress(ValueError):
        if _NUMBER_PATTERNS[mark].fullmatch(cell):
            return float(re.sub(f"[^-+\\deE{mark}]", "", cell).replace(",", "."))
    return np.inf


def _resolve_decimal_mark(table: Table, row: int, role: str) -> str:
    """Returns the decimal mark of a cell such as 1,234. A thousands mark would be absent below 1000."""
    mark = "," if "," in table.columns[role][row] else "."
    is_in_every_cell = table.delimiter != "," and all(mark in cell for cell in table.columns[role] if cell)
    if is_in_every_cell or (mark == "." and table.delimiter != ";"):
        return mark
    raise table.make_error(row, role, "has an ambiguous decimal mark; save it without thousands separators")
