"""Serializes the project and its model to the JSON that the page renders."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from gesture_early.data.contacts import count_contacts
from gesture_early.data.geometry import measure_box_size
from gesture_early.data.synthetic.shapes import SHAPES
from gesture_early.errors import InputError, MissingExtraError, require_extra
from gesture_early.evaluation import quality_report
from gesture_early.studio.preview import PreviewSession
from gesture_early.studio.project import Project
from gesture_early.studio.sample_store import Drawing, Ink
from gesture_early.studio.sample_warnings import DOT_SIZE_PX, find_sample_warnings
from gesture_early.studio.trash import Deletion

Json = dict[str, Any]
_Thumbnail = list[list[list[float]]]
"""Strokes of [x, y] points."""
_MAX_THUMBNAIL_POINTS = 600
_CLIENT_SIDE_KINDS = ("few_samples", "few_writers")
_PER_SAMPLE_KINDS = ("stray_samples", "few_samples")


def build_overview(project: Project, preview: PreviewSession) -> Json:
    """Returns the state that all views share: gestures, counts, training status and the model."""
    return {
        "directory": str(project.directory),
        "gestures": [
            {"label": label, "count": len(samples), "thumbnail": _make_median_thumbnail(samples)}
            for label, samples in project.get_samples_by_label().items()
        ],
        "background_count": len(project.store.find_by_label(None)),
        "deleted_count": len(project.trash.list_deletions()),
        "read_errors": project.store.read_errors,
        "recommended_sample_count": quality_report.RECOMMENDED_SAMPLES,
        "dot_size_px": DOT_SIZE_PX,
        "includes_builtin": project.metadata.includes_builtin,
        "builtin_count": len(SHAPES),
        "needs_training": project.is_model_stale(),
        "training_error": project.get_training_error(),
        "missing_extra": _check_train_extra(),
        "model": _serialize_model(project, preview),
    }


def check_project(project: Project) -> list[quality_report.Diagnostic]:
    """Checks the samples. Diagnostics identify each sample by its 1-based number within its gesture."""
    samples = []
    for drawings in project.get_samples_by_label().values():
        for number, drawing in enumerate(drawings, 1):
            samples.append(replace(drawing.recording, source=f"number {number}"))
    diagnostics = quality_report.check_samples(samples)
    return [diagnostic for diagnostic in diagnostics if diagnostic.kind not in _CLIENT_SIDE_KINDS]


def serialize_drawings(drawings: Sequence[Drawing], count: int) -> list[Json]:
    """Serializes the newest `count` drawings of one gesture or of the background, newest first."""
    newest = drawings[::-1][:count]
    samples = [drawing.recording.strokes for drawing in newest if not drawing.is_background]
    entries = []
    for index, (drawing, warning) in enumerate(zip_longest(newest, find_sample_warnings(samples))):
        entry = {"number": len(drawings) - index, "file": drawing.file, "is_editable": drawing.is_editable}
        thumbnail = _make_thumbnail(drawing.recording.strokes)
        entries.append({**entry, "thumbnail": thumbnail, "warning": warning and asdict(warning)})
    return entries


def serialize_deletion(deletion: Deletion) -> Json:
    return {
        "deletion": deletion.directory.name,
        "label": deletion.label,
        "is_gesture": deletion.gesture is not None,
        "count": len(deletion.drawings),
        "thumbnail": _make_median_thumbnail(deletion.drawings),
    }


def _serialize_model(project: Project, preview: PreviewSession) -> Json:
    """Serializes the model. A load failure is returned as `error`, so that the other views still work."""
    model: Json = {"is_bundled": project.uses_bundled_model, "quality_report": None, "gestures": []}
    directory = project.model_directory
    if not project.uses_bundled_model and (report := quality_report.QualityReport.load(directory)):
        # Per-sample diagnostics refer to lines of the training job's temporary copy.
        findings = tuple(finding for finding in report.findings if finding.kind not in _PER_SAMPLE_KINDS)
        model["quality_report"] = replace(report, findings=findings).to_dict()
    try:
        recognizer = preview.recognizer
    except InputError as error:
        return model | {"error": str(error)}
    enrolled = {drawing.label for drawing in project.get_pending_enrollments()}
    gestures = []
    for label, inks in preview.get_examples().items():
        gestures.append({"label": label, "is_enrolled": label in enrolled, **_describe_median_ink(inks)})
    return model | {"idle_ms": recognizer.idle_ms, "gestures": gestures}


def _describe_median_ink(inks: Sequence[Ink]) -> Json:
    """Returns the thumbnail, box size and finger count of the drawing with the median box size."""
    if not inks:
        return {"thumbnail": []}
    ink = sorted(inks, key=measure_box_size)[len(inks) // 2]
    size_px = measure_box_size(ink)
    return {"thumbnail": _make_thumbnail(ink), "size_px": size_px, "finger_count": count_contacts(ink)}


def _make_median_thumbnail(drawings: Sequence[Drawing]) -> _Thumbnail:
    inks = [drawing.recording.strokes for drawing in drawings if drawing.recording.strokes]
    return _describe_median_ink(inks)["thumbnail"]


def _make_thumbnail(ink: Ink) -> _Thumbnail:
    """Subsamples `ink` to about _MAX_THUMBNAIL_POINTS points at most, keeping each stroke's endpoints."""
    stride = sum(map(len, ink)) // _MAX_THUMBNAIL_POINTS + 1
    return [np.vstack([stroke[:-1:stride], stroke[-1]])[:, :2].round(1).tolist() for stroke in ink]


def _check_train_extra() -> str | None:
    """Returns the installation message if the `train` extra is missing, otherwise None."""
    try:
        require_extra("train", "Training")
    except MissingExtraError as error:
        return str(error)
    return None
