"""Writes recordings as JSON Lines."""

import gzip
import hashlib
import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gesture_early.data.readers.source import MAX_FILE_BYTES
from gesture_early.data.recording import DEFAULT_INTERVAL_MS, Recording, Stroke
from gesture_early.errors import InputError
from gesture_early.utils.atomic_write import FileKind, check_output, copy_permissions, write_atomically
from gesture_early.utils.formatting import format_count
from gesture_early.utils.locks import is_device, lock_file

_SIGNATURE = rb'[^\w{[]*\{[^\n]*"(strokes"\s*:\s*\[|gestures":\[\{"label"|transcript":\[")'
RECORDINGS_FILE = FileKind("a JSON Lines file of recordings", _SIGNATURE)

_logger = logging.getLogger(__name__)
_FOREIGN_SUFFIXES = (".csv", ".tsv", ".xml", ".inkml", ".onnx", ".tflite", ".keras")
# JSON allows these unescaped, but many tools treat them as line terminators.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def to_json_line(recording: Recording) -> str:
    """Serializes `recording` losslessly as one newline-terminated line."""
    gestures = recording.gestures and [
        {"label": gesture.label, "start": _to_json_number(gesture.start), "end": _to_json_number(gesture.end)}
        for gesture in recording.gestures
    ]
    columns = 2 if _has_default_times(recording) else 3
    fields = {
        "label": recording.label,
        "writer": recording.writer,
        "gestures": gestures,
        "transcript": recording.transcript,
        "strokes": [_to_lists(stroke[:, :columns]) for stroke in recording.strokes],
    }
    row = {name: value for name, value in fields.items() if value is not None}
    line = json.dumps(row, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return (line if line.isascii() else _LINE_BREAKS.sub(lambda c: f"\\u{ord(c[0]):04x}", line)) + "\n"


def check_destination(path: Path) -> None:
    """Raises InputError if `write_recordings` would reject `path`."""
    check_output(path, RECORDINGS_FILE)
    if path.name.lower().removesuffix(".gz").endswith(_FOREIGN_SUFFIXES):
        raise InputError(f"{path}: recordings are written as JSON Lines; name a .jsonl file")


def write_recordings(path: Path, recordings: Sequence[Recording]) -> None:
    """Replaces `path` atomically, after backing up recordings that would be lost. A .gz is compressed."""
    check_destination(path)
    content = b"".join(to_json_line(recording).encode() for recording in recordings)
    if len(content) > MAX_FILE_BYTES:
        limit = f"the limit of {MAX_FILE_BYTES >> 20} MB that can be read back"
        raise InputError(f"{path}: would be past {limit}; write the data in parts")
    if path.suffix.lower() == ".gz":
        content = gzip.compress(content, compresslevel=4, mtime=0)
    with lock_file(path):
        if not is_device(path) and path.is_file():
            _back_up_recordings(path, content)
        write_atomically(path, content, RECORDINGS_FILE)
    _logger.info("Wrote %s to %s", format_count(len(recordings), "recording"), path)


def _back_up_recordings(path: Path, new_content: bytes) -> None:
    """Copies `path` to a hidden sibling unless `new_content` keeps it whole, as ink can't be made again."""
    if not new_content.startswith(old_content := path.read_bytes()):
        backup_path = path.with_name(f".{path.name:.100}.{hashlib.sha256(old_content).hexdigest()[:8]}.bak")
        write_atomically(backup_path, old_content)
        copy_permissions(path, backup_path)
        _logger.warning("The recordings that were in %s are now in %s", path, backup_path)


def _has_default_times(recording: Recording) -> bool:
    if recording.timed or not recording.strokes:
        return False
    times = np.concatenate([stroke[:, 2] for stroke in recording.strokes])
    return np.array_equal(times, DEFAULT_INTERVAL_MS * np.arange(len(times)))


def _to_json_number(number: float) -> float:
    return int(number) if float(number).is_integer() else float(number)


def _to_lists(points: Stroke) -> list[list[float]]:
    """Converts `points` to nested lists, with integer-valued columns as int to omit ".0"."""
    is_integer = ((points == np.rint(points)) & (np.abs(points) < 2**53)).all(axis=0)
    if is_integer.all():
        return points.astype(np.int64).tolist()
    mixed = points.astype(object)
    mixed[:, is_integer] = points[:, is_integer].astype(np.int64)
    return mixed.tolist()
