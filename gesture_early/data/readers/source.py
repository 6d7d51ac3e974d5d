"""Types, size limits and validation that are common to all readers."""

import gzip
import io
import json
import math
import re
import unicodedata
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gesture_early.data.recording import DEFAULT_INTERVAL_MS, Recording, make_strokes
from gesture_early.errors import InputError
from gesture_early.utils.atomic_write import GZIP_SIGNATURE

Points = NDArray[np.float64]
"""(n, 2) of x, y, or (n, 3) with times, before validation."""

MAX_FILE_BYTES = 256 * 2**20
MAX_TEXT_BYTES = 64 * 2**20
"""Limit on text parsed at once (a line, or an XML or UNIPEN file), which takes several times this memory."""
MAX_LINES = 2_000_000
"""Limit on recordings in JSON Lines, rows in a table and keywords in UNIPEN."""
MAX_POINTS = 2_000_000
MAX_STROKES = 100_000
MAX_NAME_LENGTH = 10_000
MAX_REUSE = 16
"""Limit on the points in a file's samples, as a multiple of the points that the file stores."""

MS_PER_UNIT = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ticks": 1e-4, "ns": 1e-6}
MM_PER_UNIT = {"m": 1e3, "cm": 10.0, "mm": 1.0, "in": 25.4, "pt": 25.4 / 72, "pc": 25.4 / 6, "himetric": 0.01}


@dataclass(frozen=True)
class ReaderOptions:
    """Reader settings that supply information missing from some files."""

    unipen_y_down: bool = False
    """y points down in the UNIPEN files, contrary to that format's specification."""
    time_unit: str | None = None
    """A key of MS_PER_UNIT, for files that don't declare their time unit."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Maps a role to a column title, such as {"pointer": "id"}. The title "" disables the role."""
    label_from_folder: bool = False
    """Labels each unlabelled recording with the name of its file's parent directory."""
    y_up: bool = False
    """y points up in files that don't declare its direction."""
    scale: float | None = None
    """Factor applied to x and y."""

    def __post_init__(self) -> None:
        if self.time_unit not in (None, *MS_PER_UNIT):
            raise InputError(f"time_unit must be one of {', '.join(MS_PER_UNIT)}, got {self.time_unit!r}")
        if self.scale is not None and not (isinstance(self.scale, Real) and 0 < self.scale < math.inf):
            raise InputError(f"scale must be a finite, positive number, got {self.scale!r}")


@dataclass
class Source:
    """An input file, and the recordings and metadata that its reader finds in it."""

    path: Path
    options: ReaderOptions
    directory: Path | None = None
    """The DATA directory that contains the file; None if the file was itself an argument."""
    recordings: list[Recording] = field(default_factory=list)
    included_paths: set[Path] = field(default_factory=set)
    """Resolved paths of the files that the reader included."""
    warnings: list[str] = field(default_factory=list)
    """Warnings about skipped data or assumptions. Identical ones from several files are logged once."""
    mm_per_unit: float | None = None
    """Millimetres per unit of the returned x and y, if the file declares it."""
    has_y_direction: bool = False
    """The file or its format defines the y direction, and the reader has converted it to y-down."""
    stored_point_count: int = 0
    """The approximate size of the file's ink, which limits `selected_point_count`."""
    selected_point_count: int = 0

    @cached_property
    def content(self) -> bytes:
        return read_bytes(self.path)

    def read_lines(self) -> Iterator[str]:
        """Yields the lines of a UTF-8 file, including their original line endings."""
        check_limit(self.path, max(map(self.content.count, (b"\n", b"\r"))), MAX_LINES, "lines")
        for line_number, line in enumerate(self.content.splitlines(keepends=True), 1):
            check_limit(self.path, len(line), MAX_TEXT_BYTES, "MB in a line")
            try:
                yield line.decode("utf-8-sig")
            except UnicodeDecodeError:
                raise self.make_error(line_number, "not UTF-8 text; save it as UTF-8") from None

    def get_location(self, line: int) -> str:
        return f"{self.path}, line {line}"

    def make_error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.get_location(line)}: {message}")

    def add_recording(self, location: str, strokes: Sequence[Any], label: object, writer: object) -> None:
        with locate_errors(location):
            self.recordings.append(make_recording(location, strokes, label, writer))

    def count_reuse(self, location: str, point_count: int) -> None:
        """Counts points that a segment or view selects, so that a small file can't expand without bound."""
        self.selected_point_count += point_count
        if self.selected_point_count > 500_000 + MAX_REUSE * self.stored_point_count:
            raise InputError(f"{location}: ink reuse exceeds the limit of {MAX_REUSE} times")


class NotInkError(InputError):
    """The file is not ink data. It is an error for an explicit argument; directory scans skip the file."""


def check_limit(location: object, count: float, limit: int, unit: str) -> None:
    """Raises InputError if `count` exceeds `limit`. If `unit` starts with "MB", both are in bytes."""
    if count > limit:
        displayed_limit = limit >> 20 if unit.startswith("MB") else limit
        raise InputError(f"{location}: exceeds the limit of {displayed_limit:,} {unit}")


def read_bytes(path: Path, min_size: float = math.inf) -> bytes:
    """Reads and decompresses `path`, stopping after `min_size` bytes. Raises InputError if past the limit."""
    content = io.BytesIO()
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_SIGNATURE) else raw
            while content.tell() < min_size and (block := file.read(2**16)):
                content.write(block)
                check_limit(path, content.tell(), MAX_FILE_BYTES, "MB")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is truncated or corrupt ({error})") from None
    return content.getvalue()


@contextmanager
def locate_errors(location: str) -> Iterator[None]:
    """Converts a parsing or validation error to an InputError that starts with `location`."""
    try:
        yield
    except RecursionError:
        raise InputError(f"{location}: nested too deeply to be a recording") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{location}: not valid JSON ({error.msg}, at character {error.pos + 1})") from None
    except (ValueError, OverflowError) as error:
        raise InputError(f"{location}: {error}") from None


def normalize_name(value: object, kind: str) -> str | None:
    """Normalizes a label or writer to stripped NFC text; None if empty. `kind` names the field in errors."""
    if value is None:
        return None
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value != value:
        raise ValueError(f"the {kind} must be text or a number, got {value!r:.40}")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    name = unicodedata.normalize("NFC", str(value).strip() or str(value))
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"the {kind} must have at most {MAX_NAME_LENGTH:,} characters, got {len(name):,}")
    if re.search("[\ud800-\udfff]", name):
        raise ValueError(f"the {kind} {name!a} is not UTF-8 text")
    return name or None


def parse_number(text: str) -> float:
    """Parses a number with a decimal point or a decimal comma, and no thousands separators."""
    return float(text.replace(",", "."))


def parse_iso_time(text: str) -> float:
    """Returns an ISO 8601 time as Unix seconds. The default time zone is UTC. Raises ValueError."""
    date_time = datetime.fromisoformat(text)
    return date_time.replace(tzinfo=date_time.tzinfo or UTC).timestamp()


def check_size(point_count: int, stroke_count: int) -> None:
    """Raises ValueError if a recording's counts exceed MAX_POINTS or MAX_STROKES."""
    if point_count > MAX_POINTS or stroke_count > MAX_STROKES:
        raise ValueError(f"a recording exceeds the limit of {MAX_POINTS:,} points or {MAX_STROKES:,} strokes")


def convert_to_ms(times: Any, unit: str | None) -> Any:
    """Converts a time or an array of times from `unit`, a key of MS_PER_UNIT. None means ms."""
    return np.round(times * MS_PER_UNIT[unit], 6) if unit and unit != "ms" else times


def make_sequential(strokes: Sequence[Points], time_unit: str | None = None) -> list[Points]:
    """Converts times from `time_unit` to ms, and delays each stroke that overlaps the previous one.

    For single-pointer formats, where a clock reset must not create a second pointer. Strokes are (n, 2) or
    (n, 3). If all times are equal, they are a logger's placeholders and the time column is dropped.
    """
    is_constant = (stroke.shape[1] == 3 and (stroke[:, 2] == strokes[0][0, 2]).all() for stroke in strokes)
    if sum(map(len, strokes)) > 1 and all(is_constant):
        return [stroke[:, :2] for stroke in strokes]
    sequential = []
    previous_end = -np.inf
    for stroke in strokes:
        if stroke.shape[1] == 3:
            stroke = stroke.astype(np.float64)
            stroke[:, 2] = convert_to_ms(stroke[:, 2], time_unit)
            if -np.inf < stroke[0, 2] <= previous_end < np.inf:
                stroke[:, 2] += previous_end + DEFAULT_INTERVAL_MS - stroke[0, 2]
            previous_end = stroke[:, 2].max()
        sequential.append(stroke)
    return sequential


def make_recording(
    location: str, strokes: Sequence[Any], label: object = None, writer: object = None
) -> Recording:
    """Validates the fields and builds a Recording whose source is `location`. Raises ValueError."""
    check_size(0, len(strokes))
    validated = make_strokes(strokes)
    check_size(sum(map(len, validated)), len(validated))
    name = normalize_name(label, "label")
    if name is not None and not validated:
        raise ValueError(f"the sample of {name!r:.80} has no points")
    timed = any(len(stroke[0]) == 3 for stroke in strokes if len(stroke))
    return Recording(validated, name, normalize_name(writer, "writer"), source=location, timed=timed)
