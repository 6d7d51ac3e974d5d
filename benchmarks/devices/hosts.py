"""Builds the exported C and Java into driver programs, and runs the same calls on them and on Python.

A driver reads one call per line, such as "feed 1 12.5 3 16 0", with the phase as its index. For each call, it
prints its events' fields as in gesture_early_queue.h, then "|", then the candidates' probabilities.
"""

import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gesture_early.codegen.compiler import OPTIMIZATION_FLAGS, ZIG_CC
from gesture_early.codegen.host import decode_events
from gesture_early.data.pointer_events import PHASES
from gesture_early.runtime.backends import open_backend
from gesture_early.runtime.events import Event
from gesture_early.runtime.replay import PointerEvent, feed_events
from gesture_early.runtime.session import Session

DRIVERS = Path(__file__).parent / "drivers"
ARM_CC = (*ZIG_CC, "--target=aarch64-linux-musl")
SANITISING_CC = ("cc", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")

Call = tuple[str, Sequence[Any]]
"""(method, arguments). The method is "feed", "tick", "reset" or "threshold", which must follow a reset."""
Command = Sequence[str | Path]


class Result(NamedTuple):
    events: list[Event]
    probabilities: list[float]
    """In label order, or empty if there are no candidates."""


class _CallRecorder:
    def __init__(self, idle_ms: float) -> None:
        self.idle_ms = idle_ms
        self.calls: list[Call] = []

    def __getattr__(self, name: str) -> Any:
        def record_call(*arguments: Any) -> list[Event]:
            self.calls.append((name, arguments))
            return []

        return record_call


def record_calls(inputs: Iterable[PointerEvent], idle_ms: float) -> list[Call]:
    """Returns the calls that `gesture-early run` makes to replay `inputs`."""
    recorder = _CallRecorder(idle_ms)
    list(feed_events(recorder, inputs))
    return recorder.calls


def run_in_python(model: Path | None, calls: Iterable[Call]) -> list[Result]:
    """Runs `calls` on a Python session of `model` (None: the bundled one). Returns one Result per call."""
    backend = open_backend(model)
    session, results = Session(backend, backend.manifest), []
    for name, arguments in calls:
        if name == "threshold":
            session = Session(backend, replace(backend.manifest, threshold=arguments[0]))
        events = [] if name == "threshold" else getattr(session, name)(*arguments)
        probability_by_label = dict(session.candidates)
        results.append(
            Result(
                events,
                [probability_by_label[label] for label in backend.manifest.labels if probability_by_label],
            )
        )
    return results


def run_program(command: Command, calls: Iterable[Call], labels: Sequence[str]) -> list[Result]:
    """Pipes `calls` to the driver program `command`, and returns one Result per call."""
    token_lines = (
        [name, *(PHASES.index(value) if value in PHASES else value for value in arguments)]
        for name, arguments in calls
    )
    script = "".join(" ".join(map(str, line)) + "\n" for line in token_lines)
    results = []
    for line in subprocess.check_output(command, input=script, text=True).splitlines():
        fields, probabilities = ([*map(float, part.split())] for part in line.split("|"))
        results.append(Result(decode_events(fields, labels), probabilities))
    return results


def build_c(library: Path, driver: str, program: Path, compiler: Sequence[str] = ("cc",)) -> Path:
    """Compiles `driver`, a C file in DRIVERS, with the C export in `library`. Returns `program`."""
    sources = [*library.glob("gesture_early*.c"), DRIVERS / driver]
    command: list[str | Path] = [
        *compiler,
        *OPTIMIZATION_FLAGS,
        f"-I{library}",
        *sources,
        "-lm",
        "-o",
        program,
    ]
    subprocess.run(command, check=True)
    return program


def compile_java(module: Path, classes: Path, android_jar: Path) -> None:
    """Compiles an Android export's library as Java 8, against only `android_jar`."""
    strict_flags = ["-source", "8", "-target", "8", "-Xlint:all,-options", "-Werror", "-bootclasspath"]
    subprocess.run(["javac", *strict_flags, android_jar, "-d", classes, *module.rglob("*.java")], check=True)


def build_jvm(module: Path, build_directory: Path, android_jar: Path | None) -> Command:
    """Builds an Android export for the desktop JVM with its CMake file, and returns the command to run."""
    jdk = Path(shutil.which("javac") or "javac").resolve().parents[1]
    includes = " ".join(f"-I{header.parent}" for header in (jdk / "include").rglob("jni*.h"))
    configure = [f"-S{module / 'src/main/cpp'}", f"-B{build_directory}", f"-DCMAKE_C_FLAGS={includes}"]
    for arguments in (configure, ["--build", str(build_directory)]):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    sources = list(DRIVERS.rglob("*.java"))
    if android_jar:
        compile_java(module, build_directory, android_jar)
    else:
        sources += module.rglob("*.java")
    subprocess.run(["javac", "-cp", build_directory, "-d", build_directory, *sources], check=True)
    return [
        "java",
        "-Xcheck:jni",
        "-cp",
        build_directory,
        f"-Djava.library.path={build_directory}",
        "gesture.early.Replay",
    ]
