"""Only whoever has the printed address can read or change the studio's data."""

import stat
import sys
import time
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.studio.browsing import CORNER, add_gesture, draw_gesture

SAMPLE = {"label": "swipe", "strokes": [[[0, 0, 0], [90, 0, 90]]]}


def test_requests_without_the_token_are_rejected(start_studio):
    studio = start_studio()
    file = studio.fetch_json("ink/add", SAMPLE)
    requests = {"overview": None, "download": None, "ink/list": {"count": 1}, "ink/delete": {"file": file}}
    for authorization in ("", "Bearer ", "Bearer é", f"Bearer {studio.token[:-1]}"):
        for path, body in requests.items():
            assert studio.send_request(f"/api/{path}", body, {"Authorization": authorization})[0] == 401
    assert studio.get_sample_counts() == {"swipe": 1}


def test_static_path_that_starts_like_the_api_prefix_needs_no_token(start_studio):
    assert start_studio().send_request("/api.js", None, {"Authorization": ""})[0] == 404


@pytest.mark.skipif(sys.platform != "linux", reason="uses file modes and a shell script")
def test_the_browser_is_opened_through_a_private_file(start_studio, page, monkeypatch, tmp_path):
    fake_browser, argument_file = tmp_path / "xdg-open", tmp_path / "xdg-open.arguments"
    fake_browser.write_text('#!/bin/sh\nprintf %s "$*" > "$0.part" && mv "$0.part" "$0.arguments"\n')
    fake_browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(fake_browser))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    studio = start_studio("--open")
    deadline = time.monotonic() + 60
    while not argument_file.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    uri = argument_file.read_text()
    assert studio.token not in uri
    for directory in (Path.from_uri(uri).parent, studio.directory):
        assert stat.S_IMODE(directory.stat().st_mode) == 0o700
    page.goto(uri)
    expect(page.locator("#model-name")).to_contain_text("The bundled model")
    assert studio.token not in page.url and page.context.cookies() == []


def test_drawing_is_queued_until_another_tab_stores_new_token(start_studio, page):
    studio = start_studio()
    page.goto(f"{studio.url}#record")
    page.reload()
    add_gesture(page, "corner")
    studio.kill_process()
    restarted = start_studio(studio.port_option)
    assert restarted.token != studio.token
    draw_gesture(page, CORNER)
    expect(page.locator("#samples .unsaved")).to_have_count(1)
    expect(page.locator("#unauthorized")).to_be_visible()

    second_tab = page.context.new_page()
    second_tab.goto(restarted.url)
    expect(page.locator("#samples li:not(.unsaved)")).to_have_count(1)
    expect(page.locator("#unauthorized")).to_be_hidden()
    second_tab.goto(urljoin(restarted.url, "/"))
    expect(second_tab.locator("#model-name")).to_contain_text("The bundled model")
    assert restarted.get_sample_counts() == {"corner": 1}
