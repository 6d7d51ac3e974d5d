"""Checks that a model's ONNX and TFLite files give the same events on 64-bit Arm, under qemu-user.

This shows correctness, not speed. It needs Debian with qemu-user, and keeps Debian's arm64 Python and the
aarch64 wheels in benchmarks/cache/arm. Nothing is installed on the system.

python -m benchmarks.devices.arm_check MODEL_DIRECTORY STREAMS [--recordings N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.devices import debian
from gesture_early import Event
from gesture_early.data.readers import read_recordings
from gesture_early.data.writer import write_recordings
from gesture_early.evaluation.profiling.report import find_model_files
from gesture_early_export.host_verification import has_same_events

ROOT = Path(__file__).resolve().parents[2]
CACHE = debian.CACHE / "arm"
CORTEX_A76 = "processor: {}\nCPU implementer: 0x41\nCPU architecture: 8\nCPU part: 0xd0b\n\n"


def unpack_python() -> Path:
    """Unpacks Debian's arm64 Python and returns its root directory."""
    command = ["install", "--download-only", "--no-install-recommends", "python3", "libstdc++6"]
    root = debian.unpack_packages(CACHE / "root", command, architecture="arm64")
    # qemu would expose the host's x86 cpuinfo, which crashes ONNX Runtime on import.
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc" / "cpuinfo").write_text("".join(map(CORTEX_A76.format, range(os.cpu_count() or 1))))
    return root


def install_wheels(python: list[Any]) -> Path:
    """Installs aarch64 wheels of the locally installed versions, and returns their directory."""
    site_directory = CACHE / "site"
    if not site_directory.exists():
        python_version = subprocess.check_output([*python, "--version"], text=True).split()[1]
        platforms = [f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 37)]
        names = ("numpy", "onnxruntime", "ai-edge-litert", "click")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--no-compile"]
        target = [
            f"--python-version={python_version}",
            "--platform=manylinux2014_aarch64",
            *platforms,
            f"--target={site_directory}",
        ]
        subprocess.run([*pip, *target, *(f"{name}=={version(name)}" for name in names)], check=True)
    return site_directory


def collect_events(python: list[Any], model: Path, streams: Path, environment: dict[str, str]) -> list[Event]:
    """Runs `gesture-early run` with the interpreter command `python`, and parses its events."""
    command = [*python, "-m", "gesture_early_cli", "run", model, streams]
    rows = map(json.loads, subprocess.check_output(command, env=os.environ | environment).splitlines())
    return [Event(**{name: row[name] for name in row.keys() - {"recording"}}) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("streams", type=Path)
    parser.add_argument("--recordings", type=int, default=20)
    arguments = parser.parse_args()
    root = unpack_python()
    python: list[Any] = ["qemu-aarch64", "-cpu", "cortex-a76", "-L", root, root / "usr/bin/python3"]
    search_path = {"PYTHONPATH": os.pathsep.join(map(str, (install_wheels(python), ROOT, ROOT / "cli")))}
    machine = subprocess.check_output(
        [*python, "-c", "import os; print(os.uname().machine)"], text=True
    ).strip()
    all_match = True
    with tempfile.TemporaryDirectory() as directory:
        streams = Path(directory, "streams.jsonl")
        write_recordings(streams, read_recordings([arguments.streams])[: arguments.recordings])
        for model in find_model_files(arguments.model)[0]:
            expected = collect_events([sys.executable], model, streams, {})
            if not expected:
                sys.exit(f"{model} gives no events on these streams, so there is nothing to compare")
            same = has_same_events(expected, collect_events(python, model, streams, search_path))
            print(
                f"{model.name}: {len(expected):,} events, {'the same' if same else 'different'} on {machine}"
            )
            all_match &= same
    sys.exit(not all_match)


if __name__ == "__main__":
    main()
