"""Keeps deleted drawings and gestures until the user restores them or empties deleted/.

Each deletion is a subdirectory of deleted/ with the project directory's layout, so restoring moves its files
back. Deleting a gesture also moves its earlier deletions into the new one. A separately listed sample
therefore always belongs to an existing gesture, and is relabelled when that gesture is renamed.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gesture_early.errors import InputError
from gesture_early.studio.sample_store import Drawing, SampleStore, make_timestamped_name, require_editable
from gesture_early.utils.atomic_write import write_atomically

TRASH_DIRECTORY = "deleted"
_GESTURE_FILE = "gesture.txt"


@dataclass(frozen=True)
class Deletion:
    """A trash entry: one drawing or a whole gesture."""

    directory: Path

    @cached_property
    def gesture(self) -> str | None:
        """The gesture's label if a whole gesture was deleted, otherwise None."""
        path = self.directory / _GESTURE_FILE
        return path.read_bytes().decode(errors="replace") if path.is_file() else None

    @cached_property
    def drawings(self) -> list[Drawing]:
        return SampleStore(self.directory).list_drawings()

    @property
    def is_empty(self) -> bool:
        return self.gesture is None and not SampleStore(self.directory).list_files()

    @property
    def label(self) -> str | None:
        """The label that the drawings are restored to, or None for background."""
        return self.gesture or next((drawing.label for drawing in self.drawings), None)


class Trash:
    def __init__(self, project_directory: Path) -> None:
        self._project_directory = project_directory
        self._directory = project_directory / TRASH_DIRECTORY

    def list_deletions(self) -> list[Deletion]:
        """Returns the non-empty deletions, newest first."""
        deletions = map(Deletion, sorted(self._directory.glob("[0-9]*/"), reverse=True))
        return [deletion for deletion in deletions if not deletion.is_empty]

    def get_deletion(self, name: str) -> Deletion:
        for deletion in self.list_deletions():
            if deletion.directory.name == name:
                return deletion
        raise InputError("That is no longer among the deleted things.")

    def add_deletion(self, drawings: Sequence[Drawing], gesture: str | None = None) -> str:
        """Moves `drawings` to a new deletion and returns its name. `gesture` marks a whole gesture."""
        require_editable(drawings)
        paths = [self._project_directory / drawing.file for drawing in drawings]
        target = self._make_deletion_directory(gesture)
        if gesture is not None:
            paths += [deletion.directory for deletion in self._find_sample_deletions(gesture)]
        _move_files(paths, self._project_directory, target)
        return target.name

    def restore_deletion(self, deletion: Deletion) -> None:
        name_file = deletion.directory / _GESTURE_FILE
        paths = sorted(deletion.directory.rglob("*"), reverse=True)  # children sort before their directory
        files = [path for path in paths if path.is_file() and path != name_file]
        _move_files(files, deletion.directory, self._project_directory)
        name_file.unlink(missing_ok=True)
        for directory in filter(Path.is_dir, [*paths, deletion.directory]):
            directory.rmdir()

    def replace_label(self, label: str, new_label: str) -> None:
        for deletion in self._find_sample_deletions(label):
            SampleStore(deletion.directory).replace_label(label, new_label)

    def migrate_flat_layout(self, gestures: Collection[str]) -> None:
        """Migrates release 0.1.0's flat deleted/ directory to deletions. `gestures`: the existing labels."""
        paths_by_deleted_gesture: dict[str, list[Path]] = {}
        for drawing in SampleStore(self._directory).list_drawings():
            path = self._directory / drawing.file
            if not drawing.is_editable:
                continue
            if drawing.label is None or drawing.label in gestures:
                _move_files([path], self._directory, self._make_deletion_directory(None))
            else:
                paths_by_deleted_gesture.setdefault(drawing.label, []).append(path)
        for gesture, paths in paths_by_deleted_gesture.items():
            _move_files(paths, self._directory, self._make_deletion_directory(gesture))

    def _find_sample_deletions(self, label: str) -> list[Deletion]:
        """Returns the single-drawing deletions whose label is `label`."""
        deletions = self.list_deletions()
        return [deletion for deletion in deletions if deletion.gesture is None and deletion.label == label]

    def _make_deletion_directory(self, gesture: str | None) -> Path:
        """Returns a new deletion's directory, and writes gesture.txt in it if `gesture` is given."""
        directory = self._directory / make_timestamped_name()
        if gesture is not None:
            write_atomically(directory / _GESTURE_FILE, gesture.encode())
        return directory


def _move_files(paths: Iterable[Path], source: Path, target: Path) -> None:
    """Moves `paths` from `source` to the same relative paths under `target`, renaming on a conflict."""
    for path in paths:
        destination = target / path.relative_to(source)
        destination.parent.mkdir(parents=True, exist_ok=True)
        if destination.exists():
            destination = destination.with_name(f"{make_timestamped_name()}-{destination.name}")
        path.rename(destination)
