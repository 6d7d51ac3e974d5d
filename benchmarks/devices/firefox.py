"""Drives a stock Firefox through WebDriver BiDi, implementing the subset of Playwright's API that tests use.

Playwright itself needs its own build of Firefox, or a newer one than Debian's.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from websockets.sync.client import ClientConnection, connect

_TIMEOUT_S = 120


class Firefox:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket, self._request_ids = socket, count()
        self.send("session.new", capabilities={})

    def send(self, method: str, **parameters: Any) -> Any:
        """Sends a BiDi command and returns its result. Raises RuntimeError if it fails."""
        self._socket.send(json.dumps({"id": next(self._request_ids), "method": method, "params": parameters}))
        response = json.loads(self._socket.recv(_TIMEOUT_S))
        if response["type"] != "success":
            raise RuntimeError(f"{method}: {response}")
        return response["result"]

    def new_page(self, **_emulation: Any) -> Page:
        return Page(self)


class Page:
    def __init__(self, firefox: Firefox) -> None:
        self._send_command = firefox.send
        self._context = self._send_command("browsingContext.create", type="window")["context"]
        self.mouse = self

    def goto(self, address: str) -> None:
        self._send_command("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def evaluate(self, script: str, argument: Any = None) -> Any:
        """Evaluates `script`, a JavaScript expression or a function of `argument`, and returns its value."""
        call = f"((value) => typeof value === 'function' ? value({json.dumps(argument)}) : value)({script})"
        expression = f"Promise.resolve({call}).then((value) => JSON.stringify(value ?? null))"
        response = self._send_command(
            "script.evaluate", expression=expression, target={"context": self._context}, awaitPromise=True
        )
        if response["type"] != "success":
            raise RuntimeError(response["exceptionDetails"]["text"])
        return json.loads(response["result"]["value"])

    def wait_for_function(self, condition: str, timeout: float = 1000 * _TIMEOUT_S) -> None:
        deadline = time.monotonic() + timeout / 1000
        while not self.evaluate(f"Boolean({condition})"):
            if time.monotonic() > deadline:
                raise TimeoutError(condition)
            time.sleep(0.05)

    def click(self, x: int, y: int) -> None:
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {
            "type": "pointer",
            "id": "mouse",
            "actions": [{"type": "pointerMove", "x": x, "y": y}, *presses],
        }
        self._send_command("input.performActions", context=self._context, actions=[mouse])

    def close(self) -> None:
        self._send_command("browsingContext.close", context=self._context)


@contextmanager
def launch_firefox(program: str) -> Iterator[Firefox]:
    """Runs the executable `program` headless with a temporary profile, and yields a client for it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                url = next(line.split()[-1] for line in process.stderr or () if "BiDi listening" in line)
                with connect(f"{url}/session", max_size=None, proxy=None) as socket:
                    yield Firefox(socket)
            finally:
                process.terminate()
