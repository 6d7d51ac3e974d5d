"""Playwright helpers that drive the studio's page with real touch events."""

import numpy as np
from playwright.sync_api import expect

PATH_FRACTIONS = np.linspace(0, 1, 16)
CORNER = [np.interp(PATH_FRACTIONS, [0, 0.5, 1], [-70 - 70j, -70 + 70j, 70 + 70j])]
PINCH = [(110 - 90 * PATH_FRACTIONS) * side for side in (1 - 0.5j, -1 + 0.5j)]
WAVE = [120 * (PATH_FRACTIONS - 0.5) + 30j * np.sin(7 * PATH_FRACTIONS)]
SPIRAL_FRACTIONS = np.linspace(0, 1, 40)
SPIRAL = [(12 + 85 * SPIRAL_FRACTIONS) * np.exp(15j * SPIRAL_FRACTIONS)]
DOT = [np.zeros(1)]


def draw_gesture(page, fingers, size=1.0, selector=".pad:visible"):
    """Draws `fingers` (one array of x + iy pixel offsets from the pad's center each), scaled by `size`."""
    pad = page.locator(selector)
    pad.evaluate("pad => pad.scrollIntoView({block: 'center'})")
    box = pad.bounding_box()
    center = complex(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    devtools = page.context.new_cdp_session(page)
    for index, positions in enumerate(center + size * np.transpose(fingers)):
        points = [
            {"x": position.real, "y": position.imag, "id": finger}
            for finger, position in enumerate(positions)
        ]
        event_type = "touchMove" if index else "touchStart"
        devtools.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def add_gesture(page, label):
    page.get_by_label("New gesture").fill(label)
    page.get_by_role("button", name="Add").click()
    expect(page.locator("#samples-title")).to_have_text(label)


def record_samples(page, fingers, sizes):
    """Draws `fingers` once per scale in `sizes`, and waits for each sample to be saved."""
    for count, size in enumerate(sizes, 1):
        draw_gesture(page, fingers, size)
        expect(page.locator("#samples li:not(.unsaved)")).to_have_count(count)


def assert_recognised(page, fingers, label, size=1.0):
    draw_gesture(page, fingers, size)
    expect(page.locator("#prediction:is(.confirmed, .revised) #prediction-label")).to_have_text(label)
    expect(page.locator(".callout bdi").last).to_have_text(label)
    expect(page.locator("#try-pad circle.commit")).to_have_count(1)


def assert_no_horizontal_overflow(page):
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def select_gesture(page, label):
    page.locator("#gestures").get_by_role("button", name=label).click()
