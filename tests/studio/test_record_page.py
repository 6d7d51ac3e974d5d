"""The Record view in Chromium: no drawing is lost or mislabelled."""

import numpy as np
import pytest
from playwright.sync_api import expect

from gesture_early.data.readers import read_recordings
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.studio.project import Project
from tests.studio.browsing import (
    CORNER,
    DOT,
    add_gesture,
    assert_no_horizontal_overflow,
    draw_gesture,
    get_button,
    select_gesture,
)


@pytest.fixture
def studio(start_studio, project_directory, page):
    """A studio with four samples each of alpha and beta, and alpha selected."""
    project = Project(project_directory)
    for label in 4 * ("alpha", "beta"):
        project.store.add_recording(Recording(make_strokes([[[0, 0, 0], [90, 40, 99]]]), label))
    studio = start_studio()
    page.goto(f"{studio.url}#record")
    select_gesture(page, "alpha")
    expect(page.locator("#samples li")).to_have_count(4)
    return studio


def rename_gesture(page, name):
    get_button(page, "Rename").click()
    page.get_by_role("dialog").get_by_role("textbox").fill(name)
    page.keyboard.press("Enter")


def draw_mouse_stroke(page, y):
    box = page.locator("#record-pad").bounding_box()
    page.mouse.move(box["x"] + 50, box["y"] + y)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + y, steps=3)
    page.mouse.up()


def test_double_click_and_key_repeat_delete_once_and_restore_works_after_reload(studio, page):
    tiles, delete_button = page.locator("#samples li"), page.get_by_label("Delete this drawing").first
    delete_button.click()
    expect(tiles).to_have_count(3)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    delete_button.focus()
    page.keyboard.down("Enter")
    expect(tiles).to_have_count(2)
    expect(delete_button).to_be_focused()
    page.keyboard.down("Enter")  # a repeat, since the key has not come up
    page.keyboard.up("Enter")
    get_button(page, "Delete this gesture").dblclick()
    expect(page.locator("#record-prompt")).to_have_text("Choose a gesture")
    expect(page.locator("#gestures button").first).to_be_focused()
    assert studio.get_sample_counts() == {"beta": 4}

    page.reload()
    page.get_by_text("Deleted (1)").click()
    expect(page.locator("#deleted li")).to_contain_text("with 2 samples")
    for remaining_count in (2, 1, 0):
        get_button(page, "Restore").first.click()
        expect(page.locator("#deleted li")).to_have_count(remaining_count)
    assert studio.get_sample_counts() == {"alpha": 4, "beta": 4}


def test_rename_relabels_deleted_samples_and_name_conflict_offers_merge(studio, page):
    page.get_by_label("Delete this drawing").first.click()
    expect(page.locator("#samples li")).to_have_count(3)
    rename_gesture(page, "gamma")
    expect(page.locator("#samples-title")).to_have_text("gamma")
    expect(get_button(page, "Rename")).to_be_focused()
    page.locator("#toast button").dispatch_event("click")  # Undo, even if the toast has expired
    expect(page.locator("#samples li")).to_have_count(4)
    rename_gesture(page, "beta")
    expect(page.get_by_role("dialog")).to_contain_text("Merge")
    get_button(page, "Cancel").click()
    assert studio.get_sample_counts() == {"gamma": 4, "beta": 4}
    rename_gesture(page, "beta")
    get_button(page, "Merge").click()
    expect(page.locator("#samples li")).to_have_count(8)
    assert studio.get_sample_counts() == {"beta": 8}


def test_unsaved_drawing_keeps_its_label_across_restart_and_reload(studio, start_studio, page):
    page.get_by_role("combobox").select_option(label="at each lift")
    studio.kill_process()
    select_gesture(page, "beta")
    expect(page.locator("#record-prompt")).to_have_text("Draw beta")
    draw_gesture(page, CORNER)
    expect(page.locator("#saved")).to_contain_text("Not saved")
    expect(page.locator("#samples .unsaved")).to_have_count(1)
    page.goto("about:blank")

    studio = start_studio(studio.port_option)
    page.goto(f"{studio.url}#record")
    expect(page.locator("#samples li:not(.unsaved)")).to_have_count(5)
    expect(page.locator("#record-prompt")).to_have_text("Draw beta")
    expect(page.get_by_role("combobox")).to_have_value("0")
    assert studio.get_sample_counts() == {"alpha": 4, "beta": 5}


def test_corrupt_files_are_reported_and_recording_still_works(studio, page):
    (studio.directory / "samples" / "cut.jsonl").write_text('{"label": "alpha", "stro')
    (studio.directory / "model").mkdir()
    (studio.directory / "model" / "model.onnx").write_text("no model")
    page.reload()
    expect(page.locator("#load-errors li")).to_contain_text(["cut.jsonl", "model.onnx"])
    draw_gesture(page, CORNER)
    expect(page.locator("#samples li:not(.unsaved)")).to_have_count(5)
    assert studio.get_sample_counts() == {"alpha": 5, "beta": 4}
    assert_no_horizontal_overflow(page)


def test_dot_and_repeated_drawing_show_warnings(studio, page):
    draw_gesture(page, DOT)
    expect(page.locator("#saved")).to_contain_text("only a dot")
    get_button(page, "Delete it").click()
    expect(page.locator("#samples li")).to_have_count(4)
    page.get_by_role("combobox").select_option(label="after a long pause")
    for y in (60, 100, 140):
        draw_mouse_stroke(page, y)
    get_button(page, "Split into 3").click()
    expect(page.locator("#samples li")).to_have_count(7)
    expect(page.locator("#samples .has-warning")).to_have_count(0)


def test_two_mouse_strokes_make_one_sample(start_studio, page):
    studio = start_studio()
    page.goto(f"{studio.url}#record")
    add_gesture(page, "equals")
    page.get_by_role("combobox").select_option(label="after a long pause")
    for y in (100, 160):
        draw_mouse_stroke(page, y)
    expect(page.locator("#saved")).to_have_text("Saved")
    (stored,) = read_recordings([studio.directory / "samples"])
    assert np.allclose([stroke[-1, :2] - stroke[0, :2] for stroke in stored.strokes], (150, 0), atol=0.1)


def test_phone_layout_shows_selection_and_separates_delete_button(studio, page):
    for label in ("gamma", "delta", "epsilon"):
        add_gesture(page, label)
    page.reload()
    expect(page.locator('#gestures [aria-pressed="true"]', has_text="epsilon")).to_be_in_viewport(ratio=0.99)
    delete_box, rename_box = (
        get_button(page, name).bounding_box() for name in ("Delete this gesture", "Rename")
    )
    assert delete_box["height"] >= 44 and delete_box["y"] - rename_box["y"] > 100
    assert_no_horizontal_overflow(page)
