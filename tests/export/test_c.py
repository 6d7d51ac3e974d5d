"""The exported C package, built with users' toolchains."""

import json
import subprocess
from functools import partial

import pytest

from benchmarks.devices.hosts import ARM_CC, SANITISING_CC, build_c, run_in_python, run_program
from gesture_early import InputError, Recognizer
from gesture_early.api.export import export
from gesture_early.codegen import generator
from gesture_early.runtime.backends import open_backend
from gesture_early_export.golden import write_golden
from gesture_early_export.package_directory import write_package

STRICT_FLAGS = ("-Wall", "-Wextra", "-pedantic", "-Werror")


@pytest.fixture
def library(export_cached, require_programs):
    require_programs("cc")
    return export_cached("c")


def test_python_matches_the_golden(golden_model, golden, check_golden, tmp_path):
    check_golden(partial(run_in_python, golden_model))
    write_golden(open_backend(golden_model), tmp_path / "golden.json")
    written = json.loads((tmp_path / "golden.json").read_text())
    steps = [
        [
            value
            for case in document["cases"]
            for call in case["calls"]
            for step in call["steps"]
            for value in step
        ]
        for document in (written, golden)
    ]
    assert steps[0] == pytest.approx(steps[1], abs=1e-5)


def test_c_builds_with_no_warning_and_matches_the_golden(library, golden_model, check_golden, tmp_path):
    program = build_c(library, "replay.c", tmp_path / "replay", ["cc", *STRICT_FLAGS])
    check_golden(partial(run_program, [program], labels=Recognizer(golden_model).labels))


def test_c_matches_the_golden_on_arm(library, golden_model, check_golden, require_programs, tmp_path):
    require_programs("qemu-aarch64")
    program = build_c(library, "replay.c", tmp_path / "replay", ARM_CC)
    check_golden(partial(run_program, ["qemu-aarch64", program], labels=Recognizer(golden_model).labels))


def test_random_calls_are_clean_under_the_sanitisers(library, tmp_path):
    program = build_c(library, "fuzz.c", tmp_path / "fuzz", SANITISING_CC)
    events, _, _, _, commits, _ = subprocess.check_output([program, "100000"], text=True).split()
    assert int(events) == 100_000 and int(commits) > 1000


def test_cmake_builds_a_library_with_no_heap_or_global_state(
    library, golden_model, require_programs, tmp_path
):
    require_programs("cmake", "nm", "c++")
    for arguments in (["-S", library, "-B", tmp_path], ["--build", tmp_path]):
        subprocess.run(["cmake", *arguments], check=True, capture_output=True)
    stdout = subprocess.check_output([tmp_path / "example"]).decode()
    assert all(f": {label}\n" in stdout for label in Recognizer(golden_model).labels)

    table = subprocess.check_output(["nm", "--format=sysv", tmp_path / "libgesture_early.a"], text=True)
    symbols = [[cell.strip() for cell in line.split("|")] for line in table.splitlines() if "|" in line]
    assert not {"malloc", "calloc", "realloc", "free", "fopen"} & {name for name, *_ in symbols}
    assert all(section.startswith((".text", ".rodata", ".data.rel.ro", "*UND*")) for *_, section in symbols)
    assert all(name.startswith("ge_") for name, _, kind, *_ in symbols if kind in "TDR")

    (tmp_path / "app.cpp").write_text("""#include "gesture_early.h"
        GeRecognizer r;
        int main() { ge_init(&r, [](const GeEvent *, void *) {}, nullptr); return !ge_tick(&r, 0); }
    """)
    command = ["c++", *STRICT_FLAGS, f"-I{library}", "app.cpp", "libgesture_early.a", "-o", "app"]
    subprocess.run(command, cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "app"], check=True)


def test_c_that_differs_from_onnx_is_not_written(golden_model, tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "_PRELUDE", generator._PRELUDE + "#define tanhf(a) (a)\n")
    with pytest.raises(InputError, match="same output as the ONNX file"):
        export(golden_model, "c", tmp_path / "c")
    assert not (tmp_path / "c").exists()


def test_a_directory_is_updated_only_if_it_is_a_previous_export(tmp_path):
    files = {"README.md": b"new", "src/own.h": b"new"}
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match=r"would replace README\.md"):
        write_package(files, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["README.md"]
    (tmp_path / "README.md").rename(tmp_path / "notes.md")
    for content in (b"old", b"new"):
        write_package(dict.fromkeys(files, content), tmp_path)
    assert [(tmp_path / name).read_text() for name in (*files, "notes.md")] == ["new", "new", "mine"]
