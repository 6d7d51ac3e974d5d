"""The Try view in Chromium: drawing hints and enrollment."""

import numpy as np
from playwright.sync_api import expect

from gesture_early.data.readers import read_recordings
from gesture_early.studio.preview import make_builtin_ink
from tests.studio.browsing import DOT, PINCH, SPIRAL, assert_recognised, draw_gesture, get_button


def start_enrollment(page, label):
    page.get_by_label("Gesture to teach").fill(label)
    get_button(page, "Teach").click()


def make_builtin_paths(label):
    paths = [stroke[::3, 0] + 1j * stroke[::3, 1] for stroke in make_builtin_ink(label)]
    return [path - np.mean(paths) for path in paths]


def test_accidental_click_is_not_enrolled_and_drawing_is_queued_while_offline(start_studio, page):
    studio = start_studio()
    page.goto(studio.url)
    expect(page.locator("#teach-card")).to_contain_text("only through training")
    start_enrollment(page, "spiral")
    page.keyboard.press("Escape")
    expect(page.locator("#teach-pad")).to_be_hidden()
    expect(page.get_by_label("Gesture to teach")).to_be_focused()

    start_enrollment(page, "spiral")
    draw_gesture(page, DOT)
    get_button(page, "Draw again").click()
    studio.kill_process()
    draw_gesture(page, SPIRAL)
    expect(page.locator("#enrollment")).to_contain_text("The drawing is kept")
    studio = start_studio(studio.port_option)
    page.evaluate("token => localStorage.setItem('token', token)", studio.token)  # as a second tab does
    expect(page.locator("#enrollment")).to_contain_text("is now recognised")
    expect(page.locator("#enrollment .bad")).to_have_count(0)
    expect(page.locator("#model-gestures .enrolled")).to_contain_text("spiral")
    assert_recognised(page, SPIRAL, "spiral", size=1.1)
    assert [recording.label for recording in read_recordings([studio.directory / "samples"])] == ["spiral"]

    studio.kill_process()
    studio = start_studio(studio.port_option)
    overview = studio.fetch_json("overview")
    assert overview["needs_training"] and overview["includes_builtin"]
    page.goto(studio.url)
    expect(page.locator("#model-gestures .enrolled")).to_contain_text("spiral")
    assert_recognised(page, SPIRAL, "spiral", size=0.9)


def test_shadowing_an_existing_gesture_is_reported_and_can_be_undone(start_studio, page):
    studio = start_studio()
    page.goto(studio.url)
    start_enrollment(page, "pentagram")
    draw_gesture(page, make_builtin_paths("star"))
    expect(page.locator("#enrollment .bad")).to_contain_text("“star”")
    expect(page.locator("#model-gestures .enrolled")).to_have_count(1)
    assert_recognised(page, make_builtin_paths("star"), "pentagram")
    expect(page.locator(".callout")).to_have_text("star → pentagram")

    page.locator("#enrollment").get_by_role("button", name="Undo").click()
    expect(page.locator("#enrollment")).to_be_hidden()
    overview = studio.fetch_json("overview")
    assert not (overview["gestures"] or overview["includes_builtin"] or overview["needs_training"])
    assert_recognised(page, make_builtin_paths("star"), "star")


def test_laptop_layout_shows_size_and_finger_hints_without_clipping(start_studio, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(start_studio().url)
    expect(page.locator("#try-hint")).to_contain_text("px across")
    expect(page.locator("#model-gestures li", has_text="circle")).not_to_contain_text("fingers")
    page.locator("#model-gestures").get_by_role("button", name="pinch 2 fingers").press("Enter")
    expect(page.locator("#try-hint")).to_contain_text("2 fingers at once")
    expect(page.locator('#model-gestures [aria-pressed="true"]')).to_be_focused()

    for _ in range(2):
        draw_gesture(page, PINCH)
    expect(page.locator("#history li:nth-child(4)")).to_be_attached()
    page.evaluate("scrollTo(0, 0)")
    for selector in ("#history li:nth-child(4)", "#prediction-note", "#teach"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
