"""Converts the `data` argument of the public functions to recordings."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from os import PathLike
from typing import Any

import numpy as np

from gesture_early.data.readers import ReaderOptions, read_recordings
from gesture_early.data.readers.json_lines import annotate_stream
from gesture_early.data.readers.source import make_recording
from gesture_early.data.recording import Recording
from gesture_early.errors import InputError

AnyPath = str | PathLike[str]
DataSource = AnyPath | Recording | Iterable[AnyPath | Recording]
"""A file, a directory or a recording, or several of them."""


def read(data: DataSource, *more: AnyPath | Recording, **options: Any) -> list[Recording]:
    """Returns the recordings in files or directories of any supported format, in order.

    A `Recording` is validated and converted as a file's would be. `options` are those of the commands, such
    as `time_unit="us"`. Raises InputError on an invalid file or recording.
    """
    items: list[Any] = [data, *more] if isinstance(data, str | PathLike | Recording) else [*data, *more]
    reader_options = ReaderOptions(**options)
    recordings: list[Recording] = []
    for are_paths, group in groupby(items, key=lambda item: isinstance(item, str | PathLike)):
        if are_paths:
            recordings += read_recordings(list(group), reader_options)
            continue
        for item in group:
            # Messages identify a recording by its source, which is empty for one built in code.
            source = getattr(item, "source", "") or f"recording {len(recordings) + 1}"
            try:
                recordings.append(_normalize_recording(item, source))
            except (ValueError, TypeError) as error:
                raise InputError(f"{source}: {error}") from error
    return recordings


def _normalize_recording(recording: Recording, source: str) -> Recording:
    """Converts every field to its declared type. Returns `recording` itself if no field changes."""
    if not isinstance(recording, Recording):
        raise TypeError(f"data must hold paths or Recording objects, got {type(recording).__name__}")
    if isinstance(recording.strokes, str) or not isinstance(recording.strokes, Iterable):
        raise TypeError(f"strokes must be a sequence, got {recording.strokes!r:.80}")
    strokes = tuple(recording.strokes)
    normalized = make_recording(source, strokes, recording.label, recording.writer)
    normalized = replace(normalized, timed=recording.timed and normalized.timed)
    normalized = annotate_stream(normalized, recording.gestures, recording.transcript)
    is_unchanged = (
        recording.source == source
        and strokes is recording.strokes
        and all(getattr(stroke, "dtype", None) == np.float64 for stroke in strokes)
        and len(strokes) == len(normalized.strokes)
        and all(map(np.array_equal, strokes, normalized.strokes, strict=True))
        and vars(recording) | {"strokes": None} == vars(normalized) | {"strokes": None}
    )
    return recording if is_unchanged else normalized
