"""Finds the input files in DATA arguments, and selects a reader for each."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from gesture_early.data.readers.dollar_xml import read_dollar_xml
from gesture_early.data.readers.gesture_library import is_gesture_library, read_gesture_library
from gesture_early.data.readers.inkml import read_inkml
from gesture_early.data.readers.json_events import read_json_events
from gesture_early.data.readers.json_lines import read_json_lines
from gesture_early.data.readers.motion_events import MOTION_EVENT_PREFIX, read_logcat_events
from gesture_early.data.readers.pointer_log import read_pointer_log
from gesture_early.data.readers.source import (
    NotInkError,
    ReaderOptions,
    Source,
    locate_errors,
    normalize_name,
    read_bytes,
)
from gesture_early.data.readers.table import read_table
from gesture_early.data.readers.unipen import read_unipen
from gesture_early.data.readers.xml_tree import parse_xml
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.errors import InputError
from gesture_early.utils.formatting import format_count
from gesture_early.utils.sequences import group_by

_logger = logging.getLogger(__name__)
_FORMATS = "JSON Lines, CSV, TSV, InkML, $1 or $N XML, UNIPEN, or an Android gesture library"
_HEAD_BYTES = 4096
_PREAMBLE = rb"(?:\xef\xbb\xbf)?\s*"
_KEYWORD = rb"\.(VERSION|INCLUDE|COMMENT|DATA_|LEXICON|HIERARCHY|COORD|SEGMENT|PEN_|WRITER_|START_|[XY]_)"
_UNIPEN_SIGNATURE = re.compile(_PREAMBLE + _KEYWORD)
_BACKUP_SUFFIX = re.compile(r"(~|\.bak|\.orig|\.old|\.tmp)$", re.IGNORECASE)
_LOGCAT_MARKER = MOTION_EVENT_PREFIX.encode()
# Files with these suffixes are read only if the pattern occurs in their first _HEAD_BYTES.
_SUFFIX_MARKERS = {".json": rb'"(strokes|drawing|clientX|phase":\s*"down)"', ".log": _LOGCAT_MARKER}
_JSONL_SUFFIXES, _XML_SUFFIXES = (".jsonl", ".ndjson"), (".xml", ".inkml")
_INK_SUFFIXES = (*_JSONL_SUFFIXES, *_XML_SUFFIXES, ".csv", ".tsv")


def read_recordings(paths: Iterable[str | Path], options: ReaderOptions | None = None) -> list[Recording]:
    """Reads files and directories in order. Raises InputError on invalid input or a path without ink."""
    options = options or ReaderOptions()
    sources: list[Source] = []
    for path in map(Path, paths):
        try:
            sources += _read_directory(path, options) if path.is_dir() else [_read_file(path, options)]
        except OSError as error:
            raise InputError(f"{error.filename or path}: {error.strerror or error}") from None
    warnings = ((source.path, warning) for source in sources for warning in dict.fromkeys(source.warnings))
    for warning, ((path, _), *others) in group_by(warnings, key=itemgetter(1)).items():
        _logger.warning("%s%s: %s", path, f" and {len(others):,} more" if others else "", warning)

    # The most frequent unit (in a tie, the smallest) probably matches the app's live input.
    unit_counts = Counter(source.mm_per_unit for source in sources if source.mm_per_unit)
    mm_per_unit = min(unit_counts, key=lambda unit: (-unit_counts[unit], unit), default=1.0)
    if len(unit_counts) > 1:
        _logger.warning("The files have different length units; converted all to units of %g mm", mm_per_unit)
    return [recording for source in sources for recording in _apply_options(source, mm_per_unit)]


def _apply_options(source: Source, mm_per_unit: float) -> Iterator[Recording]:
    """Yields the file's recordings with its options applied, and its unit converted to `mm_per_unit`."""
    options = source.options
    x_scale = (options.scale or 1.0) * ((source.mm_per_unit or mm_per_unit) / mm_per_unit)
    y_scale = -x_scale if options.y_up and not source.has_y_direction else x_scale
    for recording in source.recordings:
        if options.label_from_folder and recording.is_unlabelled:
            recording = replace(recording, label=normalize_name(source.path.absolute().parent.name, "label"))
        if y_scale != 1 or x_scale != 1:
            with locate_errors(f"{recording.source}, after applying the scale"), np.errstate(all="ignore"):
                strokes = make_strokes(stroke * (x_scale, y_scale, 1) for stroke in recording.strokes)
            recording = replace(recording, strokes=strokes)
        yield recording


def _read_file(path: Path, options: ReaderOptions, directory: Path | None = None) -> Source:
    source = Source(path, options, directory)
    with np.errstate(all="ignore"):  # validation reports an overflow with its location
        _run_reader(source)
    del source.content  # frees the memory before the next file is read
    if not source.recordings:
        raise NotInkError(f"{path}: contains no recordings")
    return source


def _read_directory(directory: Path, options: ReaderOptions) -> list[Source]:
    sources = []
    skipped: dict[Path, str] = {}  # path -> error message, or "" if not parsed
    for path in _iter_paths(directory, set()):
        try:
            if _is_candidate_file(path):
                sources.append(_read_file(path, options, directory))
            else:
                skipped[path] = ""
        except NotInkError as error:
            skipped[path] = str(error)
    # Included files were already read, so don't repeat or report them.
    if included := {path for source in sources for path in source.included_paths}:
        sources = [source for source in sources if source.path.resolve() not in included]
        skipped = {path: error for path, error in skipped.items() if path.resolve() not in included}
    summary = _describe_skipped(skipped) if skipped else ""
    if not sources:
        raise InputError(f"{directory}: contains no recordings in {_FORMATS}{summary and '; '}{summary}")
    if skipped:
        _logger.warning("%s: %s", directory, summary)
    return sources


def _describe_skipped(skipped: dict[Path, str]) -> str:
    """Formats the counts of skipped files by suffix, followed by up to 3 of their error messages."""
    suffix_counts = Counter(path.suffix or path.name for path in skipped)
    counts = ", ".join(f"{count:,} {suffix}" for suffix, count in suffix_counts.most_common(5))
    summary = f"skipped {format_count(len(skipped), 'file')} ({counts}{', ...' * (len(suffix_counts) > 5)})"
    return "\n  ".join([summary, *filter(None, skipped.values())][:4])


def _iter_paths(directory: Path, visited: set[Path]) -> Iterator[Path]:
    """Yields files recursively, sorted by name. Hidden directories are yielded unopened; none is repeated."""
    visited.add(directory.resolve())
    for path in sorted(directory.iterdir(), key=lambda path: path.name):
        if not path.is_dir() or path.name.startswith(".") or path.name == "__MACOSX":
            yield path
        elif path.resolve() not in visited:
            yield from _iter_paths(path, visited)


def _get_suffix(path: Path) -> str:
    """Returns the lowercase suffix, ignoring a final ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_candidate_file(path: Path) -> bool:
    """Filters by name, to exclude copies such as a.xml.raw, or by signature for formats without a suffix."""
    if path.name.startswith((".", "~$")) or _BACKUP_SUFFIX.search(path.name) or not path.is_file():
        return False
    suffix = _get_suffix(path)
    if suffix in _INK_SUFFIXES or suffix == ".txt":
        return True
    try:
        head = read_bytes(path, _HEAD_BYTES)[:_HEAD_BYTES]
    except InputError:
        return True  # the reader will report the error
    has_marker = suffix in _SUFFIX_MARKERS and re.search(_SUFFIX_MARKERS[suffix], head)
    return bool(has_marker or _UNIPEN_SIGNATURE.match(head)) or is_gesture_library(head)


def _run_reader(source: Source) -> None:
    """Runs the reader that the content, or else the suffix, selects. Raises NotInkError for binary data."""
    head, suffix = source.content[:_HEAD_BYTES], _get_suffix(source.path)
    is_json = re.match(_PREAMBLE + rb"(\{|\[\s*[{\[\]])", head)
    has_recordings = is_json and re.search(rb'"(strokes|drawing)"', source.content)
    if _UNIPEN_SIGNATURE.match(head):
        read_unipen(source)
    elif is_gesture_library(head):
        read_gesture_library(source)
    elif re.match(_PREAMBLE + rb"<[?!a-zA-Z]", head) or (suffix in _XML_SUFFIXES and not is_json):
        root = parse_xml(source, roots=("ink", "gesture", "gestures"))
        (read_inkml if root.tag == "ink" else read_dollar_xml)(source, root)
    elif has_recordings or (suffix in _JSONL_SUFFIXES and not is_json):
        read_json_lines(source)
    elif b"\0" in head and not (is_json or suffix in _INK_SUFFIXES):
        message = "not UTF-8 text; extract an archive first, and save a spreadsheet as CSV"
        raise NotInkError(f"{source.path}: {message}")
    elif _LOGCAT_MARKER in source.content:
        read_pointer_log(read_logcat_events(source))
    else:
        read_pointer_log(read_json_events(source) if is_json else read_table(source))
