"""Tests of the public functions, with the small trained model in tests/release."""

import json
import pkgutil
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import gesture_early as ge
from gesture_early.evaluation import batched_replay, parallel_replay
from gesture_early_cli.main import main

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "tests" / "release" / "0.1.0"
MODEL, SAMPLES = RELEASE / "fast", RELEASE / "samples.jsonl"


@pytest.fixture
def train_calls(monkeypatch):
    """Stubs `train` with a copy of MODEL, and returns the list of its calls."""
    calls = []

    def train(data, out, **options):
        calls.append((data, options))
        return shutil.copytree(MODEL, out)

    monkeypatch.setattr("gesture_early.api.cross_validation.train", train)
    return calls


def test_import_is_lazy_and_no_module_shadows_a_function():
    code = "import sys, gesture_early; print({'numpy', 'tensorflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert not {module.name for module in pkgutil.iter_modules(ge.__path__)} & set(ge.__all__)
    assert all(getattr(ge, name).__name__ == name for name in ge.__all__)


def test_a_path_a_recognizer_and_the_command_give_the_same_result():
    result = ge.evaluate(str(MODEL), SAMPLES)
    assert ge.evaluate(ge.Recognizer(MODEL), ge.read(SAMPLES)).to_dict() == result.to_dict()
    assert CliRunner().invoke(main, ["evaluate", str(MODEL), str(SAMPLES)]).stdout == f"{result}\n"


def test_any_object_with_feed_tick_and_reset_is_scored_by_the_same_protocol(tmp_path):
    inner = ge.Recognizer(MODEL)

    def wrap_events(call):
        return lambda *arguments: [SimpleNamespace(**event.to_dict()) for event in call(*arguments)]

    other = SimpleNamespace(**{name: wrap_events(getattr(inner, name)) for name in ("feed", "tick", "reset")})
    actual = ge.evaluate(other, SAMPLES, report=tmp_path / "report.html").to_dict()["samples"]
    expected = ge.evaluate(MODEL, SAMPLES).to_dict()["samples"]
    assert [actual[name] for name in ("tar", "far", "ndtod")] == [
        expected["tar"],
        expected["far"],
        expected["ndtod"],
    ]
    assert "last_frame_accuracy" not in actual
    assert "SimpleNamespace" in (tmp_path / "report.html").read_text(encoding="utf-8")
    for model, options, cause in [(other, {"caution": 1}, "caution"), (3, {}, "feed, tick and reset")]:
        with pytest.raises(ge.InputError, match=cause):
            ge.evaluate(model, SAMPLES, **options)


def test_evaluate_with_a_dictionary_matches_replay():
    from gesture_early.runtime.replay import replay_recording

    recognizer = ge.Recognizer(MODEL, dictionary=RELEASE / "dictionary.npz")
    result = ge.evaluate(MODEL, SAMPLES, dictionary=RELEASE / "dictionary.npz")
    events = [scored.replay_result.events for scored in result.scored_recordings]
    assert events == [replay_recording(recognizer, sample) for sample in ge.read(SAMPLES)]
    assert events != [scored.replay_result.events for scored in ge.evaluate(MODEL, SAMPLES).scored_recordings]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_compiled_model_gives_the_same_metrics():
    compiled = ge.evaluate(MODEL, SAMPLES, compiled=True)
    assert type(compiled.recognizer.host).__name__ == "CompiledHost"
    assert compiled.to_dict() == ge.evaluate(MODEL, SAMPLES).to_dict()


@pytest.mark.parametrize("workers_fail", [False, True])
def test_parallel_replay_matches_serial_replay(monkeypatch, workers_fail):
    expected = [scored.replay_result for scored in ge.evaluate(MODEL, SAMPLES, caution=0.2).scored_recordings]
    local_calls, original = [], batched_replay.RecognizerSpec.run_replay
    monkeypatch.setattr(
        batched_replay.RecognizerSpec,
        "run_replay",
        lambda *arguments: local_calls.append(1) or original(*arguments),
    )
    monkeypatch.setattr("loky.cpu_count", lambda: 3)
    monkeypatch.setattr(parallel_replay, "_MIN_POINTS_PER_WORKER", 1)
    if workers_fail:
        monkeypatch.setenv("PYTHONHASHSEED", "not a number")
    assert [
        scored.replay_result for scored in ge.evaluate(MODEL, SAMPLES, caution=0.2).scored_recordings
    ] == expected
    assert len(local_calls) == (16 if workers_fail else 6)


@pytest.mark.filterwarnings("ignore:gesture-early can't recognise")
@pytest.mark.parametrize("factor", [0.001, 0.2, 12])
def test_a_unit_mismatch_is_reported_with_a_working_scale(factor, caplog):
    recordings = [
        replace(r, strokes=tuple(s * (factor, factor, 1) for s in r.strokes)) for r in ge.read(SAMPLES)
    ]
    diagnostic, *others = ge.evaluate(MODEL, recordings).verdict.findings
    assert diagnostic.kind == "other_units" and str(diagnostic) in caplog.text
    assert not {other.kind for other in others} & {"missed", "confused"}
    scale = float(re.search(r"--scale (\S+)", diagnostic.remedy)[1])
    assert ge.evaluate(MODEL, recordings, scale=scale).verdict.share_right > 0.8


def test_incorrect_labels_are_not_reported_as_a_unit_mismatch():
    swap = {"check": "circle", "circle": "zigzag", "zigzag": "check", "pinch": "nip"}
    verdict = ge.evaluate(MODEL, [replace(r, label=swap[r.label]) for r in ge.read(SAMPLES)]).verdict
    assert (verdict.grade, verdict.findings[0].labels) == ("poor", ("nip",))
    assert {diagnostic.kind for diagnostic in verdict.findings} - {"missed"} == {"unknown_labels", "confused"}


def test_a_transcript_is_scored_as_a_label_sequence():
    check, circle = (next(s for s in ge.read(SAMPLES) if s.label == label) for label in ("check", "circle"))
    streams = [
        replace(check, label=None, transcript=("check",)),
        replace(check, label=None, transcript=("circle",)),
        replace(circle, label=None, transcript=("circle", "zigzag")),
    ]
    evaluation = ge.evaluate(MODEL, streams)
    expected = {"gestures": 4, "true": 2, "false": 1, "recall": 50, "label_error_rate": 50}
    assert evaluation.to_dict()["transcripts"].items() >= expected.items()
    assert "Of 4 gestures, 2 (50%) ended up with the right name." in evaluation.verdict.summary


def test_cross_validation_scores_transcripts_without_aligning_the_test_part(train_calls):
    streams = [replace(sample, label=None, transcript=(sample.label,)) for sample in ge.read(SAMPLES)]
    folds = ge.cross_validate(streams, progress=None)
    assert all(recording.gestures is None for fold in folds for recording in fold.train + fold.test)
    assert folds.to_dict()["mean"]["transcripts"]["recall"] == 87.5
    assert "Label errors" in str(folds)


def test_cross_validation_warns_when_no_writer_can_be_held_out(train_calls, caplog):
    ge.cross_validate([replace(sample, writer=None) for sample in ge.read(SAMPLES)], 2, progress=None)
    assert "No writer can be held out" in caplog.text


def test_the_script_in_the_docs_runs(train_calls, tmp_path, monkeypatch, capsys):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    (script,) = (block for block in blocks if "DtwRecognizer" in block)
    (tmp_path / "logs").mkdir()
    shutil.copy(SAMPLES, tmp_path / "logs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    names = {}
    exec(script, names)
    assert len(script.splitlines()) <= 10
    assert len(re.findall(r"ours \S+ \S+ DTW \S+ 100.0", capsys.readouterr().out)) == 3
    assert names["dtw"]["tar"] >= 50
    for fold, (train_set, _) in zip(names["folds"], train_calls, strict=True):
        assert fold.writers and not {sample.writer for sample in train_set} & set(fold.writers)


def test_the_cross_validate_command_forwards_train_options(train_calls):
    options = ["--join", "lifted", "--seed", "3", "--background", "none", "--set", "width=8"]
    result = CliRunner().invoke(main, ["cross-validate", str(SAMPLES), "--json", *options])
    rows, mean = (json.loads(result.stdout)[key] for key in ("folds", "mean"))
    assert [(len(row["writers"]), row["trained_on"], row["tested_on"]) for row in rows] == [(1, 12, 4)] * 4
    assert mean["samples"]["tar"] == 87.5
    expected = {"join": "lifted", "seed": 3, "background": "none", "settings": {"width": "8"}}
    assert all(options.items() >= expected.items() for _, options in train_calls)


def test_cross_validation_trains_repeatedly_in_one_process(tmp_path):
    folds = ge.cross_validate(SAMPLES, 2, out=tmp_path, settings={"frames": 4000, "width": 8}, progress=None)
    assert [fold.to_dict()["samples"]["recordings"] for fold in folds] == [8, 8]
    assert ge.evaluate(tmp_path / "fold-2", folds[1].test).to_dict() == folds[1].evaluation.to_dict()
    assert re.search(r"Fold 2 .* 2 writers \(synthetic-\d+, synthetic-\d+\)\nMean ", str(folds))


def test_a_message_names_a_recording_made_in_a_script_by_its_index(tmp_path):
    first, second, *_ = (replace(sample, source="") for sample in ge.read(SAMPLES))
    with pytest.raises(ge.InputError, match=r"^recording 2: "):
        ge.evaluate(
            MODEL, [first, replace(second, label=None, transcript=("check",))], report=tmp_path / "a.html"
        )
