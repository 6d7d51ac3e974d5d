"""Reads CSV and TSV from apps and spreadsheets: detects the header, and maps column titles to roles."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from gesture_early.data.readers.source import MM_PER_UNIT, NotInkError, Source, check_limit
from gesture_early.errors import InputError

MAX_CELLS = 50_000_000
MAX_LINES_ABOVE_HEADER = 100

_JSON_START = re.compile(rb'^[ \t\[]{0,80}\{\s*"', re.MULTILINE)
_DELIMITERS = ",;\t| "
_AXIS_NAMES = (
    "{0} pos{0} {0}pos position{0} {0}position {0}coord coord{0} {0}coordinate location{0} point{0} "
    "pointer{0} touch{0} pen{0} mouse{0} client{0} page{0} offset{0} local{0} raw{0} screen{0}"
)
# Column names for each role, in order of priority.
_NAMES_BY_ROLE = {
    "x": _AXIS_NAMES.format("x"),
    "y": _AXIS_NAMES.format("y"),
    "time": "t time timestamp ts eventtime elapsed elapsedtime epoch unixtime uptime datetime "
    "clienttimestamp",
    "phase": "phase action actionmasked eventtype eventname event touchphase touchtype state type",
    "contact": "pendown isdown down pressed ispressed touching contactstate penstate btntouch buttons",
    "button": "button",
    "pointer": "pointer pointerid finger fingerid touchid identifier contact contactid trackingid slot "
    "pointerindex fingerindex",
    "stroke": "stroke strokeid strokeindex strokeidx strokenumber strokenum strokeno trace traceid",
    "label": "label class gesture gesturename gesturelabel classname classlabel gesturetype truth symbol "
    "character shape category name",
    "sample": "sample sampleid recording recordingid trial trialid gestureid instance instanceid example "
    "exampleid samplenumber sampleno samplenum sampleindex trialnumber repetition rep attempt sequenceid",
    "writer": "writer writerid user userid username subject subjectid participant participantid person",
}
_TIME_UNITS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millis millisecond milliseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ns": "ns nsec nanos nanosecond nanoseconds",
}
_TIME_UNIT_BY_WORD = {word: unit for unit, words in _TIME_UNITS.items() for word in words.split()}
_PHYSICAL_UNITS = ("mm", "cm")
_LENGTH_UNITS = ("px", "pixel", "pixels", "dp", "pt", *_PHYSICAL_UNITS)
_ROLE_BY_NAME = {
    name: (role, rank) for role, names in _NAMES_BY_ROLE.items() for rank, name in enumerate(names.split())
}

PREVIEW_ROW_COUNT = 200

RowKey = tuple[str, ...]
"""The cells of a row that identify its contact or its sample."""


@dataclass
class Table:
    """Stripped cells and column titles, keyed by role. `lines` has each row's line or event number."""

    source: Source
    titles: dict[str, str]
    time_unit: str | None
    delimiter: str = ","
    row_kind: str = "line"

    def __post_init__(self) -> None:
        self.columns: dict[str, list[str]] = {role: [] for role in self.titles}
        self.lines: list[int] = []
        self.first_rows: list[dict[str, Any]] = []
        """Up to PREVIEW_ROW_COUNT rows with every cell, by title, to check the columns that have no role."""

    def get_location(self, row: int) -> str:
        return f"{self.source.path}, {self.row_kind} {self.lines[row]}"

    def get_cell(self, row: int, role: str) -> str | None:
        return self.columns[role][row] if role in self.columns else None

    def get_keys(self, *roles: str) -> list[RowKey]:
        """Returns, for each row, its cells for those `roles` that have a column."""
        columns = [self.columns[role] for role in roles if role in self.columns]
        interned: dict[RowKey, RowKey] = {}
        return [interned.setdefault(key, key) for key in zip(*columns, strict=True)] or [()] * len(self.lines)

    def make_error(self, row: int, role: str, message: str) -> InputError:
        cell = self.columns[role][row]
        return InputError(f"{self.get_location(row)}, column {self.titles[role]!r}: {cell[:40]!r} {message}")


def read_table(source: Source) -> Table:
    """Parses delimited text. Raises NotInkError if no header with x and y columns is found."""
    lines = source.read_lines()
    line_number, delimiter, header = _find_header(source, lines)
    check_limit(source.path, source.content.count(delimiter.encode()), MAX_CELLS, "cells")
    table = make_table(source, header, delimiter, f", line {line_number}")
    _read_rows(source, table, lines, line_number, header)
    return table


def make_table(source: Source, header: list[str], delimiter: str = ",", location: str = "") -> Table:
    """Creates an empty table with the roles and units of `header`. `location` follows the path in errors."""
    for role, title in source.options.columns.items():
        if role not in _NAMES_BY_ROLE or title not in [*header, ""] or (role in ("x", "y") and not title):
            allowed = f"a role ({', '.join(_NAMES_BY_ROLE)}) and a title ({', '.join(header):.200})"
            raise InputError(f"{source.path}: --column requires {allowed}, got '{role}={title}'")
    titles: dict[str, str] = {}
    for title in sorted(header, key=lambda title: _match_role(source, title)):
        role = _match_role(source, title)[0]
        if role in titles and _split_title(titles[role]) == _split_title(title):
            raise InputError(f"{source.path}{location}: two columns are named {title!r}; keep one")
        if role and source.options.columns.get(role) != "":
            titles.setdefault(role, title)
    if unused := [repr(title[:40]) for title in header if title and title not in titles.values()]:
        source.warnings.append(f"columns not read: {', '.join(unused[:20])}")
    x_unit, y_unit, time_unit = (_split_title(titles.get(role, ""))[1] for role in ("x", "y", "time"))
    if x_unit and y_unit and x_unit != y_unit:
        raise InputError(f"{source.path}: x and y must have the same unit, got {x_unit} and {y_unit}")
    if x_unit in _PHYSICAL_UNITS:
        source.mm_per_unit = MM_PER_UNIT[x_unit]
    return Table(source, titles, time_unit if time_unit in _TIME_UNITS else None, delimiter)


def _split_title(title: str) -> tuple[str, str | None]:
    """Returns a title's normalized name and unit: "Event Time (ms)" gives ("eventtime", "ms")."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).casefold())
    if words and words[-1] in _TIME_UNIT_BY_WORD:
        return "".join(words[:-1]).removesuffix("in") or "time", _TIME_UNIT_BY_WORD[words[-1]]
    if words and words[-1] in _LENGTH_UNITS:
        return "".join(words[:-1]), words[-1]
    name = "".join(words)
    for word, unit in _TIME_UNIT_BY_WORD.items():  # "TIMEMS"
        if len(word) > 1 and name.endswith(word) and name[: -len(word)] in _NAMES_BY_ROLE["time"].split():
            return name.removesuffix(word), unit
    return name, None


def _match_role(source: Source, title: str) -> tuple[str, int]:
    """Returns (role, rank) for a column title. The lowest rank wins; the role is "" if none matches."""
    for role, selected_title in source.options.columns.items():
        if title and title == selected_title:
            return role, -1
    name = _split_title(title)[0]
    return _ROLE_BY_NAME.get(name, ("time", len(_ROLE_BY_NAME)) if name.endswith("timestamp") else ("", 0))


def _find_header(source: Source, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Consumes `lines` through the header, and returns (line number, delimiter, titles)."""
    try:
        for line_number, line in enumerate(islice(lines, MAX_LINES_ABOVE_HEADER + 1), 1):
            if len(line) > 20_000:
                continue
            # Free text can mention x and y, so space-delimited titles are accepted only on line 1.
            allows_spaces = line_number == 1 and not re.search("[,;:]", line)
            for delimiter in _DELIMITERS if allows_spaces else _DELIMITERS[:-1]:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                header = [cell.strip() for cell in cells]
                roles = [_match_role(source, title)[0] for title in header]
                if {"x", "y"} <= set(roles) and (delimiter != " " or roles.count("") * 2 < len(roles)):
                    return line_number, delimiter, header
    except InputError:
        if source.path.suffix.lower() != ".txt" or not source.directory:
            raise  # only a .txt file found in a directory scan may be skipped for its encoding
    if _JSON_START.search(source.content):
        raise NotInkError(f"{source.path}: not valid JSON; delete the comment or other text that precedes it")
    message = "no line names columns for x and y; use --column" if source.content.strip() else "is empty"
    raise NotInkError(f"{source.path}: {message}")


def _read_rows(source: Source, table: Table, lines: Iterator[str], start: int, header: list[str]) -> None:
    """Appends the data rows in `lines` to `table`. `start` is the header's 1-based line number."""
    rows = csv.reader(lines, delimiter=table.delimiter, skipinitialspace=True)
    indices = {role: header.index(title) for role, title in table.titles.items()}
    targets = [(table.columns[role].append, index) for role, index in indices.items()]
    x_index, y_index = indices["x"], indices["y"]
    min_cell_count = max(x_index, y_index) + 1
    interned: dict[str, str] = {}  # most cells repeat, so interning them saves memory
    after_blank = False
    end, last_index = start, len(header) - 1
    try:
        for row in rows:
            line, end = end + 1, start + rows.line_num
            if not "".join(row).strip():
                after_blank = bool(table.lines)
                continue
            if row[0].startswith("#") and (len(row) < min_cell_count or not re.search(r"\d", row[x_index])):
                source.warnings.append("lines that start with # were skipped as comments")
                continue
            if end > line and any("\n" in cell and cell.count(table.delimiter) >= last_index for cell in row):
                raise source.make_error(line, "a quote is not closed before the next row")
            if len(row) != len(header):
                if "".join(row[len(header) :]).strip() or "".join(header[len(row) :]):
                    raise source.make_error(line, f"has {len(row)} cells, not {len(header)}")
                row += [""] * (len(header) - len(row))
            if row[x_index].strip() == header[x_index] and row[y_index].strip() == header[y_index]:
                continue  # concatenated logs repeat the header
            table.lines.append(line)
            if len(table.first_rows) < PREVIEW_ROW_COUNT:
                table.first_rows.append(dict(zip(header, row, strict=False)))
            if after_blank and not indices.keys() & {"phase", "contact", "stroke", "pointer", "sample"}:
                source.warnings.append("blank rows don't end a stroke; add a stroke or phase column")
            for append, index in targets:
                cell = unicodedata.normalize("NFC", row[index].strip())
                append(interned.setdefault(cell, cell))
    except csv.Error as error:
        raise source.make_error(end + 1, f"a cell is too long or unclosed ({error})") from None
