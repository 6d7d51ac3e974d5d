"""`export`, `run` and `bench`, on a small model."""

import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from gesture_early import Event, InputError, Recognizer
from gesture_early.runtime.manifest import Manifest
from gesture_early_cli.main import main
from gesture_early_export.host_verification import has_same_events

STROKE = [[3.0 * i, 40.0 * (i // 15 % 2) + i, 10.0 * i] for i in range(60)]
WITHOUT_TENSORFLOW = (
    "import sys; sys.modules['tensorflow'] = None; from gesture_early_cli.main import main; main()"
)


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def run_without_tensorflow(*arguments, **options):
    command = [sys.executable, "-c", WITHOUT_TENSORFLOW, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@pytest.fixture
def recordings_path(tmp_path):
    path = tmp_path / "ink.jsonl"
    path.write_text(2 * (json.dumps({"label": "location", "strokes": [STROKE]}) + "\n"))
    return path


def test_export_defaults_and_the_cost_of_quantising(model_directory, recordings_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gesture-model").mkdir()
    shutil.copy(model_directory / "model.keras", "gesture-model")
    result = run_cli("export", "--format=tflite", "--quantize=int8", "--data", recordings_path, "--caution=1")
    assert "checked against Keras" in result.stdout and "What quantising cost" in result.stdout
    assert "F 91.0 at NDToD 55.0" in result.stdout
    assert Recognizer("gesture-model/model-caution-1-int8.tflite").manifest.threshold == 0.999


@pytest.mark.parametrize("format", ["onnx", "tflite"])
def test_an_exported_file_is_reexported_with_another_caution(
    model_directory, recordings_path, tmp_path, format
):
    source, out = model_directory / f"model.{format}", tmp_path / f"eager.{format}"
    assert run_cli("export", source, "--format", format, "--caution=0", "--out", out).exit_code == 0
    assert (
        run_cli("run", out, recordings_path).stdout
        == run_cli("run", source, recordings_path, "--caution=0").stdout
        != ""
    )
    assert run_cli("run", out, recordings_path, "--caution=1").stdout == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("export model.onnx --format tflite", "give the model directory"),
        ("export model.onnx --format onnx --quantize int8", "can't be quantised"),
        ("export . --format onnx --out model.keras", "must end in .onnx"),
        ("export . --format c --out model.onnx", "must be a directory for --format c, got the file"),
        ("export model.tflite --format c", "give the model directory"),
        ("run model.tflite - --compiled", "C is generated from ONNX"),
        ("run . - --y-up", "don't apply"),
        ("export . --format web --golden model.keras", "must end in .json"),
        ("export nowhere --format onnx", "no such model"),
        ("run . - other.jsonl", "can't be mixed"),
        ("run . - --scale nan", "positive number"),
        ("run . - --caution 2", "from 0 to 1"),
        ("bench model.keras", "give its folder"),
    ],
)
def test_invalid_arguments_change_no_file(model_directory, monkeypatch, arguments, message):
    monkeypatch.chdir(model_directory)
    before = {path: path.read_bytes() for path in model_directory.iterdir()}
    result = run_cli(*arguments.split())
    assert result.exit_code and message in result.stderr
    assert {path: path.read_bytes() for path in model_directory.iterdir()} == before


def test_packages_need_no_tensorflow(model_directory, tmp_path):
    arguments = "--format=c", "--quantize=int8", "--caution=1", "--golden", tmp_path / "golden.json"
    result = run_without_tensorflow("export", model_directory, *arguments, "--out", tmp_path / "c")
    assert result.returncode == 0 and "rounded to int8" in result.stdout
    code = (tmp_path / "c" / "gesture_early_model.c").read_text()
    assert "ge_add_int8_product" in code and ".threshold = 0.999," in code
    assert json.loads((tmp_path / "golden.json").read_text())["cases"][0]["threshold"] == 0.999
    assert "'train' extra" in run_without_tensorflow("export", model_directory, "--format=tflite").stderr


def test_the_bundled_model_exports_to_the_working_directory_with_its_manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_cli("export", "bundled", "--format=tflite", "--caution=0.8").exit_code == 0
    manifest = Manifest.from_json((tmp_path / "bundled.tflite.json").read_text(), "")
    assert manifest == Recognizer("bundled.tflite").manifest
    assert (manifest.labels, manifest.caution) == (Recognizer().labels, 0.8)


@pytest.mark.parametrize("name", ["model.onnx", "model.onnx.json", "golden.json"])
def test_another_kind_of_file_is_not_replaced(model_directory, tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    result = run_cli(
        "export",
        model_directory / "model.onnx",
        "--format=onnx",
        "--out",
        tmp_path,
        "--golden",
        tmp_path / "golden.json",
    )
    assert result.exit_code and "was not replaced" in result.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, '{"mine": 1}')]


def test_run_compiled_prints_the_same_events(golden_model, recordings_path):
    interpreted, compiled = (
        [
            Event(**{key: value for key, value in json.loads(line).items() if key != "recording"})
            for line in run_cli(
                "run", golden_model, recordings_path, "--caution=0", "--scale=2", *flag
            ).stdout.splitlines()
        ]
        for flag in ([], ["--compiled"])
    )
    assert interpreted and has_same_events(interpreted, compiled)


def test_bench_compiled(golden_model):
    (result,) = json.loads(run_cli("bench", golden_model, "--compiled", "--json", "--strokes=4").stdout)[
        "models"
    ]
    assert result["runtime"] == "compiled C" and result["steps"] > 4 * 20


def test_export_from_python_returns_the_output_path(model_directory, tmp_path):
    from gesture_early.api.export import export

    written = export(str(model_directory / "model.onnx"), "onnx", tmp_path, caution=1)
    assert written == tmp_path / "model.onnx" and Recognizer(written).manifest.threshold == 0.999
    with pytest.raises(InputError, match="format must be one of onnx, tflite"):
        export(model_directory, "coreml")


def test_run_numbers_recordings_and_scales(model_directory, recordings_path, tmp_path):
    stdout = run_cli("run", model_directory, recordings_path).stdout
    events = list(map(json.loads, stdout.splitlines()))
    first, second = (
        [event | {"recording": 0} for event in events if event["recording"] == i] for i in (0, 1)
    )
    assert first == second and [event["type"] for event in first[:2]] == ["commit", "end"]
    small = tmp_path / "small.jsonl"
    small.write_text(2 * (json.dumps({"strokes": [[[x / 4, y / 4, t] for x, y, t in STROKE]]}) + "\n"))
    assert run_cli("run", model_directory, small, "--scale=4").stdout == stdout


def test_stdin_and_a_file_give_the_same_events(model_directory, recordings_path):
    inputs = zip(["down", *["move"] * (len(STROKE) - 1), "up"], [*STROKE, STROKE[-1]], strict=True)
    lines = "".join(
        json.dumps({"phase": phase, "x": x, "y": y, "t": t}) + "\r\n" for phase, (x, y, t) in inputs
    )
    live = run_without_tensorflow(
        "run", model_directory / "model.tflite", "-", input=f"\ufeff{lines}\n", encoding="utf-8"
    )
    assert (live.returncode, live.stderr) == (0, "")
    from_file = run_cli("run", model_directory / "model.tflite", recordings_path).stdout.splitlines()
    assert live.stdout.splitlines() == from_file[: len(from_file) // 2] != []


def test_bench_measures_each_runtime_without_tensorflow(model_directory):
    from gesture_early.evaluation.profiling.report import format_report

    report = json.loads(run_without_tensorflow("bench", model_directory, "--json", "--strokes=4").stdout)
    onnx, tflite = report["models"]
    assert "Gemm" in onnx["operators"] and "FULLY_CONNECTED" in tflite["operators"]
    assert onnx["size_kb"] == round((model_directory / "model.onnx").stat().st_size / 1000, 1)
    assert onnx["steps"] == tflite["steps"] > 4 * 20
    assert "builtin operators only" in format_report(report)
