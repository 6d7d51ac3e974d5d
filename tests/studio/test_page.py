"""The studio in Chromium, from recording to a download."""

import shutil
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from playwright.sync_api import expect

from gesture_early.data.readers import read_recordings
from gesture_early.evaluation.quality_report import SamplePrediction, build_quality_report
from gesture_early.studio.project import Project
from tests.studio.browsing import (
    CORNER,
    PINCH,
    WAVE,
    add_gesture,
    assert_no_horizontal_overflow,
    assert_recognised,
    draw_gesture,
    record_samples,
)

MARKUP_LABELS = ["=1+1 é/ü <script>alert(1)</script>", '../"><img src=x onerror=alert(1)>']
TRAINING_TIMEOUT_MS = 600_000
BLOCK_EXPORTS = """
import asyncio
from gesture_early.studio.jobs import Jobs
export = Jobs._export_model
async def export_after_signal(jobs, request):
    while not (jobs._scratch_directory.parent / "resume").exists():
        await asyncio.sleep(0.02)
    return await export(jobs, request)
Jobs._export_model = export_after_signal
"""


def test_record_train_and_export_web_package(start_studio, page, tmp_path):
    studio = start_studio("--set", "frames=150000")
    page.goto(studio.url)
    expect(page.locator("#model-name")).to_contain_text("The bundled model")
    assert_recognised(page, PINCH, "pinch")

    page.get_by_role("link", name="Record", exact=True).tap()
    for label, fingers in zip(MARKUP_LABELS, (CORNER, PINCH), strict=True):
        add_gesture(page, label)
        record_samples(page, fingers, (0.9, 1.1))
    page.get_by_role("button", name="Background").tap()
    expect(page.locator("#samples-title")).to_have_text("Background")
    record_samples(page, WAVE, [1])
    assert_no_horizontal_overflow(page)
    stored = read_recordings([studio.directory / "samples"])
    assert [(recording.label, len(recording.strokes)) for recording in stored] == 2 * [
        (MARKUP_LABELS[0], 1)
    ] + 2 * [(MARKUP_LABELS[1], 2)]
    first, second = stored[-1].strokes
    assert second[0, 2] < first[-1, 2], "the fingers are simultaneous"

    page.get_by_role("link", name="Train", exact=True).tap()
    page.get_by_role("button", name="Train a model").tap()
    expect(page.locator("#job-time")).to_contain_text("left", timeout=TRAINING_TIMEOUT_MS)
    expect(page.locator("#stop")).to_be_hidden(timeout=TRAINING_TIMEOUT_MS)
    expect(page.locator("#job-message")).to_contain_text("Your model is trained")
    expect(page.locator("#quality-summary")).to_contain_text("measured on")
    assert_no_horizontal_overflow(page)

    page.get_by_role("link", name="Try", exact=True).tap()
    expect(page.locator("#model-name")).to_have_text("Your model knows 2 gestures")
    for label, fingers in zip(MARKUP_LABELS, (CORNER, PINCH), strict=True):
        assert_recognised(page, fingers, label)
        expect(page.locator("#prediction-note")).to_contain_text("Named after")
    assert_no_horizontal_overflow(page)
    assert page.locator("body :is(script, main img)").count() == 0

    page.get_by_role("link", name="Train", exact=True).tap()
    with page.expect_download(timeout=TRAINING_TIMEOUT_MS) as download:
        page.get_by_role("button", name="web.zip").tap()
    shutil.unpack_archive(download.value.path(), tmp_path, "zip")
    page.route("**/web/*", lambda route: route.fulfill(path=tmp_path / urlsplit(route.request.url).path[1:]))
    page.goto(urljoin(studio.url, "web/index.html"))
    expect(page.locator("h1")).to_have_text("Draw a gesture")
    draw_gesture(page, CORNER, selector="canvas")
    expect(page.locator("h1")).to_have_text(f"{MARKUP_LABELS[0]}, confirmed")


def test_poor_grade_is_shown_and_download_survives_reload(start_studio, project_directory, page):
    shutil.copytree(Path(__file__).parents[1] / "release" / "0.1.0" / "studio", project_directory)
    project = Project(project_directory)
    project.delete_gesture("étoile")  # an enrolled sample would make the export retrain
    studio = start_studio(prelude=BLOCK_EXPORTS)
    page.goto(f"{studio.url}#train")
    expect(page.locator("#quality-grade")).to_have_text("Your model has no verdict")
    predictions = 5 * [SamplePrediction("check", "circle"), SamplePrediction("circle", "circle", 0.5)]
    build_quality_report(predictions, measured_on="new ink").save(project.model_directory)

    page.get_by_role("button", name="model.onnx").press("Enter")
    expect(page.locator("#job-stage")).to_have_text("Exporting…")
    expect(page.get_by_role("button", name="model.onnx")).to_be_focused()
    page.reload()
    with page.expect_download() as download:
        (project_directory / "resume").touch()
    assert download.value.path().read_bytes() == project.model_file.read_bytes()
    expect(page.get_by_role("link", name="Save model.onnx")).to_be_visible()

    studio.kill_process()
    page.goto(f"{start_studio(studio.port_option).url}#train")
    expect(page.locator("#quality-diagnostics")).to_contain_text(
        '"check" was taken for "circle" 5 of 5 times'
    )
    expect(page.locator("#poor-model")).to_be_visible()
    page.locator("#quality summary").click()
    assert_no_horizontal_overflow(page)
