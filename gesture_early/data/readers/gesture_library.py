"""Reads the binary format of Android's GestureLibrary and Gesture Builder. Numbers are big-endian.

file     int16 version (1), int32 count, entries
entry    uint16 length, name in modified UTF-8, int32 count, gestures
gesture  int64 id, int32 count, strokes
stroke   int32 count, points
point    float32 x, float32 y, int64 milliseconds
"""

import io

import numpy as np

from gesture_early.data.readers.source import MAX_LINES, Source, check_size, make_recording, make_sequential
from gesture_early.errors import InputError

_POINT_DTYPE = np.dtype([("x", ">f4"), ("y", ">f4"), ("t", ">i8")])


def is_gesture_library(head: bytes) -> bool:
    """Checks the version and first entry name. Fonts have the same first bytes, but a NUL in the name."""
    name = head[8 : 8 + int.from_bytes(head[6:8])]
    return head.startswith(b"\0\1\0\0") and bool(name) and b"\0" not in name


def read_gesture_library(source: Source) -> None:
    """Adds one sample per gesture, labelled with its entry's name."""
    file = io.BytesIO(source.content)
    gesture_count = 0
    try:
        file.seek(2)
        for _ in range(_read_count(file)):
            name = _read_name(file)
            count = _read_count(file)
            if (gesture_count := gesture_count + count) > MAX_LINES:
                raise ValueError(f"the count is corrupt, or exceeds the limit of {MAX_LINES:,} gestures")
            for number in range(1, count + 1):
                if strokes := make_sequential(_read_strokes(file), source.options.time_unit):
                    location = f"{source.path}, gesture {number} of {name!r:.80}"
                    source.recordings.append(make_recording(location, strokes, name))
                else:
                    source.warnings.append("skipped a gesture with no points")
        if file.read(1):
            raise ValueError("unexpected data follows the last gesture")
    except ValueError as error:
        raise InputError(f"{source.path}, byte {file.tell():,}: in this gesture library, {error}") from None


def _read_exactly(file: io.BytesIO, size: int) -> bytes:
    if len(content := file.read(size)) < size:
        raise ValueError(f"the data is truncated or corrupt: expected {size:,} bytes, got {len(content):,}")
    return content


def _read_count(file: io.BytesIO) -> int:
    return int.from_bytes(_read_exactly(file, 4))


def _read_name(file: io.BytesIO) -> str:
    # Java's modified UTF-8 encodes each half of a surrogate pair separately.
    text = _read_exactly(file, int.from_bytes(_read_exactly(file, 2))).decode("utf-8", "surrogatepass")
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def _read_strokes(file: io.BytesIO) -> list[np.ndarray]:
    """Reads one gesture, and returns its non-empty strokes as (n, 3) arrays of x, y, t."""
    _read_exactly(file, 8)
    check_size(0, count := _read_count(file))
    strokes = []
    for _ in range(count):
        points = np.frombuffer(_read_exactly(file, _read_count(file) * _POINT_DTYPE.itemsize), _POINT_DTYPE)
        check_size(len(points), 0)
        if len(points):
            strokes.append(np.column_stack([points["x"], points["y"], points["t"]]))
    return strokes
