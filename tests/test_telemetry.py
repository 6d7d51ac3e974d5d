"""No gesture-early process lets ONNX Runtime store a device id or queue usage events."""

import os
import shutil
import subprocess
import sys

import pytest

NETWORK_NAMESPACE = ["unshare", "--map-root-user", "--net"]


def run_python(arguments, launcher=(), **variables):
    """Returns Python's stdout. The environment is minimal, since variables such as CI disable telemetry."""
    environment = {
        name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ
    }
    return subprocess.check_output(
        [*launcher, sys.executable, *arguments], env=environment | variables, text=True
    )


@pytest.mark.parametrize(
    "code",
    [
        "import gesture_early; gesture_early.Recognizer()",
        "import gesture_early_export, onnxruntime",
        "import gesture_early, os, sys; os.execl(sys.executable, sys.executable, '-c', 'import onnxruntime')",
    ],
)
def test_nothing_is_written_to_the_home_directory(tmp_path, code):
    if not shutil.which("unshare") or subprocess.run([*NETWORK_NAMESPACE, "true"]).returncode:
        pytest.skip("needs a network namespace, so that a failure uploads nothing")
    run_python(["-c", code], NETWORK_NAMESPACE, HOME=str(tmp_path))
    assert list(tmp_path.rglob("*")) == []


@pytest.mark.parametrize(
    ("variables", "expected"), [({}, ["disabled", "1"]), ({"ORT_DISABLE_TELEMETRY": "0"}, ["0"])]
)
def test_the_variable_is_set_and_the_api_is_called_unless_the_user_opts_in(variables, expected):
    code = """
import os, sys, unittest.mock
sys.modules["onnxruntime"] = unittest.mock.Mock(disable_telemetry_events=lambda: print("disabled"))
import gesture_early.runtime.backends.onnx_runtime
print(os.environ.get("ORT_DISABLE_TELEMETRY"))
"""
    assert run_python(["-c", code], **variables).split() == expected
