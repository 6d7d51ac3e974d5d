"""Measures a web package's size, and its step latency and load time in Chromium.

python -m benchmarks.devices.browser_step MODEL MODEL/web
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser

from benchmarks.devices.web_page import launch_chromium, open_package_page, serve_directory
from gesture_early import Recognizer

MEASUREMENT_COUNT, STEPS_PER_MEASUREMENT, LOAD_COUNT = 100, 40, 5

# From the first request to the first step's result, as the example page does it.
_LOAD_TIME_SCRIPT = """async () => {
  const startTime = performance.now();
  const { Recognizer } = await import("./gesture-early.js");
  await (await Recognizer.load()).feed("down", 0, 0, 0);
  return performance.now() - startTime;
}"""

# performance.now() has 0.1 ms resolution, so each measurement spans several one-step `feed` calls.
_STEP_TIME_SCRIPT = """async ([stepLength, measurementCount, stepsPerMeasurement]) => {
  const times = [];
  let [x, y, t] = [0, 0, 0];
  await recognizer.feed("down", x, y, t);
  for (let measurement = 0; measurement < measurementCount; measurement++) {
    const startTime = performance.now();
    for (let i = 0; i < stepsPerMeasurement; i++) {
      const heading = 3 * Math.sin(t / 200);
      [x, y, t] = [x + stepLength * Math.cos(heading), y + stepLength * Math.sin(heading), t + 8];
      await recognizer.feed("move", x, y, t);
    }
    times.push((performance.now() - startTime) / stepsPerMeasurement);
  }
  await recognizer.reset();
  return times;
}"""


def measure_load_ms(browser: Browser, package: Path) -> float:
    """Returns the milliseconds to the first step's result, in an uncached page served from localhost."""
    with serve_directory(package) as url, browser.new_page() as page:
        page.route(url, lambda route: route.fulfill(body="<!doctype html>", content_type="text/html"))
        page.goto(url)
        page.unroute(url)
        return float(page.evaluate(_LOAD_TIME_SCRIPT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model that the package holds")
    parser.add_argument("package", type=Path)
    arguments = parser.parse_args()
    package, step_length = arguments.package, Recognizer(arguments.model).manifest.step_length
    gzipped_bytes = sum(len(gzip.compress(path.read_bytes())) for path in package.iterdir() if path.is_file())
    print(f"The package's own files are {gzipped_bytes / 1000:.0f} KB gzipped.")
    with launch_chromium() as browser, open_package_page(browser, package) as page:
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def get_cpu_time_us() -> float:
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return next(1e6 * metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        print(f"Chromium {browser.version}. On a busy machine, only the CPU time means anything.")
        for rate in (1, 4):
            devtools.send("Emulation.setCPUThrottlingRate", {"rate": rate})
            start_time = get_cpu_time_us()
            times = page.evaluate(_STEP_TIME_SCRIPT, [step_length, MEASUREMENT_COUNT, STEPS_PER_MEASUREMENT])
            cpu_us = (get_cpu_time_us() - start_time) / (MEASUREMENT_COUNT * STEPS_PER_MEASUREMENT)
            median, p90 = 1000 * np.percentile(times, [50, 90])
            print(
                f"Throttle {rate}: median {median:.0f} µs, p90 {p90:.0f} µs, mean CPU time {cpu_us:.0f} µs",
                flush=True,
            )
        devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
        print(f"Ready in {np.median([measure_load_ms(browser, package) for _ in range(LOAD_COUNT)]):.0f} ms.")


if __name__ == "__main__":
    main()
