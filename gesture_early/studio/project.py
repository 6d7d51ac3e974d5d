"""A studio directory: its gestures, its model, and whether the model needs retraining."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from gesture_early.data.readers.source import normalize_name
from gesture_early.data.synthetic.shapes import SHAPES
from gesture_early.errors import InputError
from gesture_early.runtime.backends import ONNX_NAME, get_bundled_model_path
from gesture_early.studio.sample_store import Drawing, SampleStore
from gesture_early.studio.trash import Trash
from gesture_early.utils.atomic_write import write_atomically

FORMAT_VERSION = 1
_BUILTIN_DIGEST = "built-in"
_Label = Annotated[str, Field(min_length=1), AfterValidator(lambda text: normalize_name(text, "name"))]


class NameConflictError(InputError):
    """The operation would merge two gestures, but `may_merge` is False."""


class ProjectMetadata(BaseModel, frozen=True, extra="forbid"):
    """The contents of studio.json: state that the sample files lack. Losing it only forces a retraining."""

    format_version: Annotated[int, Field(le=FORMAT_VERSION)]
    names: list[_Label] = []
    """Gesture labels in creation order, including those without samples."""
    includes_builtin: bool = False
    trained_on: list[str] = []
    """The result of `get_training_digests` when the model was trained."""
    renaming: tuple[_Label, _Label] | None = None
    """(old label, new label) while files are being rewritten, so that a restart can finish the rename."""


class Project:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.model_directory = directory / "model"
        self.store = SampleStore(directory)
        self.trash = Trash(directory)
        self._metadata_path = directory / "studio.json"
        self.metadata = _read_metadata(self._metadata_path)
        if self.metadata.renaming is not None:
            self._relabel_gesture(*self.metadata.renaming)
        self.trash.migrate_flat_layout(self.get_samples_by_label())

    def update_metadata(self, **changes: Any) -> None:
        """Replaces the given ProjectMetadata fields and writes studio.json atomically."""
        metadata = self.metadata.model_copy(update=changes)
        write_atomically(self._metadata_path, f"{metadata.model_dump_json(indent=1)}\n".encode())
        self.metadata = metadata

    def get_samples_by_label(self) -> dict[str, list[Drawing]]:
        """Returns each gesture's samples by label, including gestures that have none."""
        gestures: dict[str, list[Drawing]] = {name: [] for name in self.metadata.names}
        for drawing in self.store.list_drawings():
            if drawing.label is not None:
                gestures.setdefault(drawing.label, []).append(drawing)
        return gestures

    def add_gesture(self, name: str) -> str:
        """Adds a gesture if it does not exist, and returns its normalized label."""
        label = normalize_label(name)
        self.update_metadata(names=list(dict.fromkeys([*self.get_samples_by_label(), label])))
        return label

    def rename_gesture(self, label: str, name: str, may_merge: bool = False) -> str:
        """Renames `label` to `name` and returns the normalized new label."""
        self._require_gesture(label)
        new_label = normalize_label(name)
        if new_label != label:
            self._check_merge(new_label, may_merge)
            self._relabel_gesture(label, new_label)
        return new_label

    def delete_gesture(self, label: str) -> str:
        """Moves a gesture and its samples to the trash, and returns the deletion's name."""
        self._require_gesture(label)
        deletion = self.trash.add_deletion(self.store.find_by_label(label), gesture=label)
        self.update_metadata(names=[name for name in self.metadata.names if name != label])
        return deletion

    def delete_drawing(self, file: str) -> str:
        """Moves the drawing in `file` to the trash, and returns the deletion's name."""
        drawing = self.store.get_by_file(file)
        self.update_metadata(names=list(self.get_samples_by_label()))  # keeps a gesture that is left empty
        return self.trash.add_deletion([drawing])

    def restore_deletion(self, deletion_name: str, may_merge: bool = False) -> str | None:
        """Restores a deletion and returns its gesture's label, or None for background."""
        deletion = self.trash.get_deletion(deletion_name)
        label = deletion.label
        if deletion.gesture is not None:
            self._check_merge(deletion.gesture, may_merge)
            self.add_gesture(deletion.gesture)
        self.trash.restore_deletion(deletion)
        return label

    def has_idempotency_key(self, key: str) -> bool:
        """Returns whether a drawing was added with idempotency key `key`, even if it was deleted since."""
        return any(self.directory.rglob(f"*-{key}*.jsonl"))

    def _require_gesture(self, label: str) -> None:
        if label not in self.get_samples_by_label():
            raise InputError(f"There is no longer a gesture called “{label}”.")

    def _check_merge(self, label: str, may_merge: bool) -> None:
        if label in self.get_samples_by_label() and not may_merge:
            raise NameConflictError(f"There is already a gesture called “{label}”.")

    def _relabel_gesture(self, label: str, new_label: str) -> None:
        names = list(self.get_samples_by_label())
        self.update_metadata(names=names, renaming=(label, new_label))
        try:
            self.store.replace_label(label, new_label)
            self.trash.replace_label(label, new_label)
            names = list(dict.fromkeys(new_label if name == label else name for name in names))
        finally:
            self.update_metadata(names=names, renaming=None)

    @property
    def uses_bundled_model(self) -> bool:
        return not (self.model_directory / ONNX_NAME).is_file()

    @property
    def model_file(self) -> Path:
        return get_bundled_model_path() if self.uses_bundled_model else self.model_directory / ONNX_NAME

    def get_training_digests(self, drawings: Sequence[Drawing]) -> list[str]:
        """Returns sorted digests of the training inputs: `drawings` and, if included, the built-in set."""
        builtin_digests = [_BUILTIN_DIGEST] if self.metadata.includes_builtin else []
        return sorted(builtin_digests + [drawing.digest for drawing in drawings])

    def is_model_stale(self) -> bool:
        drawings = self.store.list_drawings()
        if self.uses_bundled_model:
            return bool(drawings)
        return self.get_training_digests(drawings) != self.metadata.trained_on

    def get_pending_enrollments(self) -> list[Drawing]:
        """Returns the enrolled samples that the model was not trained on."""
        trained_digests = set(() if self.uses_bundled_model else self.metadata.trained_on)
        enrolled = (drawing for drawing in self.store.list_drawings() if drawing.is_enrolled)
        return [drawing for drawing in enrolled if drawing.digest not in trained_digests]

    def get_training_error(self) -> str | None:
        """Returns a message for the user if training cannot start, otherwise None."""
        labels = {label for label, samples in self.get_samples_by_label().items() if samples}
        if len(labels | SHAPES.keys() if self.metadata.includes_builtin else labels) < 2:
            return "Training needs two gestures or more. Record them, or include the built-in ones."
        return None


def normalize_label(text: str) -> str:
    """Returns `text` as a normalized label. Raises InputError if it is empty or invalid."""
    try:
        name = normalize_name(text.strip(), "name")
    except ValueError as error:
        raise InputError(f"{error}.".capitalize()) from None
    if name is None:
        raise InputError("A gesture needs a name.")
    return name


def _read_metadata(path: Path) -> ProjectMetadata:
    if not path.exists():
        return ProjectMetadata(format_version=FORMAT_VERSION)
    try:
        return ProjectMetadata.model_validate_json(path.read_bytes().removeprefix(BOM_UTF8))
    except ValidationError as error:
        errors = error.errors()
    if any(error["type"] == "less_than_equal" for error in errors):
        cause = f"format_version > {FORMAT_VERSION}"
        raise InputError(f"{path}: is from a later release ({cause}). Upgrade gesture-early.")
    cause = ": ".join(map(str, [*errors[0]["loc"], errors[0]["msg"]]))
    raise InputError(f"{path}: is corrupt ({cause}). Delete it; it contains no samples.")
