import logging
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import gesture_early  # noqa: F401  # disables telemetry before any test module imports onnxruntime

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The directory of real recordings and edge cases beside the checkout."""
    directory = Path(__file__).resolve().parents[2] / "shared"
    if not directory.is_dir():
        pytest.skip("needs the recordings in ../shared")
    return directory


@pytest.fixture(autouse=True)
def reset_logger():
    """Restores the package's logger for caplog, since the command line replaces its handlers."""
    logger = logging.getLogger("gesture_early")
    logger.handlers, logger.propagate = [], True


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. Module-scoped, because Playwright occupies the event loop."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
