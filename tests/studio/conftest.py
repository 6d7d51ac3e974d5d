import json
import subprocess
import sys
import time
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

TIMEOUT_MS = 60_000


class Studio:
    """A real `gesture-early studio` process."""

    def __init__(self, project_directory, options, launcher):
        self.directory = project_directory
        command = [sys.executable, *launcher, "studio", project_directory, "--port=0", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:")
        self.token = parse_qs(urlsplit(self.url).query).get("token", [""])[0]
        self.port_option = f"--port={urlsplit(self.url).port}"

    def send_request(self, path, body=None, headers=None):
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=120)
        try:
            content = None if body is None else json.dumps(body)
            method = "GET" if body is None else "POST"
            default_headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.token}"}
            connection.request(method, path, content, default_headers | (headers or {}))
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def fetch_json(self, path, body=None):
        status, content = self.send_request(f"/api/{path}", body)
        assert status == 200, content
        return json.loads(content)

    def fetch_error(self, path, body=None):
        status, content = self.send_request(f"/api/{path}", body)
        assert status == 400, content
        return json.loads(content)["error"]

    def get_sample_counts(self):
        return {gesture["label"]: gesture["count"] for gesture in self.fetch_json("overview")["gestures"]}

    def wait_for_job(self, *stages):
        while (job := self.fetch_json("job"))["stage"] not in (*stages, "done", "failed", "stopped"):
            time.sleep(0.1)
        return job

    def kill_process(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture
def project_directory(tmp_path):
    return tmp_path / "my studio"


@pytest.fixture
def start_studio(project_directory):
    """Returns a function that starts a studio on `project_directory`, after running the code `prelude`."""
    studios = []

    def start_process(*options, prelude=""):
        launcher = ["-c", f"{prelude}\nfrom gesture_early_cli.main import main\nmain()"]
        studios.append(Studio(project_directory, options, launcher))
        return studios[-1]

    yield start_process
    for studio in studios:
        studio.kill_process()


@pytest.fixture
def page(browser):
    """A phone-sized page. Fails the test on a script error, a native dialog or an external request."""
    context = browser.new_context(viewport={"width": 390, "height": 780}, has_touch=True, is_mobile=True)
    context.set_default_timeout(TIMEOUT_MS)
    expect.set_options(timeout=TIMEOUT_MS)
    page, violations = context.new_page(), []
    page.on("pageerror", violations.append)
    page.on("dialog", violations.append)
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("http://127.0.0.1:", "blob:", "file:")) or violations.append(request)
        ),
    )
    yield page
    context.close()
    assert violations == []
