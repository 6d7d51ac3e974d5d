"""Creates .venv on first use, then runs the demo, the tests or the linters. Requires only Python.

python dev.py demo             train on the built-in gestures, export, and stream some through the result
python dev.py test [ARGS...]   run pytest, on several cores
python dev.py lint             run ruff, mypy and import-linter
python dev.py floors           test a wheel's base install with the minimum versions of its dependencies
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON_VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()

JOBS = {
    "demo": [
        ["gesture-early", "train"],
        ["gesture-early", "export", "--format", "tflite"],
        ["gesture-early", "run", "gesture-model/model.tflite", "examples/stream.jsonl"],
    ],
    # Distribute by file: a file's tests share trained models, and each process loads TensorFlow.
    "test": [["pytest", "--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile", *sys.argv[2:]]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
}
BASE_INSTALL_TEST_ARGUMENTS = [
    "tests/test_base_install.py",
    "tests/data/readers",
    "tests/runtime/test_live_input.py",
    "tests/release",
    "-k",
    "not (tflite or keras or golden or studio)",  # those need extras
]


def run_program(arguments: list[str], environment: Path = ENVIRONMENT) -> None:
    program = environment / ("Scripts" if os.name == "nt" else "bin") / arguments[0]
    if status := subprocess.run([program, *arguments[1:]], cwd=ROOT, check=False).returncode:
        sys.exit(status)


def find_python() -> str:
    if sysconfig.get_python_version() == PYTHON_VERSION:
        return sys.executable
    return shutil.which(f"python{PYTHON_VERSION}") or sys.exit(
        f"Run this with Python {PYTHON_VERSION}, the latest that TensorFlow and ONNX Runtime are built for."
    )


def make_environment(directory: Path, requirements: list[str]) -> None:
    subprocess.run([find_python(), "-m", "venv", "--clear", directory], cwd=ROOT, check=True)
    run_program(["pip", "install", "--quiet", *requirements], directory)


def ensure_environment() -> None:
    """Recreates .venv if pyproject.toml has changed since the last install."""
    stamp = (
        ENVIRONMENT / f"installed-{hashlib.sha256((ROOT / 'pyproject.toml').read_bytes()).hexdigest()[:16]}"
    )
    if not stamp.exists():
        print("Installing into .venv; the first time takes a few minutes.", file=sys.stderr)
        make_environment(ENVIRONMENT, ["--editable", ".[dev]"])
        stamp.touch()


def test_minimum_versions() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pinned_requirements = [
        re.sub(r">=([^,]+).*", r"==\1", requirement) for requirement in project["dependencies"]
    ]
    print("Testing with", *pinned_requirements, file=sys.stderr)
    with tempfile.TemporaryDirectory() as directory:
        make_environment(
            Path(directory), ["--no-compile", ".", *pinned_requirements, "hypothesis", "onnx", "pytest"]
        )
        # With no pythonpath, the tests import the installed wheel and not the checkout.
        run_program(
            ["pytest", "--quiet", "--override-ini=pythonpath=", *BASE_INSTALL_TEST_ARGUMENTS], Path(directory)
        )


if __name__ == "__main__":
    job = sys.argv[1] if len(sys.argv) > 1 else ""
    if job == "floors":
        test_minimum_versions()
    elif job in JOBS:
        ensure_environment()
        for step in JOBS[job]:
            run_program(step)
    else:
        sys.exit(__doc__)
