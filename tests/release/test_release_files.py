"""Files stored by each release still load, and give the results that they gave in that release."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gesture_early import read
from gesture_early.runtime.backends import open_backend
from gesture_early.runtime.session import Session
from gesture_early_cli.main import main

TOLERANCE = 2e-3


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return Path(__file__).with_name(request.param)


def run_command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def parse_json_lines(lines):
    return [json.loads(line) for line in lines.splitlines()]


def load_results(release, name):
    return parse_json_lines((release / "results" / name).read_text())


def assert_matches(actual, expected):
    """Compares recursively. Later releases may add keys, and rounding differs between processors."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_matches(actual[key], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_matches(*pair)
    else:
        assert actual == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("format", ["onnx", "tflite"])
def test_a_model_file_gives_the_same_events(release, preset, format):
    expected = load_results(release, f"{preset}-{format}.jsonl")
    assert expected
    assert_matches(
        parse_json_lines(run_command("run", release / preset / f"model.{format}", release / "samples.jsonl")),
        expected,
    )


def test_a_model_directory_gives_the_same_metrics(release):
    metrics = parse_json_lines(run_command("evaluate", release / "fast", release / "samples.jsonl", "--json"))
    assert_matches(metrics, load_results(release, "evaluation.json"))


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_a_keras_file_gives_the_same_heads(release, preset):
    from gesture_early.models.serialization import load_network

    expected = dict(np.load(release / "results" / f"{preset}-heads.npz"))
    heads = load_network(release / preset)(expected.pop("steps")[None])
    for name, values in expected.items():
        np.testing.assert_allclose(heads[name][0], values, atol=TOLERANCE, err_msg=name)


def test_a_new_export_of_a_keras_file_classifies_its_gestures(release, tmp_path):
    shutil.copy(release / "fast" / "model.keras", tmp_path)
    run_command("export", tmp_path, "--format", "onnx")
    true_labels = list(enumerate(sample.label for sample in read(release / "samples.jsonl")))

    def find_correct(events):
        accepted = {
            (e["recording"], e["label"]) for e in events if e.get("outcome") in ("confirmed", "revised")
        }
        return accepted.intersection(true_labels)

    # An end with a completion probability below 0.5 is now cancelled. The release confirmed those too.
    expected = find_correct(
        event for event in load_results(release, "fast-onnx.jsonl") if event["confidence"] >= 0.5
    )
    assert len(expected) > 0.8 * len(true_labels)
    assert find_correct(parse_json_lines(run_command("run", tmp_path, release / "samples.jsonl"))) >= expected


def test_python_host_matches_the_golden_file(release):
    golden = json.loads((release / "fast" / "golden.json").read_text())
    backend = open_backend(release / "fast" / "model.tflite")
    assert any(call["events"] for case in golden["cases"] for call in case["calls"])
    for case in golden["cases"]:
        host = Session(backend, replace(backend.manifest, threshold=case["threshold"]))
        for call in case["calls"]:
            events = getattr(host, call["call"])(*call["arguments"])
            assert_matches([event.to_dict() for event in events], call["events"])


def test_a_dictionary_gives_the_same_predictions(release):
    predictions = parse_json_lines(
        run_command("sparse", "predict", release / "dictionary.npz", release / "samples.jsonl")
    )
    assert_matches(predictions, load_results(release, "dictionary.jsonl"))


def test_a_studio_directory_loads_completely(release, tmp_path):
    from gesture_early.studio.preview import PreviewSession
    from gesture_early.studio.project import Project

    directory = shutil.copytree(release / "studio", tmp_path / "studio")
    ink_before = sorted(path.read_bytes() for path in directory.rglob("*.jsonl"))
    project = Project(directory)
    counts = [(name, len(samples)) for name, samples in project.get_samples_by_label().items()]
    assert counts == [
        *[("check", 1), ("circle", 2), ("zigzag", 2), ("pinch", 2)],
        *[("étoile", 1), ("not drawn yet", 0)],
    ]
    assert len(project.store.find_by_label(None)) == 1
    assert [drawing.recording.label for drawing in project.get_pending_enrollments()] == ["étoile"]
    assert PreviewSession(project).recognizer.labels == ("check", "circle", "pinch", "zigzag", "étoile")
    assert sorted(path.read_bytes() for path in directory.rglob("*.jsonl")) == ink_before


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_a_dictionary_from_learn_gives_the_same_events(release):
    expected = load_results(release, "learned.jsonl")
    assert {event["label"] for event in expected} >= {"star", "heart"}
    samples, dictionary = release / "learned-samples.jsonl", release / "learned.npz"
    assert_matches(
        parse_json_lines(run_command("run", release / "fast", samples, "--dictionary", dictionary)), expected
    )


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_calibrating_a_keras_file_keeps_its_quality_report(release, tmp_path):
    model_directory = shutil.copytree(release / "fast", tmp_path / "model")
    expected = json.loads((model_directory / "verdict.json").read_text())
    run_command("calibrate", model_directory, "--max-false-per-minute", 0.3)
    actual = json.loads((model_directory / "verdict.json").read_text())
    assert [gesture["tried"] for gesture in actual["gestures"]] == [g["tried"] for g in expected["gestures"]]
    assert actual["false_per_minute"].keys() == expected["false_per_minute"].keys()
    assert actual["share_right"] == pytest.approx(expected["share_right"], abs=0.05)
