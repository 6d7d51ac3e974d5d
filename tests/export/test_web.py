"""The web package in each browser."""

import gzip
import json
import shutil
from functools import partial

import pytest

from benchmarks.devices.firefox import launch_firefox
from benchmarks.devices.hosts import record_calls, run_in_python
from benchmarks.devices.web_page import launch_chromium, open_package_page, run_in_page
from gesture_early import Recognizer
from gesture_early.runtime.backends import get_bundled_model_path
from gesture_early.runtime.replay import iter_pointer_events
from gesture_early_export.host_verification import has_same_events
from gesture_early_export.onnx_quantization import round_kernels


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def parametrized_browser(request):
    launch, name = {"chromium": (launch_chromium, "chromium"), "firefox": (launch_firefox, "firefox-esr")}[
        request.param
    ]
    with launch(shutil.which(name) or pytest.skip(f"needs {name} on PATH")) as browser:
        yield browser


@pytest.fixture(scope="module")
def page(parametrized_browser, export_cached):
    with open_package_page(parametrized_browser, export_cached("web")) as page:
        yield page


def test_the_package_is_small_and_has_no_dependency(export_cached):
    package = export_cached("web", "bundled")
    assert sum(len(gzip.compress(path.read_bytes())) for path in package.iterdir()) < 300_000
    assert not [
        key for key in json.loads((package / "package.json").read_text()) if "dependencies" in key.lower()
    ]


def test_wasm_matches_the_golden(page, check_golden):
    check_golden(partial(run_in_page, page))


def test_labels_are_not_parsed_as_html(page, golden_model):
    assert tuple(page.evaluate("recognizer.labels")) == Recognizer(golden_model).labels
    assert page.evaluate("document.querySelector('footer').textContent").startswith('<b>"a"</b>')


def test_wasm_and_python_give_the_same_events(
    parametrized_browser, export_cached, samples, rounded_bundled_model
):
    idle_ms = Recognizer().idle_ms
    calls = [
        call for sample in samples.values() for call in record_calls(iter_pointer_events(sample), idle_ms)
    ]
    with open_package_page(parametrized_browser, export_cached("web", "bundled")) as page:
        actual = run_in_page(page, calls)
    expected = run_in_python(rounded_bundled_model, calls)
    assert sum(len(result.events) for result in expected) >= 20
    assert all(has_same_events(one.events, other.events) for one, other in zip(actual, expected, strict=True))


@pytest.fixture(scope="module")
def rounded_bundled_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("rounded") / "model.onnx"
    path.write_bytes(round_kernels(get_bundled_model_path().read_bytes()))
    return path


def test_options_and_bad_input(page, golden_model):
    threshold, *messages = page.evaluate("""async () => {
      const { Recognizer } = await import("./gesture-early.js");
      const bytes = await (await fetch("model.wasm")).arrayBuffer();
      const failure = (promise) => promise.then(() => "no error", (error) => error.message);
      return [
        (await Recognizer.load({ model: bytes, caution: 0.7 })).threshold,
        await failure(Recognizer.load({ model: bytes.slice(0, 5000) })),
        await failure(Recognizer.load({ model: bytes.slice(0, 8) })),
        await failure(Recognizer.load({ model: "missing.wasm" })),
        await failure(Recognizer.load({ model: "index.html" })),
        await failure(Recognizer.load({ scale: 0 })),
        await failure(Recognizer.load({ caution: 2 })),
        await failure(recognizer.feed("move", NaN, 0, 0)),
        await failure((async () => recognizer.attach(document.body, { pointerTypes: ["stylus"] }))()),
      ];
    }""")
    assert threshold == pytest.approx(Recognizer(golden_model, caution=0.7).manifest.threshold)
    causes = (
        "truncated",
        "not a wasm file from",
        "404",
        "sent an HTML page",
        "positive",
        "0 to 1",
        "finite",
        "stylus",
    )
    for cause, message in zip(causes, messages, strict=True):
        assert cause in message


def test_a_listener_may_reenter_the_recognizer(page):
    assert page.evaluate("""async () => {
      const instance = await recognizer.constructor.load({ caution: 0 });
      const received = [];
      instance.addEventListener("commit", () => instance.reset());
      for (const type of ["commit", "end"]) instance.addEventListener(type, () => received.push(type));
      instance.feed("down", 0, 0, 0);
      for (let i = 1; i < 200 && !received.length; i++)
        instance.feed("move", 9 * i, 40 * Math.sin(i / 3), 8 * i);
      return received;
    }""") == ["commit", "end"]


@pytest.mark.parametrize(
    ("interval", "size", "warning"),
    [(8, 9, None), (8000, 9, "microseconds"), (0.008, 9, "in seconds"), (8, 0.01, "0 to 1")],
)
def test_input_in_the_wrong_units_gets_one_warning(page, interval, size, warning):
    script = """async ([interval, size]) => {
      const [instance, { warn }, warnings] = [await recognizer.constructor.load(), console, []];
      console.warn = (text) => warnings.push(text);
      for (let i = 0; i < 60; i++) instance.feed(i % 20 ? "move" : "down", size * i, 0, interval * i);
      console.warn = warn;
      return warnings;
    }"""
    assert [warning in text for text in page.evaluate(script, [interval, size])] == [True] * bool(warning)


def test_the_package_loads_in_a_worker(page):
    assert (
        page.evaluate("""() => {
      const code = `import { Recognizer } from "${location.origin}/gesture-early.js";
        Recognizer.load().then(({ labels }) => postMessage(labels.length));`;
      const address = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
      const worker = new Worker(address, { type: "module" });
      return new Promise((resolve) => (worker.onmessage = worker.onerror = ({ data }) => resolve(data)));
    }""")
        == 3
    )


def test_iframe_timestamps_are_converted_to_the_page_clock(page):
    page.evaluate("""async () => {
      const { watchPointers } = await import("./pointers.js");
      const frame = document.body.appendChild(document.createElement("iframe"));
      frame.style.cssText = "position: fixed; inset: 0; width: 100%; height: 100%";
      frame.srcdoc = "<body style='height: 100vh'>";
      await new Promise((resolve) => (frame.onload = resolve));
      Object.assign(window, { fed: [], startTime: performance.now() });
      const logCall = (call, t) => fed.push({ call, t, now: performance.now() });
      const [feed, tick] = [(phase, x, y, t) => logCall(phase, t), (t) => logCall("tick", t)];
      watchPointers(frame.contentDocument.body, { idleMs: 100, feed, tick });
    }""")
    page.mouse.click(100, 100)
    page.wait_for_function("fed.at(-1)?.call === 'tick' && fed.some(({ call }) => call === 'up')")
    start_time, fed_calls = page.evaluate("(document.querySelector('iframe').remove(), [startTime, fed])")
    # No timestamp is in the future. The margin allows for browsers' reduced timer precision.
    assert fed_calls[0]["call"] == "down" and all(
        start_time - 20 < call["t"] < call["now"] + 20 for call in fed_calls
    )


def test_coalesced_moves_of_two_fingers_are_fed_in_time_order(page):
    fed_calls = page.evaluate("""async () => {
      const { watchPointers } = await import("./pointers.js");
      const [fed, element] = [[], document.querySelector("h1")];
      const feed = (phase, x, y, t, id) => fed.push(`${phase} ${id} ${x}`);
      const stop = watchPointers(element, { idleMs: 1e6, feed });
      const make = (type, pointerId, t, more) => Object.defineProperty(
        new PointerEvent(type, { pointerId, clientX: t, bubbles: true, ...more }), "timeStamp", { value: t });
      for (const id of [1, 2]) element.dispatchEvent(make("pointerdown", id, 0));
      for (const id of [1, 2]) {
        const parts = [4, 8].map((t) => make("pointermove", id, t));
        element.dispatchEvent(Object.assign(make("pointermove", id, 8), { getCoalescedEvents: () => parts }));
      }
      await new Promise(requestAnimationFrame);
      stop();
      element.dispatchEvent(make("pointerup", 1, 9));
      return fed;
    }""")
    assert fed_calls == ["down 1 0", "down 2 0", "move 1 4", "move 2 4", "move 1 8", "move 2 8"]
