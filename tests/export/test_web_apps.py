"""The web package in real apps, installed with the command in its README."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from benchmarks.devices.web_page import serve_directory
from gesture_early import Recognizer
from gesture_early.api.export import export

MAIN_SOURCE = """import { Recognizer, type End } from "gesture-early-model";

const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
const fromWorker = new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
const recognizer = await Recognizer.load();
recognizer.addEventListener("end", ({ detail }: { detail: End }) => console.log(detail.outcome, detail.late));
recognizer.attach(document.body, { pointerTypes: ["pen", "mouse"] });
Object.assign(window, { labels: [recognizer.labels, await fromWorker] });
"""
WORKER_SOURCE = """import { Recognizer } from "gesture-early-model";

Recognizer.load().then(({ labels }) => postMessage(labels));
"""
TYPESCRIPT_OPTIONS = {
    "strict": True,
    "noEmit": True,
    "target": "es2022",
    "module": "esnext",
    "moduleResolution": "bundler",
}


def run_command(app, *command):
    """Runs `command` in the directory `app`, asserts that it succeeds, and returns its stderr."""
    result = subprocess.run(command, cwd=app, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stderr


@pytest.fixture(scope="module")
def app(export_cached, require_programs, tmp_path_factory):
    """An app directory. The package is outside it, which is the harder case for Vite."""
    require_programs("npm")
    app = tmp_path_factory.mktemp("project") / "app"
    shutil.copytree(export_cached("web", "bundled"), app.parent / "web")
    app.mkdir()
    files = {
        "package.json": json.dumps({"private": True, "type": "module"}),
        "tsconfig.json": json.dumps({"compilerOptions": TYPESCRIPT_OPTIONS, "files": ["main.ts"]}),
        ".npmrc": "audit=false\nfund=false\nprefer-offline=true\n",
        "index.html": '<!doctype html><body><script type="module" src="./main.ts"></script>',
        "main.ts": MAIN_SOURCE,
        "worker.js": WORKER_SOURCE,
    }
    for name, text in files.items():
        (app / name).write_text(text)
    run_command(app, "npm", "install", "--save-dev", "vite@8", "typescript@7", "esbuild@0.28")
    (install,) = re.findall(r"^npm install .*", (app.parent / "web/README.md").read_text(), re.MULTILINE)
    run_command(app, *install.replace("PATH/TO/THIS/DIRECTORY", "../web").split())
    run_command(app, "npm", "install")
    run_command(app, "npm", "ci")
    return app


@contextmanager
def start_vite_server(app):
    script = """const server = await (await import("vite")).createServer({ logLevel: "silent" });
      await server.listen();
      console.log(server.resolvedUrls.local[0]);"""
    command = ["node", "--input-type=module", "--eval", script]
    with subprocess.Popen(command, cwd=app, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def read_labels(browser, url):
    """Opens the app at `url`, and returns the labels that its page and its worker both loaded."""
    with browser.new_page() as page:
        page.goto(url)
        in_page, in_worker = page.wait_for_function("window.labels", timeout=120_000).json_value()
    assert in_page == in_worker
    return tuple(in_page)


def test_vite_serves_and_builds_the_package_before_and_after_a_reexport(app, browser, golden_model):
    run_command(app, "npx", "tsc")
    for model in (None, golden_model):
        if model:
            export(model, "web", app.parent / "web")
            run_command(app, "npm", "ci")
        with start_vite_server(app) as url:
            assert read_labels(browser, url) == Recognizer(model).labels
        run_command(app, "npx", "vite", "build")
        with serve_directory(app / "dist") as url:
            assert read_labels(browser, url) == Recognizer(model).labels


def test_esbuild_bundles_the_package_with_no_configuration(app, browser):
    for source, *options in (["main.ts", "--format=esm"], ["worker.js"]):
        assert not run_command(
            app, "npx", "esbuild", source, "--bundle", "--outdir=out", "--log-level=warning", *options
        )
    (app / "out/index.html").write_text('<!doctype html><body><script type="module" src="main.js"></script>')
    with serve_directory(app / "out") as url:
        assert len(read_labels(browser, url)) >= 3
