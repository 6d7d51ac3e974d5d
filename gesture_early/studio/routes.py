"""The HTTP API that the page calls.

Every handler is a coroutine, so all run on one thread, one at a time, and need no locks. Labels are sent in
request bodies, never in URL paths. A null label means background.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from fastapi.responses import FileResponse, JSONResponse
from pydantic import FiniteFloat

from gesture_early.data.readers.source import make_recording
from gesture_early.data.recording import Recording
from gesture_early.errors import InputError
from gesture_early.evaluation.quality_report import Diagnostic
from gesture_early.studio import overview
from gesture_early.studio.jobs import ExportRequest, Jobs
from gesture_early.studio.preview import EnrollmentResult, PreviewSession
from gesture_early.studio.project import Project, normalize_label
from gesture_early.studio.sample_warnings import split_repetitions

_BODY_FIELD = Body(embed=True)
_Text = Annotated[str, _BODY_FIELD]
_OptionalText = Annotated[str | None, _BODY_FIELD]
_Flag = Annotated[bool, _BODY_FIELD]
_Count = Annotated[int, Body(embed=True, gt=0)]
_Key = Annotated[str | None, Body(pattern="^[0-9a-f]{12}$")]
"""A drawing's idempotency key. The page resends after a lost response, which must not add a duplicate."""
_Strokes = Annotated[list[list[tuple[FiniteFloat, FiniteFloat, FiniteFloat]]], _BODY_FIELD]
_Input = tuple[Literal["down", "move", "up", "cancel", "tick"], FiniteFloat, FiniteFloat, FiniteFloat, int]
_MAX_CANDIDATES = 4


def make_router(project: Project, overrides: Sequence[str]) -> APIRouter:
    """`overrides` are the NAME=VALUE settings for each training job."""
    router, preview, jobs = APIRouter(), PreviewSession(project), Jobs(project, overrides)

    def add_once[Result](add: Callable[..., Result], recording: Recording, key: str | None) -> Result | None:
        """Calls `add(recording, key=key)`, unless a drawing was already added with idempotency key `key`."""
        return None if key and project.has_idempotency_key(key) else add(recording, key=key)

    @router.post("/gestures/add")
    async def add_gesture(name: _Text) -> str:
        return project.add_gesture(name)

    @router.post("/gestures/rename")
    async def rename_gesture(label: _Text, name: _Text, merge: _Flag = False) -> str:
        return project.rename_gesture(label, name, merge)

    @router.post("/gestures/delete")
    async def delete_gesture(label: _Text) -> str:
        return project.delete_gesture(label)

    @router.post("/ink/list")
    async def list_ink(count: _Count, label: _OptionalText = None) -> JSONResponse:
        return JSONResponse(overview.serialize_drawings(project.store.find_by_label(label), count))

    @router.post("/ink/add")
    async def add_ink(strokes: _Strokes, label: _OptionalText = None, key: _Key = None) -> str | None:
        return add_once(project.store.add_recording, _parse_recording(strokes, label), key)

    @router.post("/ink/delete")
    async def delete_ink(file: _Text) -> str:
        return project.delete_drawing(file)

    @router.post("/ink/split")
    async def split_ink(file: _Text) -> None:
        """Replaces a drawing that contains a repeated gesture with one sample per repetition."""
        recording = project.store.get_by_file(file).recording
        project.delete_drawing(file)
        for part in split_repetitions(recording.strokes):
            project.store.add_recording(replace(recording, strokes=tuple(part)))

    @router.post("/deleted/list")
    async def list_deleted(count: _Count) -> JSONResponse:
        return JSONResponse(list(map(overview.serialize_deletion, project.trash.list_deletions()[:count])))

    @router.post("/deleted/restore")
    async def restore_deletion(deletion: _Text, merge: _Flag = False) -> str | None:
        return project.restore_deletion(deletion, merge)

    @router.get("/overview")
    async def get_overview() -> JSONResponse:
        return JSONResponse(overview.build_overview(project, preview))

    @router.post("/try")
    async def feed_inputs(stream: _Text, inputs: Annotated[list[_Input], _BODY_FIELD]) -> dict[str, Any]:
        """Feeds pointer input to the preview recognizer, and returns its events and top candidates."""
        events, candidates = preview.feed_inputs(stream, inputs)
        return {"events": [event.to_dict() for event in events], "candidates": candidates[:_MAX_CANDIDATES]}

    @router.post("/teach")
    async def enroll_sample(label: _Text, strokes: _Strokes, key: _Key = None) -> EnrollmentResult | None:
        return add_once(preview.enroll_sample, _parse_recording(strokes, label), key)

    @router.get("/advice")
    async def get_diagnostics() -> list[Diagnostic]:
        return overview.check_project(project)

    @router.post("/builtin")
    async def set_includes_builtin(include: _Flag) -> None:
        project.update_metadata(includes_builtin=include)

    @router.post("/job/start")
    async def start_job(export: Annotated[ExportRequest | None, _BODY_FIELD] = None) -> None:
        jobs.start_job(export)

    @router.post("/job/stop")
    async def stop_job() -> None:
        await jobs.stop_job()

    @router.get("/job")
    async def get_job() -> JSONResponse:
        return JSONResponse(jobs.latest_job and asdict(jobs.latest_job))

    @router.get("/download")
    async def download_export() -> FileResponse:
        if (path := jobs.download_path) is None:
            raise InputError("Nothing has been exported yet.")
        return FileResponse(path, filename=path.name, media_type="application/octet-stream")

    return router


def _parse_recording(strokes: _Strokes, label: str | None) -> Recording:
    """Validates a request's strokes of (x, y, t_ms) points. A `label` of None means background."""
    if not any(strokes):
        raise InputError("The drawing has no ink.")
    name = None if label is None else normalize_label(label)
    try:
        return make_recording("the drawing", strokes, name)
    except ValueError as error:
        raise InputError(f"The drawing can't be used: {error}.") from None
