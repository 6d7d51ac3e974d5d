"""Stores a project's drawings, one JSON Lines file each, so that saving one never modifies another."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording, Stroke
from gesture_early.data.writer import to_json_line
from gesture_early.errors import InputError
from gesture_early.utils.atomic_write import write_atomically

Ink = Sequence[Stroke]
SAMPLES_DIRECTORY, BACKGROUND_DIRECTORY = "samples", "background"
_ENROLLED_SUFFIX = "-taught.jsonl"


@dataclass(frozen=True)
class Drawing:
    """A stored gesture sample or background recording."""

    file: str
    """The POSIX path relative to the project directory."""
    recording: Recording
    is_editable: bool
    """False if the file is compressed or has several recordings. The studio treats those as read-only."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(to_json_line(self.recording).encode()).hexdigest()[:16]

    @property
    def is_background(self) -> bool:
        return self.file.startswith(BACKGROUND_DIRECTORY)

    @property
    def is_enrolled(self) -> bool:
        return self.file.endswith(_ENROLLED_SUFFIX)

    @property
    def label(self) -> str | None:
        """The gesture's label, or None for background."""
        return None if self.is_background else self.recording.label


class SampleStore:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._cache: dict[tuple[Path, int, int, int], list[Drawing]] = {}
        self.read_errors: list[str] = []
        """An error message for each file that the last `list_drawings` call skipped."""

    def list_files(self) -> list[Path]:
        directories = (self._directory / SAMPLES_DIRECTORY, self._directory / BACKGROUND_DIRECTORY)
        paths = (path for directory in directories for path in directory.rglob("[!.]*"))
        return sorted(path for path in paths if path.name.lower().endswith((".jsonl", ".jsonl.gz")))

    def list_drawings(self) -> list[Drawing]:
        """Returns all readable drawings on disk, oldest first. Unchanged files come from a cache."""
        drawings_by_file, self.read_errors = {}, []
        for path in self.list_files():
            try:
                file_stat = path.stat()
                key = (path, file_stat.st_ino, file_stat.st_mtime_ns, file_stat.st_size)
                drawings_by_file[key] = self._cache.get(key) or self._read_drawings(path)
            except (InputError, OSError) as error:
                self.read_errors.append(str(error))
        self._cache = drawings_by_file
        return [drawing for drawings in drawings_by_file.values() for drawing in drawings]

    def find_by_label(self, label: str | None) -> list[Drawing]:
        """Returns the samples of `label`, or the background recordings if `label` is None."""
        if label is None:
            return [drawing for drawing in self.list_drawings() if drawing.is_background]
        return [drawing for drawing in self.list_drawings() if drawing.label == label]

    def get_by_file(self, file: str) -> Drawing:
        for drawing in self.list_drawings():
            if drawing.file == file:
                return drawing
        raise InputError("That drawing is no longer there.")

    def add_recording(self, recording: Recording, is_enrolled: bool = False, key: str | None = None) -> str:
        """Writes `recording` and returns its relative path. An unlabelled recording is background.

        The idempotency key `key` becomes part of the file name, so that a resent drawing can be detected.
        """
        name = make_timestamped_name(key) + (_ENROLLED_SUFFIX if is_enrolled else ".jsonl")
        file = f"{BACKGROUND_DIRECTORY if recording.label is None else SAMPLES_DIRECTORY}/{name}"
        self._write_recording(file, recording)
        return file

    def replace_label(self, label: str, new_label: str) -> None:
        drawings = self.find_by_label(label)
        require_editable(drawings)
        for drawing in drawings:
            self._write_recording(drawing.file, replace(drawing.recording, label=new_label))

    def _write_recording(self, file: str, recording: Recording) -> None:
        write_atomically(self._directory / file, to_json_line(recording).encode())

    def _read_drawings(self, path: Path) -> list[Drawing]:
        recordings = read_recordings([path])
        file = path.relative_to(self._directory).as_posix()
        is_editable = len(recordings) == 1 and path.suffix == ".jsonl"
        return [Drawing(file, recording, is_editable) for recording in recordings]


def make_timestamped_name(key: str | None = None) -> str:
    """Returns a unique name that sorts chronologically and ends in `key` or a random suffix."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{key or secrets.token_hex(2)}"


def require_editable(drawings: Iterable[Drawing]) -> None:
    for drawing in drawings:
        if not drawing.is_editable:
            reason = f"{drawing.file} was not recorded here"
            raise InputError(f"{reason}, so the studio leaves it as it is. Edit it yourself.")
