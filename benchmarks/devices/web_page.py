"""Opens an exported web package in a browser, for the browser benchmarks and tests."""

import json
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.devices.hosts import Call, Result
from gesture_early.runtime.events import Event

_RUN_CALLS_SCRIPT = """async (calls) => {
  // No call is awaited before the next, so this also checks that results keep the call order.
  const results = JSON.parse(calls).map(([name, rest]) => {
    const events = name === "threshold" ? ([recognizer.threshold] = rest) && [] : recognizer[name](...rest);
    const byLabel = new Map(recognizer.candidates.map(({ label, probability }) => [label, probability]));
    return Promise.all([events, byLabel.size ? recognizer.labels.map((label) => byLabel.get(label)) : []]);
  });
  return JSON.stringify(await Promise.all(results));
}"""


class _NoLogHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def launch_chromium(program: str | None = None) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program or shutil.which("chromium"))


@contextmanager
def serve_directory(directory: Path) -> Iterator[str]:
    """Serves `directory` over HTTP on loopback, and yields its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_NoLogHandler, directory=str(directory))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def open_package_page(browser: Browser, package: Path) -> Iterator[Page]:
    """Yields an exported package's example page, with touch enabled and `recognizer` loaded."""
    with serve_directory(package) as url:
        page = browser.new_page(has_touch=True, viewport={"width": 1000, "height": 800})
        try:
            page.goto(url)
            page.wait_for_function("window.recognizer", timeout=120_000)
            yield page
        finally:
            page.close()


def run_in_page(page: Page, calls: Iterable[Call]) -> list[Result]:
    """Runs `calls` on the page's `recognizer`, and returns one Result per call."""
    results = json.loads(page.evaluate(_RUN_CALLS_SCRIPT, json.dumps(list(calls))))
    return [Result([Event(**event) for event in events], probabilities) for events, probabilities in results]
