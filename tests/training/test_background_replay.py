from dataclasses import replace
from pathlib import Path

import pytest

import gesture_early as ge
from gesture_early.data.recording import Recording, make_strokes
from gesture_early.data.streams import make_streams
from gesture_early.models.serialization import load_network
from gesture_early.training.background_replay import replay_background
from gesture_early.training.threshold_sweep import ThresholdSweep

RELEASE = Path(__file__).resolve().parents[1] / "release" / "0.2.0"
TINY_SETTINGS = {"frames": 4000, "width": 8, "dilations": [2], "ctc_weight": 0}


def test_false_commits_match_runtime_across_window_boundaries():
    samples = [replace(sample, writer=None) for sample in ge.read(RELEASE / "samples.jsonl")]
    streams = [replace(stream, gestures=None) for stream in make_streams(samples * 6, "both", seed=0)]
    expected = ge.evaluate(RELEASE / "fast", streams).to_dict()["unlabelled"]
    network = load_network(RELEASE / "fast")
    actual = replay_background(
        ThresholdSweep(network, [network.manifest.threshold]), streams, network.manifest
    )
    assert actual.counts.sum() == expected["false"] > 50
    assert actual.minutes == pytest.approx(expected["minutes"], abs=0.005)


def test_report_includes_background_duration_and_samples_without_writer(tmp_path):
    samples = [
        replace(sample, writer=None) if sample.label == "check" else sample
        for sample in ge.read(RELEASE / "samples.jsonl")
    ]
    background = Recording(make_strokes([[[t % 70, t % 30, t] for t in range(0, 2000, 10)]]))
    report = ge.train(samples, tmp_path, background=background, settings=TINY_SETTINGS, progress=None).verdict
    assert "in only 0.4 s of your background" in report.summary
    assert {result.label for result in report.gestures} == {sample.label for sample in samples}
    assert [diagnostic.labels for diagnostic in report.findings if diagnostic.kind == "few_writers"] == [
        ("check",)
    ]
