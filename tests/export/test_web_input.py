"""The bundled model's web package under trusted touch and pen events, which only Chromium can inject."""

import runpy
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from benchmarks.devices.web_page import open_package_page, serve_directory
from gesture_early.runtime.replay import iter_pointer_events

EXAMPLES = Path(__file__).parents[2] / "examples"
RECORD_EVENTS = """() => {
  window.events = [];
  for (const type of ["commit", "end"])
    recognizer.addEventListener(type, ({ detail }) => events.push(detail));
}"""
SUSPEND_TIMERS = """() => {
  const real = setTimeout;
  window.setTimeout = (action) => { window.resume = () => { window.setTimeout = real; real(action); }; };
}"""
TALL_PAGE = """(pointerTypes) => {
  document.body.innerHTML = "<div style='height: 5000px'></div>";
  document.body.style.overflow = "auto";
  window.fed = [];
  recognizer.feed = (phase) => fed.push(phase);
  window.detach = recognizer.attach(document.querySelector("div"), { pointerTypes });
}"""


@pytest.fixture
def page(browser, export_cached):
    with open_package_page(browser, export_cached("web", "bundled")) as page:
        page.evaluate(RECORD_EVENTS)
        yield page


def dispatch_touches(page, sample, end_type="touchEnd"):
    """Draws `sample` as touch events. Timers are suspended, so a slow machine can't cause an idle timeout."""
    points = np.concatenate(sample.strokes)
    # The events are backdated, and any timestamp before the page's time origin would be clamped to 0.
    page.wait_for_function("ms => performance.now() > ms", arg=float(np.ptp(points[:, 2])))
    page.evaluate(SUSPEND_TIMERS)
    devtools = page.context.new_cdp_session(page)
    shift = np.array([500, 400]) - points[:, :2].mean(axis=0)
    inputs, fingers = list(iter_pointer_events(sample)), {}
    start_time = time.time() - (inputs[-1][3] - inputs[0][3]) / 1000
    for phase, x, y, t, pointer in inputs:
        fingers[pointer] = {"x": x + shift[0], "y": y + shift[1], "id": pointer}
        kind = {"down": "touchStart", "move": "touchMove", "up": end_type}[phase]
        touches = [fingers.pop(pointer)] if phase == "up" else list(fingers.values())
        message = {"type": kind, "touchPoints": [] if kind == "touchCancel" else touches}
        devtools.send(
            "Input.dispatchTouchEvent", {**message, "timestamp": start_time + (t - inputs[0][3]) / 1000}
        )
    page.evaluate("resume()")


def wait_for_events(page):
    """Waits for an end event, and returns (label, outcome) for every event so far."""
    page.wait_for_function("events.at(-1)?.type === 'end'")
    return [(event["label"], event.get("outcome")) for event in page.evaluate("events")]


@pytest.mark.parametrize("label", ["triangle", "swipe_left", "pinch", "two_finger_swipe_right"])
def test_real_touches_commit_the_correct_label(page, samples, label):
    assert len(samples[label].strokes) == 1 + label.startswith(("pinch", "two"))
    dispatch_touches(page, samples[label])
    assert wait_for_events(page) == [(label, None), (label, "confirmed")]


def test_pointercancel_cancels_the_commit(page, samples):
    dispatch_touches(page, samples["triangle"], "touchCancel")
    assert wait_for_events(page) == [("triangle", None), ("triangle", "cancelled")]


def test_the_web_example_adds_a_shape_or_shows_a_load_error(browser, export_cached, samples, tmp_path):
    shutil.copy(EXAMPLES / "shapes.html", tmp_path)
    with serve_directory(tmp_path) as url, browser.new_page(has_touch=True) as example:
        example.goto(f"{url}shapes.html")
        example.wait_for_selector("text=could not be loaded")
        shutil.copytree(export_cached("web", "bundled"), tmp_path / "web")
        example.reload()
        example.wait_for_selector("body.ready", timeout=120_000)
        dispatch_touches(example, samples["triangle"])
        assert example.inner_text(".shape:not(.pending)") == "▲"


def test_the_documented_page_classifies_a_gesture(browser, export_cached, samples, tmp_path):
    guide = (EXAMPLES.parent / "docs/web.md").read_text()
    (tmp_path / "index.html").write_text(guide.split("```html")[1].split("```")[0])
    shutil.copytree(export_cached("web", "bundled"), tmp_path / "gestures")
    with serve_directory(tmp_path) as url, browser.new_page(has_touch=True) as page:
        page.goto(url)
        page.wait_for_function("document.querySelector('h1').style.touchAction")
        dispatch_touches(page, samples["triangle"])
        page.wait_for_selector("text=triangle, confirmed")


def test_the_demo_clears_the_previous_label_on_pointer_down(page, samples):
    dispatch_touches(page, samples["triangle"])
    wait_for_events(page)
    assert page.inner_text("h1") == "triangle, confirmed"
    page.mouse.down()
    assert "triangle" not in page.inner_text("h1")


def dispatch_pen_events(page, *inputs):
    """Each of `inputs` is (mouse event type, the button that changes, the bitmask of pressed buttons)."""
    devtools = page.context.new_cdp_session(page)
    for i, (kind, button, buttons) in enumerate(inputs):
        pointer_fields = {"x": 300, "y": 600 - 30 * i, "pointerType": "pen"}
        devtools.send(
            "Input.dispatchMouseEvent", {"type": kind, "button": button, "buttons": buttons, **pointer_fields}
        )


def test_a_hovering_pen_with_its_barrel_button_down_is_ignored(page):
    page.evaluate(TALL_PAGE, ["pen"])
    barrel, hover = ("mousePressed", "right", 2), ("mouseMoved", "right", 2)
    tip = [("mousePressed", "left", 3), ("mouseMoved", "left", 3), ("mouseReleased", "left", 2)]
    dispatch_pen_events(page, barrel, hover, hover, *tip, hover, hover, ("mouseReleased", "right", 0))
    assert page.evaluate("fed") == ["down", "move", "up"]


def test_a_pen_draws_while_a_finger_scrolls(page):
    page.evaluate(TALL_PAGE, ["pen"])
    touch_action = "document.querySelector('div').style.touchAction"
    dispatch_pen_events(page, ("mouseMoved", "none", 0))
    assert page.evaluate(touch_action) == "none"
    dispatch_pen_events(
        page, ("mousePressed", "left", 1), ("mouseMoved", "left", 1), ("mouseReleased", "left", 0)
    )
    assert page.evaluate(touch_action) == ""
    devtools = page.context.new_cdp_session(page)
    for i, kind in enumerate(["touchStart", *["touchMove"] * 8, "touchEnd"]):
        points = [] if kind == "touchEnd" else [{"x": 300, "y": 600 - 40 * i}]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("scrollY > 0")
    assert page.evaluate("fed") == ["down", "move", "up"]


def test_the_python_example_adds_and_undoes_shapes(samples):
    board = runpy.run_path(str(EXAMPLES / "shapes.py"))["Board"]()
    for sample, end_type in ((samples["triangle"], "up"), (samples["circle"], "cancel")):
        for phase, x, y, t, _ in iter_pointer_events(sample):
            board.feed(end_type if phase == "up" else phase, x, y, t)
        board.apply(board.recognizer.reset())
    assert [shape.symbol for shape in board.shapes] == ["▲"]
